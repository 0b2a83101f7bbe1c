/* Metadata that would give away what a filter has hidden. */
#include <glib.h>
#include <string.h>

#include "io/metadata/change.h"
#include "io/metadata/photoshop.h"
#include "io/metadata/previews.h"
#include "io/metadata/xmp.h"

#define COPYRIGHT_KEY "Copyright"

/* An IPTC record is a tag mark, two numbers, a 16-bit length and the value. */
static void read_iptc_notice(const uint8_t *records, size_t bytes, pt_bytes *notice) {
    enum { HEAD_BYTES = 5, TAG_MARK = 0x1c, COPYRIGHT_NOTICE = 2 << 8 | 116 };
    for (size_t at = 0, size; !notice->size && at + HEAD_BYTES <= bytes && records[at] == TAG_MARK;
         at += HEAD_BYTES + size) {
        size = pt_min(pt_load(records + at + 3, 2, true), bytes - at - HEAD_BYTES);
        if (pt_load(records + at + 1, 2, true) == COPYRIGHT_NOTICE)
            pt_bytes_append(notice, records + at + HEAD_BYTES, size, NULL);
    }
}

/* From the first place that has one, other than the field that is meant for it. */
static void find_copyright(const pt_metadata *metadata, pt_bytes *notice) {
    static const char in_comment[] = COPYRIGHT_KEY ": ";
    for (const char *key = NULL, *value;
         !notice->size && pt_metadata_next_text(metadata, &key, &value);) {
        size_t skip = g_str_has_prefix(value, in_comment) ? strlen(in_comment) : 0;
        if (g_ascii_strcasecmp(key, COPYRIGHT_KEY) == 0)
            pt_bytes_append(notice, value, strlen(value), NULL);
        else if (skip)
            pt_bytes_append(notice, value + skip, strcspn(value + skip, "\n"), NULL);
    }
    if (!notice->size)
        pt_xmp_read(&metadata->xmp, "dc:rights", notice);
    pt_resource resource;
    if (pt_photoshop_find(metadata, PT_PHOTOSHOP_IPTC, &resource))
        read_iptc_notice(resource.data, resource.size, notice);
    const pt_field *field = pt_fields_find(&metadata->fields, TIFFTAG_RICHTIFFIPTC);
    if (field)
        read_iptc_notice(pt_fields_values(&metadata->fields, field),
                         field->count * pt_field_type_size(field->type), notice);
}

/* The last two stand in for a profile. */
static bool is_harmless(uint32_t key) {
    return key == TIFFTAG_COPYRIGHT || key == TIFFTAG_WHITEPOINT ||
           key == TIFFTAG_PRIMARYCHROMATICITIES;
}

/* What stays is listed, rather than what goes, because a place or a name can be written anywhere.
 * The orientation, resolution and profile are not among the fields. */
static void keep_only_harmless(pt_metadata *metadata) {
    pt_fields *fields = &metadata->fields;
    pt_bytes notice = {0};
    const char *stated = pt_fields_get(fields, TIFFTAG_COPYRIGHT, PT_FIELD_ASCII, NULL);
    if (!stated || !stated[strspn(stated, " ")])
        find_copyright(metadata, &notice);
    pt_bytes *parts[] = {&metadata->exif, &metadata->xmp, &metadata->texts,
                         &metadata->jpeg_segments};
    for (size_t i = 0; i < PT_COUNT(parts); i++)
        pt_bytes_clear(parts[i]);
    for (size_t i = pt_fields_count(fields); i--;)
        if (!is_harmless(pt_fields_at(fields, i)->key))
            pt_fields_remove(fields, pt_fields_at(fields, i)->key);
    if (notice.size) {
        pt_fields_set_text(fields, TIFFTAG_COPYRIGHT, (const char *)notice.data, NULL);
        metadata->from_exif = false; /* so that a PNG gets it as a text */
    }
    pt_bytes_clear(&notice);
}

void pt_privacy_apply(pt_metadata *metadata, const pt_change *change) {
    if (change->private)
        keep_only_harmless(metadata);
    else if (change->pixels)
        pt_previews_remove(metadata);
}
