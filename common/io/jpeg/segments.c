/* Metadata from and to JPEG's application segments. */
#include <math.h>
#include <string.h>

#include "io/jpeg/jpeg.h"

/* Each includes the zero that ends it. */
static const char exif_label[] = "Exif\0", profile_label[] = "ICC_PROFILE",
                  xmp_label[] = "http://ns.adobe.com/xap/1.0/";

static bool write_segment(pt_bytes *to, int marker, const void *label, size_t label_bytes,
                          const void *data, size_t bytes, pt_error **error) {
    uint8_t head[4] = {0xff, marker};
    pt_put(head + 2, 2, true, 2 + label_bytes + bytes);
    return pt_bytes_append(to, head, sizeof head, error) &&
           pt_bytes_append(to, label, label_bytes, error) &&
           pt_bytes_append(to, data, bytes, error);
}

/* These announce pictures that follow the first, which only a copy of the whole file keeps. */
static bool announces_pictures(const pt_segment *segment) {
    return pt_segment_has_label(segment, PT_JPEG_APP2, "MPF") ||
           pt_segment_has_label(segment, PT_JPEG_APP2, "urn:iso:std:iso:ts:21496:-1");
}

bool pt_jpeg_take_segment(pt_jpeg_intake *intake, const pt_segment *segment, pt_error **error) {
    pt_metadata *metadata = intake->metadata;
    const uint8_t *data = segment->data;
    size_t bytes = segment->size;
    if (segment->marker == PT_JPEG_COM)
        return pt_metadata_add_text(metadata, "Comment", (const char *)data, bytes, error);
    if (pt_segment_has_label(segment, PT_JPEG_APP1, exif_label))
        return bytes < sizeof exif_label ||
               pt_metadata_take_exif(metadata, data + sizeof exif_label, bytes - sizeof exif_label,
                                     error);
    if (pt_segment_has_label(segment, PT_JPEG_APP1, xmp_label))
        return pt_metadata_take_xmp(metadata, data + sizeof xmp_label, bytes - sizeof xmp_label,
                                    error);
    if (pt_segment_has_label(segment, PT_JPEG_APP2, profile_label)) {
        size_t head = sizeof profile_label + 2; /* then the part's number, and their count */
        pt_bytes *part = bytes > head ? &intake->profile_parts[data[sizeof profile_label]] : NULL;
        return !part || part->size || pt_bytes_append(part, data + head, bytes - head, error);
    }
    if (pt_segment_has_label(segment, PT_JPEG_APP13, PT_PHOTOSHOP_LABEL)) {
        size_t head = intake->photoshop.size ? sizeof PT_PHOTOSHOP_LABEL : 0;
        return pt_bytes_append(&intake->photoshop, data + head, bytes - head, error);
    }
    return pt_segments_add(&metadata->jpeg_segments, segment, error);
}

bool pt_jpeg_intake_finish(pt_jpeg_intake *intake, pt_error **error) {
    pt_bytes profile = {0};
    pt_segment photoshop = {PT_JPEG_APP13, intake->photoshop.data, intake->photoshop.size};
    bool done =
        !photoshop.size || pt_segments_add(&intake->metadata->jpeg_segments, &photoshop, error);
    pt_bytes_clear(&intake->photoshop);
    for (size_t i = 0; i < PT_JPEG_PROFILE_PARTS; i++) {
        pt_bytes *part = &intake->profile_parts[i];
        done = done && (!part->size || pt_bytes_append(&profile, part->data, part->size, error));
        pt_bytes_clear(part);
    }
    if (profile.size) {
        pt_bytes_clear(&intake->metadata->profile);
        intake->metadata->profile = profile;
    }
    return done;
}

/* Any field brings about an EXIF block, which holds the exact resolution. */
static bool ask_for_exif(pt_metadata *metadata, pt_error **error) {
    return pt_fields_set_number(&metadata->fields, TIFFTAG_RESOLUTIONUNIT, PT_FIELD_SHORT,
                                metadata->resolution_unit, error);
}

/* JFIF would declare the components to be YCbCr, so Adobe's segment takes its place. */
static bool write_plain_rgb(pt_bytes *to, pt_metadata *metadata, pt_error **error) {
    static const uint8_t adobe[12] = "Adobe\0\x64";
    return (!metadata->resolution_unit || ask_for_exif(metadata, error)) &&
           write_segment(to, PT_JPEG_APP14, NULL, 0, adobe, sizeof adobe, error);
}

