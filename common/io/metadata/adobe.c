/* XMP and Photoshop's resources repeat a picture's size, resolution and orientation, and some
 * programs believe these copies first. */
#include <stdio.h>
#include <string.h>

#include "io/metadata/change.h"

static void reset_xmp_orientation(pt_bytes *xmp) {
    static const char name[] = "tiff:Orientation";
    for (char *at = (char *)xmp->data; at && (at = strstr(at, name));) {
        at += sizeof name - 1;
        at += strspn(at, "=\"'> ");
        if (*at >= '2' && *at <= '8')
            *at = '1';
    }
}

/* Overwrites a property with spaces, whether it is an attribute or an element. */
static void blank_xmp_number(pt_bytes *xmp, const char *name) {
    char closing[64];
    size_t length = strlen(name), closing_length = snprintf(closing, sizeof closing, "</%s>", name);
    char *text = (char *)xmp->data;
    for (char *at = text; at && (at = strstr(at, name)); at += length) {
        char *after = at + length;
        bool quoted = after[0] == '=' && (after[1] == '"' || after[1] == '\'');
        if (at == text || (!quoted && after[0] != '>'))
            continue;
        char *end = after + 1 + quoted;
        end += strspn(end, "0123456789./ ");
        if (quoted && *end == after[1] && strchr(" \t\r\n", at[-1]))
            memset(at, ' ', (size_t)(end + 1 - at));
        else if (!quoted && at[-1] == '<' && strncmp(end, closing, closing_length) == 0)
            memset(at - 1, ' ', (size_t)(end - at) + 1 + closing_length);
    }
}

static void blank_xmp_sizes(pt_bytes *xmp) {
    static const char *const names[] = {"tiff:ImageWidth",      "tiff:ImageLength",
                                        "tiff:XResolution",     "tiff:YResolution",
                                        "exif:PixelXDimension", "exif:PixelYDimension"};
    for (size_t i = 0; i < PT_COUNT(names); i++)
        blank_xmp_number(xmp, names[i]);
}

static void shrink_photoshop_resolution(uint8_t *resources, size_t bytes, uint64_t shrink) {
    /* Its number, empty name and size. Each axis then has a fixed-point number and two units. */
    static const char head[] = "8BIM\x03\xed\0\0\0\0\0\x10";
    enum { HEAD_BYTES = sizeof head - 1, AXIS_BYTES = 8, BODY_BYTES = 2 * AXIS_BYTES };
    uint8_t *found =
        bytes > BODY_BYTES ? memmem(resources, bytes - BODY_BYTES, head, HEAD_BYTES) : NULL;
    for (size_t at = HEAD_BYTES; found && at < HEAD_BYTES + BODY_BYTES; at += AXIS_BYTES)
        pt_put(found + at, 4, true, pt_load(found + at, 4, true) / shrink);
}

void pt_adobe_turned(pt_metadata *metadata) {
    reset_xmp_orientation(&metadata->xmp);
    if (metadata->orientation >= PT_TRANSPOSED)
        blank_xmp_sizes(&metadata->xmp);
}

void pt_adobe_resized(pt_metadata *metadata, uint64_t shrink) {
    blank_xmp_sizes(&metadata->xmp);
    shrink_photoshop_resolution(metadata->jpeg_segments.data, metadata->jpeg_segments.size, shrink);
    const pt_field *field = pt_fields_find(&metadata->fields, TIFFTAG_PHOTOSHOP);
    if (field)
        shrink_photoshop_resolution(pt_fields_values(&metadata->fields, field), field->count,
                                    shrink);
}
