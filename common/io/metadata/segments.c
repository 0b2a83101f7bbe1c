#include "io/metadata/segments.h"

#include <string.h>

enum { LENGTH_BYTES = 4, HEAD_BYTES = 1 + LENGTH_BYTES };

static bool starts_with(const pt_segment *segment, int marker, const void *start, size_t bytes) {
    return segment->marker == marker && segment->size >= bytes &&
           memcmp(segment->data, start, bytes) == 0;
}

bool pt_segment_has_label(const pt_segment *segment, int marker, const char *label) {
    return starts_with(segment, marker, label, strlen(label) + 1);
}

bool pt_segments_add(pt_bytes *segments, const pt_segment *segment, pt_error **error) {
    uint8_t *record = pt_bytes_extend(segments, HEAD_BYTES + segment->size, error);
    if (!record)
        return false;
    record[0] = (uint8_t)segment->marker;
    pt_put(record + 1, LENGTH_BYTES, true, segment->size);
    if (segment->size)
        memcpy(record + HEAD_BYTES, segment->data, segment->size);
    return true;
}

bool pt_segments_next(const pt_bytes *segments, pt_segment *segment) {
    size_t at = segment->data ? (size_t)(segment->data - segments->data) + segment->size : 0;
    if (at >= segments->size)
        return false;
    uint8_t *record = segments->data + at;
    *segment =
        (pt_segment){record[0], record + HEAD_BYTES, pt_load(record + 1, LENGTH_BYTES, true)};
    return true;
}

void pt_segments_shorten(pt_bytes *segments, pt_segment *segment, size_t size) {
    const uint8_t *rest = segment->data + segment->size;
    memmove(segment->data + size, rest, (size_t)(segments->data + segments->size - rest));
    segments->size -= segment->size - size;
    pt_put(segment->data - LENGTH_BYTES, LENGTH_BYTES, true, segment->size = size);
}

void pt_segments_remove(pt_bytes *segments, int marker, const void *start, size_t bytes) {
    size_t kept = 0;
    for (pt_segment segment = {0}; pt_segments_next(segments, &segment);) {
        if (starts_with(&segment, marker, start, bytes))
            continue;
        memmove(segments->data + kept, segment.data - HEAD_BYTES, HEAD_BYTES + segment.size);
        kept += HEAD_BYTES + segment.size;
    }
    segments->size = kept;
}
