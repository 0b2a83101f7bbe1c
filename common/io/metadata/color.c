#include "io/metadata/color.h"

#include <stdlib.h>
#include <string.h>

#include "io/lcms.h"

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

/* Versions of sRGB's profile differ in their rounding, so it is known by what it does to colours.
 * They are compared in XYZ, where none is clipped. */
static bool acts_like(cmsHPROFILE profile, cmsHPROFILE srgb, cmsHPROFILE xyz, bool is_gray) {
    enum { STEPS = 6, COLORS = STEPS * STEPS * STEPS, TOLERANCE = 100 /* of 32768 */ };
    uint8_t colors[COLORS][3], grays[COLORS];
    uint16_t ours[COLORS][3], theirs[COLORS][3];
    for (size_t i = 0; i < COLORS; i++) {
        grays[i] = (uint8_t)(i * 255 / (COLORS - 1));
        for (size_t c = 0, rest = i; c < 3; c++, rest /= STEPS)
            colors[i][c] = is_gray ? grays[i] : (uint8_t)(rest % STEPS * 255 / (STEPS - 1));
    }
    uint32_t gray = COLORSPACE_SH(PT_LCMS_GRAY) | CHANNELS_SH(1) | BYTES_SH(1);
    uint32_t rgb = COLORSPACE_SH(PT_LCMS_RGB) | CHANNELS_SH(3) | BYTES_SH(1);
    cmsHTRANSFORM from_profile =
        cmsCreateTransform(profile, is_gray ? gray : rgb, xyz, TYPE_XYZ_16,
                           INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    cmsHTRANSFORM from_srgb = cmsCreateTransform(srgb, rgb, xyz, TYPE_XYZ_16,
                                                 INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    bool is_same = from_profile && from_srgb;
    if (is_same) {
        cmsDoTransform(from_profile, is_gray ? (void *)grays : (void *)colors, theirs, COLORS);
        cmsDoTransform(from_srgb, colors, ours, COLORS);
    }
    for (size_t i = 0; is_same && i < (size_t)3 * COLORS; i++)
        is_same = abs(ours[i / 3][i % 3] - theirs[i / 3][i % 3]) <= TOLERANCE;
    if (from_profile)
        cmsDeleteTransform(from_profile);
    if (from_srgb)
        cmsDeleteTransform(from_srgb);
    return is_same;
}

static bool is_profile_srgb(const pt_bytes *bytes) {
    enum { SPACE_AT = 16 };
    cmsHPROFILE profiles[] = {cmsOpenProfileFromMem(bytes->data, (cmsUInt32Number)bytes->size),
                              cmsCreate_sRGBProfile(), cmsCreateXYZProfile()};
    bool is_srgb = profiles[0] && profiles[1] && profiles[2] &&
                   acts_like(profiles[0], profiles[1], profiles[2],
                             memcmp(bytes->data + SPACE_AT, "GRAY", 4) == 0);
    for (size_t i = 0; i < PT_COUNT(profiles); i++)
        if (profiles[i])
            cmsCloseProfile(profiles[i]);
    return is_srgb;
}

bool pt_color_drop_srgb(pt_metadata *metadata, pt_error **error) {
    if (are_chunks_srgb(metadata))
        pt_bytes_clear(&metadata->png_color_chunks);
    if (!metadata->profile.size)
        return true;
    if (!pt_library_load(&pt_lcms, "its colour profile", error))
        return false;
    if (is_profile_srgb(&metadata->profile))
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
