/* Numbering the objects of a step's mask, on either back end. A device does it all, unless the mask
 * is too large for it or objects are to be split: the host then takes over once the pixels are
 * bits. The rules of queue.h apply. */
#ifndef PT_PLUGINS_OBJECTS_REGIONS_H
#define PT_PLUGINS_OBJECTS_REGIONS_H

#include "objects/regions/device.h"
#include "objects/regions/host.h"

typedef struct pt_regions {
    pt_step *step;
    pt_label_options options;
    pt_bits bits;
    pt_host_labels *host;
    pt_device_labels device; /* has no queue if the host does the work */
} pt_regions;

void pt_regions_open(pt_regions *regions, pt_step *step, const pt_label_options *options);

/* Every row is added once, before they are found. */
void pt_regions_add(pt_regions *regions, const pt_pixel_rule *rule, const pt_band *band);
void pt_regions_find(pt_regions *regions);

/* Fills a band of one channel of u32. */
void pt_regions_paint(pt_regions *regions, const pt_band *band);

/* It may be all zeros, or closed already. */
void pt_regions_close(pt_regions *regions);

#endif
