/* Photoshop's image resources, as they lie in a JPEG segment, a TIFF field or a PNG text. */
#ifndef PT_IO_PHOTOSHOP_H
#define PT_IO_PHOTOSHOP_H

#include "io/metadata/metadata.h"

enum { PT_PHOTOSHOP_RESOLUTION = 0x3ed, PT_PHOTOSHOP_IPTC = 0x404 };

typedef struct pt_resource {
    unsigned id;
    uint8_t *data;
    size_t size;
    size_t start, end; /* of the whole resource, with its head and padding */
} pt_resource;

/* Steps through them, from a zeroed `resource`, up to the end or the first damage. The label of a
 * JPEG segment may precede them. */
bool pt_resources_next(uint8_t *resources, size_t bytes, pt_resource *resource);

/* Finds one in the JPEG segment or the TIFF field. */
bool pt_photoshop_find(const pt_metadata *metadata, unsigned id, pt_resource *resource);

#endif
