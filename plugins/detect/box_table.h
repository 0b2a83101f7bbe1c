/* A table of boxes, as `detect` writes it and as a spreadsheet saves it again. */
#ifndef PT_DETECT_BOX_TABLE_H
#define PT_DETECT_BOX_TABLE_H

#include <pixtally/format.h>

#include "detect/search/boxes.h"

/* Constant once it is loaded, so any number of threads may use it. */
typedef struct pt_box_table pt_box_table;

/* Reads CSV or JSON. The caller frees the result with pt_box_table_free, which takes NULL too. */
pt_box_table *pt_box_table_load(const char *path, pt_error **error);
void pt_box_table_free(pt_box_table *table);

/* The boxes for one page of a file, in the table's order; the caller frees them. `file` is NULL for
 * an image without a name. A box that lies wholly outside the image is an error. */
pt_boxes pt_box_table_pick(const pt_box_table *table, const char *file, uint64_t page,
                           const pt_format *image, pt_error **error);

#endif
