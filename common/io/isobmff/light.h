/* The light levels of HDR, between the boxes clli and mdcv and PNG's chunks cLLI and mDCV. */
#ifndef PT_IO_ISOBMFF_LIGHT_H
#define PT_IO_ISOBMFF_LIGHT_H

#include "io/isobmff/items.h"
#include "io/metadata/metadata.h"

enum { PT_LIGHT_BOXES = 2, PT_MAX_LIGHT_BYTES = 24 };

typedef struct pt_light_box {
    const char *type;
    uint8_t body[PT_MAX_LIGHT_BYTES];
    size_t size;
} pt_light_box;

bool pt_light_levels_take(const pt_items *items, pt_metadata *metadata, pt_error **error);

/* Returns how many boxes the metadata has. */
size_t pt_light_levels_give(const pt_metadata *metadata, pt_light_box boxes[PT_LIGHT_BOXES]);

#endif
