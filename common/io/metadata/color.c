#include "io/metadata/color.h"

#include <stdlib.h>
#include <string.h>

#include "base/profile.h"

enum { CHUNK_HEAD_BYTES = 8, CHUNK_FRAME_BYTES = 12 };
enum { SRGB_PRIMARIES = 1, SRGB_TRANSFER = 13, PQ_TRANSFER = 16, HLG_TRANSFER = 18 };

/* The data of a chunk that has at least `bytes`, or NULL. */
static const uint8_t *find_chunk(const pt_metadata *metadata, const char *name, size_t bytes) {
    const pt_bytes *chunks = &metadata->png_color_chunks;
    for (size_t at = 0, size; at + CHUNK_FRAME_BYTES <= chunks->size;
         at += size + CHUNK_FRAME_BYTES) {
        size = pt_load(chunks->data + at, 4, true);
        if (memcmp(chunks->data + at + 4, name, 4) == 0 && size >= bytes)
            return chunks->data + at + CHUNK_HEAD_BYTES;
    }
    return NULL;
}

static bool are_code_points_srgb(const uint8_t *points) {
    return points[0] == SRGB_PRIMARIES && points[1] == SRGB_TRANSFER;
}

/* True of a chunk that is absent. */
static bool chunk_says(const pt_metadata *metadata, const char *name, const long *numbers,
                       size_t count) {
    enum { TOLERANCE = 500 }; /* in PNG's hundred thousandths */
    const uint8_t *data = find_chunk(metadata, name, 4 * count);
    for (size_t i = 0; data && i < count; i++)
        if (labs((long)pt_load(data + 4 * i, 4, true) - numbers[i]) > TOLERANCE)
            return false;
    return true;
}

static bool are_chunks_srgb(const pt_metadata *metadata) {
    static const long gamma = 45455;
    static const long corners[] = {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};
    const uint8_t *points = find_chunk(metadata, "cICP", 2);
    if (points)
        return are_code_points_srgb(points);
    return metadata->profile.size || find_chunk(metadata, "sRGB", 0) ||
           (chunk_says(metadata, "gAMA", &gamma, 1) &&
            chunk_says(metadata, "cHRM", corners, PT_COUNT(corners)));
}

bool pt_color_drop_srgb(pt_metadata *metadata, pt_error **error) {
    if (are_chunks_srgb(metadata))
        pt_bytes_clear(&metadata->png_color_chunks);
    if (!metadata->profile.size)
        return true;
    if (!pt_profiles_load(error))
        return false;
    if (pt_profiles_look_alike((pt_profile){metadata->profile.data, metadata->profile.size},
                               PT_SRGB))
        pt_bytes_clear(&metadata->profile);
    return true;
}

void pt_color_drop_all(pt_metadata *metadata) {
    pt_bytes_clear(&metadata->profile);
    pt_bytes_clear(&metadata->png_color_chunks);
}

bool pt_color_needs_png(const pt_metadata *metadata) {
    const uint8_t *points = find_chunk(metadata, "cICP", 2);
    return points && (points[1] == PQ_TRANSFER || points[1] == HLG_TRANSFER ||
                      (!are_code_points_srgb(points) && !metadata->profile.size));
}