static bool write_jfif(pt_bytes *to, pt_metadata *metadata, pt_error **error) {
    enum { UNIT_AT = 7, X_AT = 8, Y_AT = 10 };
    uint8_t jfif[14] = "JFIF\0\1\1\0\0\1\0\1";
    double x = metadata->x_resolution, y = metadata->y_resolution;
    unsigned unit = metadata->resolution_unit;
    /* Only whole numbers fit, and the inch gives finer ones. */
    if (unit == RESUNIT_CENTIMETER && (x != rint(x) || y != rint(y))) {
        x = pt_metadata_density(metadata, x, 1);
        y = pt_metadata_density(metadata, y, 1);
        unit = RESUNIT_INCH;
    }
    bool fits = fmin(x, y) > 0.5 && fmax(x, y) <= UINT16_MAX;
    if (unit && (!fits || x != rint(x) || y != rint(y)) && !ask_for_exif(metadata, error))
        return false;
    if (fits) {
        jfif[UNIT_AT] = unit - RESUNIT_NONE;
        pt_put(jfif + X_AT, 2, true, (uint64_t)rint(x));
        pt_put(jfif + Y_AT, 2, true, (uint64_t)rint(y));
    }
    return write_segment(to, PT_JPEG_APP0, NULL, 0, jfif, sizeof jfif, error);
}

static bool write_profile(pt_bytes *to, const pt_bytes *profile, pt_error **error) {
    uint8_t label[sizeof profile_label + 2];
    size_t room = PT_JPEG_MAX_SEGMENT - sizeof label, parts = pt_divide_up(profile->size, room);
    memcpy(label, profile_label, sizeof profile_label);
    for (size_t i = 0; i < parts && parts < PT_JPEG_PROFILE_PARTS; i++) {
        label[sizeof profile_label] = i + 1;
        label[sizeof profile_label + 1] = parts;
        if (!write_segment(to, PT_JPEG_APP2, label, sizeof label, profile->data + i * room,
                           pt_min(room, profile->size - i * room), error))
            return false;
    }
    return true;
}

static bool write_comment(pt_bytes *to, const char *key, const char *value, pt_error **error) {
    bool plain = strcmp(key, "Comment") == 0;
    char *text = pt_print(error, "%s%s%s", plain ? "" : key, plain ? "" : ": ", value);
    bool done = text != NULL;
    for (size_t at = 0, length = text ? strlen(text) : 0; done && at < length;
         at += PT_JPEG_MAX_SEGMENT)
        done = write_segment(to, PT_JPEG_COM, NULL, 0, text + at,
                             pt_min(PT_JPEG_MAX_SEGMENT, length - at), error);
    pt_free(text);
    return done;
}

static bool write_photoshop(pt_bytes *to, const pt_segment *all, pt_error **error) {
    size_t label = sizeof PT_PHOTOSHOP_LABEL, room = PT_JPEG_MAX_SEGMENT - label;
    for (size_t at = label; at < all->size; at += room)
        if (!write_segment(to, all->marker, all->data, label, all->data + at,
                           pt_min(room, all->size - at), error))
            return false;
    return true;
}

static bool write_others(pt_bytes *to, const pt_bytes *segments, bool unknown, pt_error **error) {
    bool done = true;
    for (pt_segment segment = {0}; done && pt_segments_next(segments, &segment);) {
        if (pt_segment_has_label(&segment, PT_JPEG_APP13, PT_PHOTOSHOP_LABEL))
            done = write_photoshop(to, &segment, error);
        else if (pt_segment_has_label(&segment, PT_JPEG_APP1, PT_EXTENDED_XMP_LABEL) ||
                 (unknown && !announces_pictures(&segment)))
            done = write_segment(to, segment.marker, NULL, 0, segment.data, segment.size, error);
    }
    return done;
}

bool pt_jpeg_write_segments(pt_bytes *to, pt_metadata *metadata, pt_jpeg_layout layout,
                            pt_error **error) {
    const pt_bytes *exif = &metadata->exif, *xmp = &metadata->xmp;
    bool xmp_fits = xmp->size && xmp->size + sizeof xmp_label <= PT_JPEG_MAX_SEGMENT;
    bool done = pt_bytes_append(to, (uint8_t[]){0xff, PT_JPEG_SOI}, 2, error) &&
                (layout.plain_rgb ? write_plain_rgb : write_jfif)(to, metadata, error) &&
                pt_metadata_to_exif(metadata, PT_JPEG_MAX_SEGMENT - sizeof exif_label, error) &&
                (!exif->size || write_segment(to, PT_JPEG_APP1, exif_label, sizeof exif_label,
                                              exif->data, exif->size, error)) &&
                (!xmp_fits || write_segment(to, PT_JPEG_APP1, xmp_label, sizeof xmp_label,
                                            xmp->data, xmp->size, error)) &&
                write_others(to, &metadata->jpeg_segments, layout.unknown_segments, error) &&
                write_profile(to, &metadata->profile, error);
    for (const char *key = NULL, *value; done && pt_metadata_next_text(metadata, &key, &value);)
        done = write_comment(to, key, value, error);
    return done;
}
