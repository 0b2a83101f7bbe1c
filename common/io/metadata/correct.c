/* Keeps metadata true when the picture changes. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/meaning.h"
#include "io/metadata/color.h"
#include "io/metadata/geo.h"
#include "io/metadata/units.h"

void pt_fields_remove_keys(pt_fields *fields, const uint32_t *keys) {
    while (*keys)
        pt_fields_remove(fields, *keys++);
}

void pt_metadata_remove_texts(pt_metadata *metadata, const char *prefix) {
    size_t kept = 0;
    for (size_t at = 0, length; at < metadata->texts.size; at += length) {
        const char *key = (char *)metadata->texts.data + at;
        length = strlen(key) + 1;
        length += strlen(key + length) + 1;
        if (g_ascii_strncasecmp(key, prefix, strlen(prefix)) != 0) {
            memmove(metadata->texts.data + kept, key, length);
            kept += length;
        }
    }
    metadata->texts.size = kept;
}

void pt_metadata_outdate_exif(pt_metadata *metadata) {
    pt_bytes_clear(&metadata->exif);
    pt_metadata_remove_texts(metadata, "exif:"); /* ImageMagick's copies */
}

static void swap_fields(pt_fields *fields, uint32_t first_key, uint32_t second_key) {
    pt_field *first = pt_fields_find(fields, first_key);
    pt_field *second = pt_fields_find(fields, second_key);
    if (first && second) {
        pt_field old = *first;
        *first = (pt_field){first_key, second->type, second->count, second->at};
        *second = (pt_field){second_key, old.type, old.count, old.at};
    }
}

void pt_metadata_turned(pt_metadata *metadata) {
    pt_fields *fields = &metadata->fields;
    if (metadata->orientation >= PT_TRANSPOSED) {
        double x = metadata->x_resolution;
        metadata->x_resolution = metadata->y_resolution;
        metadata->y_resolution = x;
        swap_fields(fields, PT_EXIF_KEY(EXIFTAG_PIXELXDIMENSION),
                    PT_EXIF_KEY(EXIFTAG_PIXELYDIMENSION));
        swap_fields(fields, PT_EXIF_KEY(EXIFTAG_FOCALPLANEXRESOLUTION),
                    PT_EXIF_KEY(EXIFTAG_FOCALPLANEYRESOLUTION));
    }
    pt_adobe_turned(metadata);
    metadata->orientation = PT_UPRIGHT;
    pt_fields_remove_keys(fields, (const uint32_t[]){PT_EXIF_KEY(EXIFTAG_SUBJECTAREA),
                                                     PT_EXIF_KEY(EXIFTAG_SUBJECTLOCATION), 0});
    pt_metadata_outdate_exif(metadata);
}

static bool replace_number(pt_fields *fields, uint32_t key, pt_field_type type, double value,
                           pt_error **error) {
    return !pt_fields_find(fields, key) || pt_fields_set_number(fields, key, type, value, error);
}

static bool correct_size(pt_metadata *metadata, const pt_change *change, const pt_format *format,
                         pt_error **error) {
    pt_fields *fields = &metadata->fields;
    pt_transform to_input =
        pt_transform_is_known(change->to_input) ? change->to_input : PT_IDENTITY;
    double scales[] = {pt_transform_x_scale(to_input), pt_transform_y_scale(to_input)};
    bool transposed = fabs(to_input.yx) > fabs(to_input.xx);
    double x = metadata->x_resolution, y = metadata->y_resolution;
    metadata->x_resolution = (transposed ? y : x) / scales[0];
    metadata->y_resolution = (transposed ? x : y) / scales[1];
    if (transposed)
        swap_fields(fields, PT_EXIF_KEY(EXIFTAG_FOCALPLANEXRESOLUTION),
                    PT_EXIF_KEY(EXIFTAG_FOCALPLANEYRESOLUTION));
    pt_adobe_resized(metadata, scales, transposed);
    pt_metadata_outdate_exif(metadata);
    pt_fields_remove_keys(fields, (const uint32_t[]){PT_EXIF_KEY(EXIFTAG_SUBJECTAREA),
                                                     PT_EXIF_KEY(EXIFTAG_SUBJECTLOCATION), 0});
    if (change->cropped)
        pt_fields_remove_keys(fields, (const uint32_t[]){TIFFTAG_XPOSITION, TIFFTAG_YPOSITION, 0});
    for (uint32_t axis = 0; axis < 2; axis++) {
        uint32_t density = PT_EXIF_KEY(EXIFTAG_FOCALPLANEXRESOLUTION + axis);
        uint64_t side = axis ? format->height : format->width;
        if (!replace_number(fields, PT_EXIF_KEY(EXIFTAG_PIXELXDIMENSION + axis), PT_FIELD_LONG,
                            (double)side, error) ||
            !replace_number(fields, density, PT_FIELD_RATIONAL,
                            pt_fields_number(fields, density) / scales[axis], error))
            return false;
    }
    return true;
}

/* A resolution that already says so keeps its unit and its round numbers. */
static void set_pixel_size(pt_metadata *metadata, const pt_meaning *meaning) {
    double centimetres = pt_unit_convert(1, meaning->unit, "cm");
    if (meaning->flags & PT_MEANING_PLACED || !pt_transform_is_known(meaning->to_world) ||
        centimetres == 0)
        return;
    pt_transform wanted = {.xx = 1 / (pt_transform_x_scale(meaning->to_world) * centimetres),
                           .yy = 1 / (pt_transform_y_scale(meaning->to_world) * centimetres)};
    pt_transform stated = {.xx = pt_metadata_density(metadata, metadata->x_resolution, 1 / 2.54),
                           .yy = pt_metadata_density(metadata, metadata->y_resolution, 1 / 2.54)};
    if (pt_transform_is_near(wanted, stated))
        return;
    metadata->x_resolution = wanted.xx;
    metadata->y_resolution = wanted.yy;
    metadata->resolution_unit = RESUNIT_CENTIMETER;
    pt_metadata_outdate_exif(metadata);
}

static bool profile_fits(const pt_metadata *metadata, const pt_format *format) {
    return format->color == PT_BANDS ? metadata->band_extras.size > 0
                                     : pt_icc_color(&metadata->profile) == format->color;
}

static bool correct_color(pt_metadata *metadata, const pt_change *change, const pt_format *format,
                          const pt_meaning *meaning, pt_error **error) {
    pt_bytes *profile = &metadata->profile;
    size_t bytes = meaning->profile ? meaning->profile_bytes : 0;
    bool replaced =
        bytes != profile->size || (bytes && memcmp(meaning->profile, profile->data, bytes) != 0);
    if (change->channels || change->color || format->color != PT_BANDS)
        pt_bytes_clear(&metadata->band_extras);
    if ((change->color || replaced) && !pt_color_replace(metadata, meaning->profile, bytes, error))
        return false;
    if (!profile_fits(metadata, format))
        pt_bytes_clear(profile);
    return true;
}

bool pt_metadata_correct(pt_metadata *metadata, const pt_change *change, const pt_format *format,
                         const pt_meaning *meaning, pt_error **error) {
    if (!correct_color(metadata, change, format, meaning, error))
        return false;
    if (change->pages)
        pt_fields_remove(&metadata->fields, TIFFTAG_PAGENUMBER);
    pt_privacy_apply(metadata, change);
    if (change->moved && !correct_size(metadata, change, format, error))
        return false;
    set_pixel_size(metadata, meaning);
    return pt_geo_correct(&metadata->fields, change, meaning, error) &&
           pt_gdal_correct(&metadata->fields, change, format->type, meaning, error);
}
