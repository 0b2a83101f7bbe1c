#include "io/metadata/color.h"

#include <math.h>
#include <string.h>

#include "base/profile.h"
#include "io/metadata/change.h"
#include "io/metadata/drop.h"
#include "io/png/chunks.h"

#define EXIF_SPACE_KEY PT_EXIF_KEY(EXIFTAG_COLORSPACE)

const uint8_t *pt_color_find_chunk(const pt_metadata *metadata, const char *name, size_t bytes) {
    const pt_bytes *chunks = &metadata->png_color_chunks;
    for (size_t at = 0, size; at + PT_CHUNK_FRAME <= chunks->size; at += size + PT_CHUNK_FRAME) {
        size = pt_load(chunks->data + at, 4, true);
        if (memcmp(chunks->data + at + 4, name, 4) == 0 && size >= bytes)
            return chunks->data + at + PT_CHUNK_HEAD;
    }
    return NULL;
}

bool pt_color_find_code_points(const pt_metadata *metadata, pt_code_points *points) {
    const uint8_t *data = pt_color_find_chunk(metadata, "cICP", 2);
    if (data)
        *points = (pt_code_points){data[0], data[1]};
    return data != NULL;
}

/* PNG counts in hundred thousandths. */
static double chunk_number(const uint8_t *data, size_t index) {
    return (double)pt_load(data + 4 * index, 4, true) / 100000;
}

/* The gamma that decodes the samples, or 0 if none that makes sense is stated. */
static double find_gamma(const pt_metadata *metadata) {
    const uint8_t *data = pt_color_find_chunk(metadata, "gAMA", 4);
    double encoding = data ? chunk_number(data, 0) : 0;
    return encoding >= 0.1 && encoding <= 10 ? 1 / encoding : 0;
}

static bool is_gamma_srgb(double gamma) {
    return gamma == 0 || fabs(gamma - 2.2) <= 0.025;
}

/* False, with sRGB's in `primaries`, unless others that make sense are stated. */
static bool find_primaries(const pt_metadata *metadata, pt_primaries *primaries) {
    const uint8_t *data = pt_color_find_chunk(metadata, "cHRM", 32);
    pt_primaries stated = *primaries = *pt_srgb_primaries();
    bool differs = false;
    for (size_t i = 0; data && i < 8; i++) {
        size_t corner = (i / 2 + 3) % 4; /* the chunk has white first */
        stated.corners[corner][i % 2] = chunk_number(data, i);
        differs |= fabs(chunk_number(data, i) - primaries->corners[corner][i % 2]) > 0.005;
    }
    if (!differs || !pt_primaries_are_sound(&stated))
        return false;
    *primaries = stated;
    return true;
}

/* A profile of the file's own overrides all but cICP. */
static bool are_chunks_srgb(const pt_metadata *metadata) {
    pt_code_points points;
    pt_primaries primaries;
    if (pt_color_find_code_points(metadata, &points))
        return pt_code_points_are_srgb(points);
    return (metadata->profile.size && !metadata->profile_is_implied) ||
           pt_color_find_chunk(metadata, "sRGB", 0) ||
           (is_gamma_srgb(find_gamma(metadata)) && !find_primaries(metadata, &primaries));
}

static bool imply_from_chunks(pt_metadata *metadata, bool is_gray, pt_error **error) {
    pt_code_points points;
    if (pt_color_find_code_points(metadata, &points))
        return pt_code_points_write_profile(&metadata->profile, points, is_gray, error);
    double gamma = find_gamma(metadata);
    if (are_chunks_srgb(metadata) || (is_gray && is_gamma_srgb(gamma)))
        return true;
    pt_primaries primaries;
    pt_icc_curve curve;
    find_primaries(metadata, &primaries);
    if (gamma > 0)
        pt_icc_curve_of_gamma(&curve, gamma);
    else
        pt_icc_curve_of_srgb(&curve);
    return pt_icc_write(&metadata->profile, "From PNG's gamma and chromaticities",
                        is_gray ? NULL : &primaries, (pt_span){curve.tag, curve.size}, error);
}

/* A camera that is set to Adobe RGB embeds no profile. It follows the DCF standard and names the
 * rules R03, or gives the colour space a number of its maker's own. */
