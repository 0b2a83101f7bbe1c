/* Metadata from and to JPEG's application segments. */
#include <math.h>
#include <string.h>

#include "io/jpeg/jpeg.h"

enum { START = 0xd8, APP0 = 0xe0, APP1 = 0xe1, APP2 = 0xe2, APP13 = 0xed, COMMENT = 0xfe };

/* Each includes the zero that ends it. */
static const char exif_label[] = "Exif\0", profile_label[] = "ICC_PROFILE",
                  xmp_label[] = "http://ns.adobe.com/xap/1.0/",
                  more_xmp_label[] = "http://ns.adobe.com/xmp/extension/";

#define HAS_LABEL(label) (bytes >= sizeof(label) && memcmp(data, label, sizeof(label)) == 0)

static bool write_segment(pt_bytes *to, int marker, const void *label, size_t label_bytes,
                          const void *data, size_t bytes, pt_error **error) {
    uint8_t head[4] = {0xff, marker};
    pt_put(head + 2, 2, true, 2 + label_bytes + bytes);
    return pt_bytes_append(to, head, sizeof head, error) &&
           pt_bytes_append(to, label, label_bytes, error) &&
           pt_bytes_append(to, data, bytes, error);
}

bool pt_jpeg_take_segment(pt_jpeg_intake *intake, int marker, const uint8_t *data, size_t bytes,
                          pt_error **error) {
    pt_metadata *metadata = intake->metadata;
    if (marker == COMMENT)
        return pt_metadata_add_text(metadata, "Comment", (const char *)data, bytes, error);
    if (marker == APP1 && HAS_LABEL(exif_label))
        return pt_metadata_take_exif(metadata, data + sizeof exif_label, bytes - sizeof exif_label,
                                     error);
    if (marker == APP1 && HAS_LABEL(xmp_label) && !metadata->xmp.size)
        return pt_bytes_append(&metadata->xmp, data + sizeof xmp_label, bytes - sizeof xmp_label,
                               error);
    size_t head = sizeof profile_label + 2; /* then the part's number, and their count */
    if (marker == APP2 && HAS_LABEL(profile_label) && bytes > head) {
        pt_bytes *part = &intake->profile_parts[data[sizeof profile_label]];
        return part->size || pt_bytes_append(part, data + head, bytes - head, error);
    }
    if (marker == APP13 || (marker == APP1 && HAS_LABEL(more_xmp_label)))
        return write_segment(&metadata->jpeg_segments, marker, NULL, 0, data, bytes, error);
    return true;
}

bool pt_jpeg_intake_finish(pt_jpeg_intake *intake, pt_error **error) {
    pt_bytes profile = {0};
    bool done = true;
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
    /* Any field brings about an EXIF block, which holds the exact resolution. */
    if (unit && (!fits || x != rint(x) || y != rint(y)) &&
        !pt_fields_set_number(&metadata->fields, TIFFTAG_RESOLUTIONUNIT, PT_FIELD_SHORT,
                              metadata->resolution_unit, error))
        return false;
    if (fits) {
        jfif[UNIT_AT] = unit - RESUNIT_NONE;
        pt_put(jfif + X_AT, 2, true, (uint64_t)rint(x));
        pt_put(jfif + Y_AT, 2, true, (uint64_t)rint(y));
    }
    return write_segment(to, APP0, NULL, 0, jfif, sizeof jfif, error);
}

static bool write_profile(pt_bytes *to, const pt_bytes *profile, pt_error **error) {
    uint8_t label[sizeof profile_label + 2];
    size_t room = PT_JPEG_MAX_SEGMENT - sizeof label, parts = pt_divide_up(profile->size, room);
    memcpy(label, profile_label, sizeof profile_label);
    for (size_t i = 0; i < parts && parts < PT_JPEG_PROFILE_PARTS; i++) {
        label[sizeof profile_label] = i + 1;
        label[sizeof profile_label + 1] = parts;
        if (!write_segment(to, APP2, label, sizeof label, profile->data + i * room,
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
        done = write_segment(to, COMMENT, NULL, 0, text + at,
                             pt_min(PT_JPEG_MAX_SEGMENT, length - at), error);
    pt_free(text);
    return done;
}

bool pt_jpeg_write_segments(pt_bytes *to, pt_metadata *metadata, pt_error **error) {
    const pt_bytes *exif = &metadata->exif, *xmp = &metadata->xmp;
    bool xmp_fits = xmp->size && xmp->size + sizeof xmp_label <= PT_JPEG_MAX_SEGMENT;
    bool done =
        pt_bytes_append(to, (uint8_t[]){0xff, START}, 2, error) &&
        write_jfif(to, metadata, error) &&
        pt_metadata_to_exif(metadata, PT_JPEG_MAX_SEGMENT - sizeof exif_label, error) &&
        (!exif->size ||
         write_segment(to, APP1, exif_label, sizeof exif_label, exif->data, exif->size, error)) &&
        (!xmp_fits ||
         write_segment(to, APP1, xmp_label, sizeof xmp_label, xmp->data, xmp->size, error)) &&
        pt_bytes_append(to, metadata->jpeg_segments.data, metadata->jpeg_segments.size, error) &&
        write_profile(to, &metadata->profile, error);
    for (const char *key = NULL, *value; done && pt_metadata_next_text(metadata, &key, &value);)
        done = write_comment(to, key, value, error);
    return done;
}
