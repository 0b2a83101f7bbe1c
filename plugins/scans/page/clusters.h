/* Walking over the groups of marked cells that touch by a side or a corner. */
#ifndef PT_SCANS_PAGE_CLUSTERS_H
#define PT_SCANS_PAGE_CLUSTERS_H

#include <pixtally/error.h>

/* `right` and `bottom` lie just outside. */
typedef struct scan_box {
    uint64_t left, top, right, bottom;
} scan_box;

#define SCAN_NO_BOX ((scan_box){UINT64_MAX, UINT64_MAX, 0, 0})

/* The smallest box that holds both. Pure. */
scan_box scan_box_join(scan_box a, scan_box b);

typedef struct scan_clusters {
    size_t width, height;
    bool *marked; /* for the caller to fill in; the walk clears it */
    size_t next;
    /* The current cluster: */
    uint32_t *cells;
    size_t count;
    scan_box box;
} scan_clusters;

/* Without any marks. The caller clears it, even if this fails. */
bool scan_clusters_begin(scan_clusters *clusters, size_t width, size_t height, pt_error **error);

/* False after the last. */
bool scan_clusters_next(scan_clusters *clusters);

void scan_clusters_clear(scan_clusters *clusters);

#endif