static bool imply_from_exif(pt_metadata *metadata, pt_error **error) {
    static const pt_primaries adobe = {{{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}, {0.3127, 0.329}}};
    const char *rules =
        pt_fields_get(&metadata->fields, PT_INTEROP_RULES_KEY, PT_FIELD_ASCII, NULL);
    double space = pt_fields_number(&metadata->fields, EXIF_SPACE_KEY);
    if (space != PT_EXIF_ADOBE_RGB &&
        (space == PT_EXIF_SRGB || !rules || strcmp(rules, "R03") != 0))
        return true;
    pt_icc_curve curve;
    pt_icc_curve_of_gamma(&curve, 563.0 / 256);
    return pt_icc_write(&metadata->profile, "Compatible with Adobe RGB (1998)", &adobe,
                        (pt_span){curve.tag, curve.size}, error);
}

bool pt_color_imply_profile(pt_metadata *metadata, pt_color color, pt_error **error) {
    if (metadata->profile.size || (color != PT_GRAY && color != PT_RGB))
        return true;
    bool done = metadata->png_color_chunks.size
                    ? imply_from_chunks(metadata, color == PT_GRAY, error)
                    : color == PT_GRAY || imply_from_exif(metadata, error);
    metadata->profile_is_implied = metadata->profile.size;
    return done;
}

bool pt_color_take_code_points(pt_metadata *metadata, pt_code_points points, bool is_gray,
                               pt_error **error) {
    points.primaries = is_gray ? PT_SRGB_PRIMARIES : points.primaries;
    if (!metadata->profile.size) {
        if (!pt_code_points_write_profile(&metadata->profile, points, is_gray, error))
            return false;
        metadata->profile_is_implied = metadata->profile.size;
    }
    const uint8_t chunk[] = {points.primaries, points.transfer, 0 /* RGB */, 1 /* full range */};
    bool is_said = pt_code_points_are_srgb(points) ||
                   (metadata->profile.size && !pt_code_points_are_hdr(points));
    return is_said ||
           pt_chunk_append(&metadata->png_color_chunks, "cICP", chunk, sizeof chunk, error);
}

bool pt_color_widen_gray_profile(pt_metadata *metadata, pt_error **error) {
    if (pt_icc_color(&metadata->profile) != PT_GRAY)
        return true;
    pt_bytes gray = metadata->profile;
    metadata->profile = (pt_bytes){0};
    pt_span curve = pt_icc_find_tag(&gray, "kTRC");
    bool done = !curve.size ||
                pt_icc_write(&metadata->profile, "Gray as RGB", pt_srgb_primaries(), curve, error);
    pt_bytes_clear(&gray);
    return done;
}

/* Having none also counts. */
static bool check_srgb(const pt_bytes *profile, bool *is_srgb, pt_error **error) {
    if (profile->size && !pt_profiles_load(error))
        return false;
    *is_srgb = !profile->size ||
               pt_profiles_look_alike((pt_profile){profile->data, profile->size}, PT_SRGB);
    return true;
}

bool pt_color_drop_srgb(pt_metadata *metadata, pt_error **error) {
    if (are_chunks_srgb(metadata))
        pt_bytes_clear(&metadata->png_color_chunks);
    bool is_srgb;
    if (!check_srgb(&metadata->profile, &is_srgb, error))
        return false;
    if (is_srgb)
        pt_bytes_clear(&metadata->profile);
    return true;
}

void pt_color_drop_all(pt_metadata *metadata) {
    pt_bytes_clear(&metadata->profile);
    pt_bytes_clear(&metadata->png_color_chunks);
    metadata->profile_is_implied = false;
}

static bool name_space_in_exif(pt_metadata *metadata, pt_error **error) {
    bool is_srgb;
    if (!pt_fields_find(&metadata->fields, EXIF_SPACE_KEY))
        return true;
    if (!check_srgb(&metadata->profile, &is_srgb, error))
        return false;
    if (!is_srgb)
        pt_fields_remove(&metadata->fields, PT_INTEROP_RULES_KEY);
    return pt_fields_set_number(&metadata->fields, EXIF_SPACE_KEY, PT_FIELD_SHORT,
                                is_srgb ? PT_EXIF_SRGB : PT_EXIF_UNCALIBRATED, error);
}

bool pt_color_replace(pt_metadata *metadata, const void *profile, size_t bytes, pt_error **error) {
    pt_bytes copy = {0}; /* the new one may be the old one */
    bool done = !profile || pt_bytes_append(&copy, profile, bytes, error);
    pt_color_drop_all(metadata);
    metadata->profile = copy;
    pt_metadata_outdate_exif(metadata);
    return done && name_space_in_exif(metadata, error) &&
           pt_metadata_drop(metadata, PT_DROP_PROFILE, error);
}

bool pt_color_needs_png(const pt_metadata *metadata) {
    pt_code_points points;
    return pt_color_find_code_points(metadata, &points) &&
           (pt_code_points_are_hdr(points) ||
            (!pt_code_points_are_srgb(points) && !metadata->profile.size));
}
