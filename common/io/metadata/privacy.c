/* Metadata that would give away a person, or what a filter has hidden. */
#include <glib.h>
#include <string.h>

#include "io/metadata/geo.h"
#include "io/metadata/photoshop.h"
#include "io/metadata/previews.h"
#include "io/metadata/raw_profile.h"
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

static void read_raw_notice(const char *key, const char *value, pt_bytes *notice) {
    pt_bytes profile = {0};
    if (!g_str_has_prefix(key, PT_RAW_PROFILE_KEY) ||
        !pt_raw_profile_decode(value, strlen(value), &profile, NULL))
        return;
    if (g_ascii_strcasecmp(key + strlen(PT_RAW_PROFILE_KEY), "xmp") == 0)
        pt_xmp_read(&profile, "dc:rights", notice);
    read_iptc_notice(profile.data, profile.size, notice);
    for (pt_resource found = {0}; pt_resources_next(profile.data, profile.size, &found);)
        if (found.id == PT_PHOTOSHOP_IPTC)
            read_iptc_notice(found.data, found.size, notice);
    pt_bytes_clear(&profile);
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
        else
            read_raw_notice(key, value, notice);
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

static bool is_impersonal(uint32_t key) {
    static const uint32_t ranges[][2] = {
        {TIFFTAG_MAKE, TIFFTAG_MODEL},
        {TIFFTAG_PAGENUMBER, TIFFTAG_PAGENUMBER},
        {TIFFTAG_DATETIME, TIFFTAG_DATETIME},
        {PT_TAG_GDAL_NODATA, PT_TAG_GDAL_NODATA},
        {PT_EXIF_KEY(EXIFTAG_EXPOSURETIME), PT_EXIF_KEY(EXIFTAG_FNUMBER)},
        {PT_EXIF_KEY(EXIFTAG_EXPOSUREPROGRAM), PT_EXIF_KEY(EXIFTAG_EXPOSUREPROGRAM)},
        {PT_EXIF_KEY(EXIFTAG_ISOSPEEDRATINGS), PT_EXIF_KEY(EXIFTAG_ISOSPEEDRATINGS)},
        {PT_EXIF_KEY(EXIFTAG_SENSITIVITYTYPE), PT_EXIF_KEY(EXIFTAG_ISOSPEEDLATITUDEZZZ)},
        {PT_EXIF_KEY(EXIFTAG_EXIFVERSION), PT_EXIF_KEY(EXIFTAG_DATETIMEDIGITIZED)},
        {PT_EXIF_KEY(EXIFTAG_COMPONENTSCONFIGURATION),
         PT_EXIF_KEY(EXIFTAG_COMPONENTSCONFIGURATION)},
        {PT_EXIF_KEY(EXIFTAG_SHUTTERSPEEDVALUE), PT_EXIF_KEY(EXIFTAG_FOCALLENGTH)},
        {PT_EXIF_KEY(EXIFTAG_SUBSECTIME), PT_EXIF_KEY(EXIFTAG_SUBSECTIMEDIGITIZED)},
        {PT_EXIF_KEY(EXIFTAG_FLASHPIXVERSION), PT_EXIF_KEY(EXIFTAG_PIXELYDIMENSION)},
        {PT_EXIF_KEY(EXIFTAG_FOCALPLANEXRESOLUTION), PT_EXIF_KEY(EXIFTAG_FOCALPLANERESOLUTIONUNIT)},
        {PT_EXIF_KEY(EXIFTAG_CUSTOMRENDERED), PT_EXIF_KEY(EXIFTAG_SHARPNESS)},
        {PT_EXIF_KEY(EXIFTAG_LENSSPECIFICATION), PT_EXIF_KEY(EXIFTAG_LENSMODEL)},
        {PT_EXIF_KEY(EXIFTAG_GAMMA), PT_EXIF_KEY(EXIFTAG_GAMMA)},
        /* With Adobe RGB, a camera names the colour space here alone. */
        {PT_INTEROP_RULES_KEY, PT_INTEROP_RULES_KEY + 1},
    };
    for (size_t i = 0; i < PT_COUNT(ranges); i++)
        if (key >= ranges[i][0] && key <= ranges[i][1])
            return true;
    return is_harmless(key);
}

/* What stays is listed, rather than what goes, because a place or a name can be written anywhere.
 * The orientation, resolution and profile are not among the fields. */
static void keep_only(pt_metadata *metadata, bool (*stays)(uint32_t key)) {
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
        if (!stays(pt_fields_at(fields, i)->key))
            pt_fields_remove(fields, pt_fields_at(fields, i)->key);
    if (notice.size) {
        pt_fields_set_text(fields, TIFFTAG_COPYRIGHT, (const char *)notice.data, NULL);
        metadata->from_exif = false; /* so that a PNG gets it as a text */
    }
    pt_bytes_clear(&notice);
}

void pt_privacy_apply(pt_metadata *metadata, const pt_change *change) {
    if (change->private)
        keep_only(metadata, is_harmless);
    else if (change->pixels)
        pt_previews_remove(metadata);
}

static bool write_rights(pt_bytes *xmp, const char *rights, pt_error **error) {
    g_autofree char *packet = g_markup_printf_escaped(
        "<?xpacket begin='\xef\xbb\xbf' id='W5M0MpCehiHzreSzNTczkc9d'?>"
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'>"
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
        "<rdf:Description rdf:about='' xmlns:dc='http://purl.org/dc/elements/1.1/'>"
        "<dc:rights><rdf:Alt><rdf:li xml:lang='x-default'>%s</rdf:li></rdf:Alt></dc:rights>"
        "</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end='w'?>",
        rights);
    return pt_bytes_append(xmp, packet, strlen(packet), error);
}

bool pt_privacy_keep_impersonal(pt_metadata *metadata, pt_error **error) {
    pt_bytes rights = {0};
    pt_fields calibration = {0};
    pt_xmp_read(&metadata->xmp, "dc:rights", &rights);
    bool done = pt_gdal_copy_calibration(&calibration, &metadata->fields, error);
    keep_only(metadata, is_impersonal);
    const char *items = pt_fields_get(&calibration, PT_TAG_GDAL_METADATA, PT_FIELD_ASCII, NULL);
    done = done &&
           (!items || pt_fields_set_text(&metadata->fields, PT_TAG_GDAL_METADATA, items, error)) &&
           (!rights.size || write_rights(&metadata->xmp, (const char *)rights.data, error));
    pt_bytes_clear(&rights);
    pt_fields_clear(&calibration);
    return done;
}
