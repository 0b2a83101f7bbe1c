/* Keeps metadata true when the picture changes. */
#include <glib.h>
#include <string.h>

#include "io/metadata/change.h"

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
    pt_geo_remove(fields);
    pt_stack_correct(metadata, &(pt_change){.shrink = 1, .resized = true});
    pt_metadata_outdate_exif(metadata);
}

static bool replace_number(pt_fields *fields, uint32_t key, pt_field_type type, double value,
                           pt_error **error) {
    return !pt_fields_find(fields, key) || pt_fields_set_number(fields, key, type, value, error);
}

static bool correct_size(pt_metadata *metadata, const pt_frame *frame, pt_error **error) {
    pt_fields *fields = &metadata->fields;
    double shrink = (double)frame->shrink;
    metadata->x_resolution /= shrink;
    metadata->y_resolution /= shrink;
    pt_adobe_resized(metadata, frame->shrink);
    pt_metadata_outdate_exif(metadata);
    pt_fields_remove_keys(fields, (const uint32_t[]){PT_EXIF_KEY(EXIFTAG_SUBJECTAREA),
                                                     PT_EXIF_KEY(EXIFTAG_SUBJECTLOCATION), 0});
    for (uint32_t axis = 0; axis < 2; axis++) {
        uint32_t density = PT_EXIF_KEY(EXIFTAG_FOCALPLANEXRESOLUTION + axis);
        uint64_t side = axis ? frame->format.height : frame->format.width;
        if (!replace_number(fields, PT_EXIF_KEY(EXIFTAG_PIXELXDIMENSION + axis), PT_FIELD_LONG,
                            (double)side, error) ||
            !replace_number(fields, density, PT_FIELD_RATIONAL,
                            pt_fields_number(fields, density) / shrink, error))
            return false;
    }
    return true;
}

static bool profile_fits(const pt_metadata *metadata, const pt_format *format) {
    enum { SPACE_AT = 16 };
    static const char *const spaces[] = {[PT_GRAY] = "GRAY", [PT_RGB] = "RGB ", [PT_CMYK] = "CMYK"};
    if (format->color == PT_BANDS)
        return metadata->band_extras.size;
    return metadata->profile.size >= SPACE_AT + 4 &&
           memcmp(metadata->profile.data + SPACE_AT, spaces[format->color], 4) == 0;
}

bool pt_metadata_correct(pt_metadata *metadata, const pt_format *source, const pt_frame *frame,
                         pt_error **error) {
    const pt_format *format = &frame->format;
    pt_change change = {
        .shrink = frame->shrink,
        .resized = format->width != pt_divide_up(source->width, frame->shrink) ||
                   format->height != pt_divide_up(source->height, frame->shrink),
        .type = format->type != source->type,
        .channels = format->channels != source->channels,
        .pages = frame->count != metadata->pages,
        .values = frame->flags & (PT_FRAME_NEW_VALUES | PT_FRAME_NEW_COLOR),
        .color = frame->flags & PT_FRAME_NEW_COLOR,
        .private = frame->flags & PT_FRAME_PRIVATE,
        .pixels = !(frame->flags & PT_FRAME_UNCHANGED),
    };
    if (change.channels || change.color || format->color != PT_BANDS)
        pt_bytes_clear(&metadata->band_extras);
    if (change.color || !profile_fits(metadata, format))
        pt_bytes_clear(&metadata->profile);
    if (change.color) {
        pt_bytes_clear(&metadata->png_color_chunks);
        pt_fields_remove_keys(
            &metadata->fields,
            (const uint32_t[]){TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES, 0});
        pt_metadata_outdate_exif(metadata);
    }
    if (change.pages)
        pt_fields_remove(&metadata->fields, TIFFTAG_PAGENUMBER);
    pt_privacy_apply(metadata, &change);
    pt_stack_correct(metadata, &change);
    pt_geo_correct(&metadata->fields, &change);
    return (change.shrink == 1 && !change.resized) || correct_size(metadata, frame, error);
}
