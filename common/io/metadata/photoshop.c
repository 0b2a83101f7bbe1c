#include "io/metadata/photoshop.h"

#include <string.h>

#include "io/metadata/segments.h"

/* A resource is a signature, a number, a counted name, a length and data. The name and the data are
 * each padded to an even size. */
bool pt_resources_next(uint8_t *resources, size_t bytes, pt_resource *resource) {
    enum { ID_AT = 4, NAME_AT = 6, LENGTH_BYTES = 4 };
    size_t start = resource->end, label = sizeof PT_PHOTOSHOP_LABEL;
    if (!start && bytes >= label && memcmp(resources, PT_PHOTOSHOP_LABEL, label) == 0)
        start = label;
    if (start + NAME_AT >= bytes || !resources[start])
        return false;
    size_t data = start + NAME_AT + pt_round_up(1 + resources[start + NAME_AT], 2) + LENGTH_BYTES;
    if (data > bytes)
        return false;
    size_t size = pt_load(resources + data - LENGTH_BYTES, LENGTH_BYTES, true);
    if (size > bytes - data)
        return false;
    *resource =
        (pt_resource){(unsigned)pt_load(resources + start + ID_AT, 2, true), resources + data, size,
                      start, pt_min(data + pt_round_up(size, 2), bytes)};
    return true;
}

static bool find(uint8_t *resources, size_t bytes, unsigned id, pt_resource *resource) {
    for (*resource = (pt_resource){0}; pt_resources_next(resources, bytes, resource);)
        if (resource->id == id)
            return true;
    return false;
}

bool pt_photoshop_find(const pt_metadata *metadata, unsigned id, pt_resource *resource) {
    for (pt_segment segment = {0}; pt_segments_next(&metadata->jpeg_segments, &segment);)
        if (pt_segment_has_label(&segment, PT_JPEG_APP13, PT_PHOTOSHOP_LABEL))
            return find(segment.data, segment.size, id, resource);
    const pt_field *field = pt_fields_find(&metadata->fields, TIFFTAG_PHOTOSHOP);
    return field && find(pt_fields_values(&metadata->fields, field), field->count, id, resource);
}
