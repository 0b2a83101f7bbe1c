#include "io/metadata/drop.h"

#include <glib.h>
#include <string.h>

#include "io/metadata/geo.h"
#include "io/metadata/photoshop.h"
#include "io/metadata/previews.h"
#include "io/metadata/raw_profile.h"
#include "io/metadata/segments.h"
#include "io/metadata/xmp.h"

bool pt_drops_parse(const char *list, unsigned *result, pt_error **error) {
    static const struct {
        const char *word;
        unsigned drop;
    } words[] = {{"gps", PT_DROP_GPS},        {"exif", PT_DROP_EXIF}, {"xmp", PT_DROP_XMP},
                 {"iptc", PT_DROP_IPTC},      {"text", PT_DROP_TEXT}, {"profile", PT_DROP_PROFILE},
                 {"private", PT_DROP_PRIVATE}};
    unsigned drops = 0;
    for (const char *word = list, *end; word; word = *end ? end + 1 : NULL) {
        word += strspn(word, " ");
        end = word + strcspn(word, ",");
        size_t length = (size_t)(end - word), i = 0;
        while (length && word[length - 1] == ' ')
            length--;
        while (i < PT_COUNT(words) && (strlen(words[i].word) != length ||
                                       g_ascii_strncasecmp(word, words[i].word, length) != 0))
            i++;
        if (i == PT_COUNT(words))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "{{drop}} takes gps, exif, xmp, iptc, text, profile or private, not "
                           "'%.*s'",
                           (int)length, word);
        drops |= words[i].drop;
    }
    *result = drops;
    return true;
}

static bool mentions_position(const void *text, size_t bytes) {
    static const char *const words[] = {"latitude", "longitude", "gps:", "gps=", "gps ", "gpspos"};
    for (size_t i = 0; i < PT_COUNT(words); i++)
        if (pt_mentions(text, bytes, words[i]))
            return true;
    return false;
}

/* XMP has copies of EXIF and IPTC, and makers add positions under names of their own. */
static void drop_from_xmp(pt_bytes *xmp, unsigned drops) {
    enum { MAX_PROPERTIES = 10 };
    static const struct {
        unsigned drops;
        const char *properties[MAX_PROPERTIES];
    } copies[] = {
        {PT_DROP_GPS,
         {"*gps", "*latitude", "*longitude", "*longtitude", "*altitude", "*coordinate", "*geotag",
          "geo:*", "drone-dji:*"}},
        {PT_DROP_EXIF, {"exif:*", "exifEX:*", "aux:*", "tiff:*"}},
        {PT_DROP_IPTC, {"Iptc4xmpCore:*", "Iptc4xmpExt:*"}},
        {PT_DROP_PROFILE,
         {"photoshop:ICCProfile", "exif:ColorSpace", "exifEX:Gamma", "exifEX:InteroperabilityIndex",
          "tiff:WhitePoint", "tiff:PrimaryChromaticities"}},
        {PT_DROP_OPAQUE, {"xmpNote:HasExtendedXMP"}}};
    const char *properties[PT_COUNT(copies) * MAX_PROPERTIES] = {0};
    for (size_t i = 0, count = 0; i < PT_COUNT(copies); i++)
        for (const char *const *next = copies[i].properties; *next; next++)
            if (drops & copies[i].drops)
                properties[count++] = *next;
    /* A packet in UTF-16 cannot be edited. */
    bool is_wide = xmp->size > 4 && memchr(xmp->data, 0, 4);
    if (drops & PT_DROP_XMP || (properties[0] && is_wide))
        pt_bytes_clear(xmp);
    else if (properties[0])
        pt_xmp_apply(xmp, &(pt_xmp_edit){.remove = properties});
}

/* Returns the new size. What follows damage cannot be told apart, and goes too. */
static size_t drop_from_resources(uint8_t *resources, size_t bytes, unsigned drops) {
    enum { PROFILE = 0x40f, EXIF = 0x422, MORE_EXIF = 0x423, XMP = 0x424, IPTC_DIGEST = 0x425 };
    pt_resource resource = {0};
    size_t kept = 0;
    for (bool is_first = true; pt_resources_next(resources, bytes, &resource); is_first = false) {
        unsigned id = resource.id;
        unsigned kinds = id == PT_PHOTOSHOP_IPTC || id == IPTC_DIGEST ? PT_DROP_IPTC
                         : id == EXIF || id == MORE_EXIF              ? PT_DROP_OPAQUE
                         : id == PROFILE                              ? PT_DROP_PROFILE
                         : id == XMP ? PT_DROP_OPAQUE | PT_DROP_XMP | PT_DROP_IPTC
                                     : 0;
        size_t size = drops & kinds ? 0 : resource.end - resource.start;
        kept = is_first ? resource.start : kept;
        memmove(resources + kept, resources + resource.start, size);
        kept += size;
    }
    return kept;
}

static void drop_from_segments(pt_bytes *segments, unsigned drops) {
    pt_bytes kept = {0};
    for (pt_segment segment = {0}; pt_segments_next(segments, &segment);) {
        pt_segment rest = segment;
        bool stays = !(drops & PT_DROP_OPAQUE);
        if (pt_segment_has_label(&segment, PT_JPEG_APP13, PT_PHOTOSHOP_LABEL)) {
            rest.size = drop_from_resources(rest.data, rest.size, drops);
            stays = rest.size > sizeof PT_PHOTOSHOP_LABEL;
        } else if (segment.marker == PT_JPEG_APP1) {
            stays &= !(drops & PT_DROP_XMP);
        }
        if (stays)
            pt_segments_add(&kept, &rest, NULL);
    }
    pt_bytes_clear(segments);
    *segments = kept;
}

/* Returns whether anything is left of it. */
static bool drop_from_raw_profile(const char *type, pt_bytes *profile, unsigned drops) {
    if (g_ascii_strcasecmp(type, "xmp") == 0)
        drop_from_xmp(profile, drops);
    else if (profile->data[0] == '8' || profile->data[0] == 'P')
        profile->size = drop_from_resources(profile->data, profile->size, drops);
    else if (g_ascii_strcasecmp(type, "iptc") == 0)
        return !(drops & PT_DROP_IPTC);
    else if (g_ascii_strncasecmp(type, "ic", 2) == 0)
        return !(drops & PT_DROP_PROFILE);
    else
        return !(drops & PT_DROP_OPAQUE);
    return profile->size;
}

static bool keep_raw_profile(pt_metadata *metadata, const char *key, const char *value,
                             unsigned drops, pt_error **error) {
    const char *type = key + strlen(PT_RAW_PROFILE_KEY);
    pt_bytes profile = {0}, text = {0};
    bool done = pt_raw_profile_decode(value, strlen(value), &profile, error) &&
                (!profile.size || !drop_from_raw_profile(type, &profile, drops) ||
                 (pt_raw_profile_encode(type, &profile, &text, error) &&
                  pt_metadata_add_text(metadata, key, (const char *)text.data, text.size, error)));
    pt_bytes_clear(&profile);
    pt_bytes_clear(&text);
    return done;
}

/* The drops that a text falls under. ImageMagick copies other metadata to keys with a prefix, and
 * another format carries such a text on as a line of a comment. */
static unsigned kinds_in(const char *text, size_t bytes) {
    unsigned kinds = mentions_position(text, bytes) ? PT_DROP_GPS : 0;
    kinds |= pt_mentions(text, bytes, "exif:") ? PT_DROP_EXIF : 0;
    kinds |= pt_mentions(text, bytes, "exif:GPS") ? PT_DROP_GPS : 0;
    kinds |= pt_mentions(text, bytes, "xmp:") ? PT_DROP_XMP : 0;
    bool is_encoded = pt_mentions(text, bytes, PT_RAW_PROFILE_KEY);
    return kinds | (is_encoded ? PT_DROP_OPAQUE | PT_DROP_XMP | PT_DROP_IPTC : 0);
}

static unsigned kinds_of_text(const char *key, const char *value) {
    bool names_position =
        pt_mentions(key, strlen(key), "gps") || pt_mentions(key, strlen(key), "location");
    return PT_DROP_TEXT | (names_position ? PT_DROP_GPS : 0) |
           (g_str_has_prefix(key, "icc:") ? PT_DROP_PROFILE : 0) | kinds_in(key, strlen(key)) |
           kinds_in(value, strlen(value));
}

static bool drop_from_texts(pt_metadata *metadata, unsigned drops, pt_error **error) {
    pt_metadata old = {.texts = metadata->texts};
    metadata->texts = (pt_bytes){0};
    bool done = true;
    for (const char *key = NULL, *value; done && pt_metadata_next_text(&old, &key, &value);) {
        if (g_ascii_strncasecmp(key, PT_RAW_PROFILE_KEY, strlen(PT_RAW_PROFILE_KEY)) == 0)
            done = drops & PT_DROP_TEXT || keep_raw_profile(metadata, key, value, drops, error);
        else if (!(drops & kinds_of_text(key, value)))
            done = pt_metadata_add_text(metadata, key, value, strlen(value), error);
    }
    pt_bytes_clear(&old.texts);
    return done;
}

/* Those that say sRGB, or only that it is not, are true without a profile too. */
static bool describes_color(const pt_fields *fields, uint32_t key) {
    const char *text = pt_fields_get(fields, key, PT_FIELD_ASCII, NULL);
    return key == TIFFTAG_WHITEPOINT || key == TIFFTAG_PRIMARYCHROMATICITIES ||
           key == PT_EXIF_KEY(EXIFTAG_GAMMA) ||
           (key == PT_INTEROP_RULES_KEY && g_strcmp0(text, "R98") != 0) ||
           (key == PT_EXIF_KEY(EXIFTAG_COLORSPACE) &&
            pt_fields_number(fields, key) == PT_EXIF_ADOBE_RGB);
}

/* A TIFF's tags of text are what other formats have as texts. */
static unsigned kinds_of_field(const pt_metadata *metadata, const pt_field *field) {
    const char *values = pt_fields_values(&metadata->fields, field);
    size_t bytes = field->count * pt_field_type_size(field->type);
    uint32_t key = field->key;
    if (key >> 16 == PT_GPS_GROUP || key == PT_EXIF_KEY(EXIFTAG_MAKERNOTE))
        return PT_DROP_GPS | PT_DROP_EXIF;
    if (key == TIFFTAG_RICHTIFFIPTC)
        return PT_DROP_IPTC;
    if ((key >= PT_TAG_GEO_KEYS && key <= PT_TAG_GEO_TEXT) || key == PT_TAG_PIXEL_SCALE ||
        key == PT_TAG_TIEPOINTS || key == PT_TAG_TRANSFORMATION || key == PT_TAG_CAMERA_MODEL_RPC)
        return PT_DROP_GPS;
    if (describes_color(&metadata->fields, key))
        return PT_DROP_PROFILE | (metadata->from_exif || key >> 16 ? PT_DROP_EXIF : 0);
    if (key == TIFFTAG_PHOTOSHOP || key == TIFFTAG_PAGENUMBER ||
        (key >= PT_TAG_GDAL_METADATA && key <= PT_TAG_IMAGEJ_DATA))
        return 0;
    bool is_text = key == TIFFTAG_DOCUMENTNAME || key == TIFFTAG_IMAGEDESCRIPTION ||
                   key == TIFFTAG_PAGENAME || key == TIFFTAG_SOFTWARE || key == TIFFTAG_ARTIST ||
                   key == TIFFTAG_COPYRIGHT;
    return PT_DROP_EXIF | kinds_in(values, bytes) |
           (is_text && !metadata->from_exif ? PT_DROP_TEXT : 0);
}

/* GDAL copies a photograph's EXIF into its own items. */
static bool drop_from_gdal(pt_fields *fields, unsigned drops, pt_error **error) {
    size_t bytes;
    const char *items = pt_fields_get(fields, PT_TAG_GDAL_METADATA, PT_FIELD_ASCII, &bytes);
    if (!(drops &
          (kinds_in(items, bytes) | (pt_mentions(items, bytes, "EXIF_") ? PT_DROP_OPAQUE : 0))))
        return true;
    pt_fields calibration = {0};
    bool done = pt_gdal_copy_calibration(&calibration, fields, error);
    items = pt_fields_get(&calibration, PT_TAG_GDAL_METADATA, PT_FIELD_ASCII, NULL);
    pt_fields_remove(fields, PT_TAG_GDAL_METADATA);
    done = done && (!items || pt_fields_set_text(fields, PT_TAG_GDAL_METADATA, items, error));
    pt_fields_clear(&calibration);
    return done;
}

static void drop_from_fields(pt_metadata *metadata, unsigned drops) {
    pt_fields *fields = &metadata->fields;
    for (size_t i = pt_fields_count(fields); i--;) {
        pt_field *field = pt_fields_at(fields, i);
        size_t count = field->count;
        if (field->key == TIFFTAG_PHOTOSHOP)
            field->count = drop_from_resources(pt_fields_values(fields, field), count, drops);
        bool goes = !field->count || drops & kinds_of_field(metadata, field);
        if (goes || field->count != count)
            pt_bytes_clear(&metadata->exif);
        if (goes)
            pt_fields_remove(fields, field->key);
    }
}

bool pt_metadata_drop(pt_metadata *metadata, unsigned drops, pt_error **error) {
    if (!(drops & ~(unsigned)PT_DROP_DESCRIPTIONS))
        return true;
    if (drops & PT_DROP_PRIVATE && !pt_privacy_keep_impersonal(metadata, error))
        return false;
    /* The block may hold more than its fields show: a thumbnail's own tags, a profile or XMP. */
    const pt_bytes *block = &metadata->exif;
    if (drops & PT_DROP_OPAQUE ||
        (drops & PT_DROP_XMP && pt_mentions(block->data, block->size, "<rdf:")) ||
        (drops & PT_DROP_PROFILE && pt_mentions(block->data, block->size, "acsp")))
        pt_bytes_clear(&metadata->exif);
    if (drops & PT_DROP_OPAQUE)
        pt_previews_remove(metadata);
    drop_from_xmp(&metadata->xmp, drops);
    drop_from_fields(metadata, drops);
    drop_from_segments(&metadata->jpeg_segments, drops);
    return drop_from_texts(metadata, drops, error) &&
           drop_from_gdal(&metadata->fields, drops, error);
}

bool pt_drops_cover_stack(unsigned drops, const pt_stack *stack) {
    /* ImageJ keeps an imported file's metadata in UTF-16. This is most of "latitude". */
    static const char wide_word[] = "a\0t\0i\0t\0u\0d\0e";
    const char *text = pt_stack_description(stack);
    size_t bytes;
    const void *block = pt_fields_get(&stack->fields, PT_TAG_IMAGEJ_DATA, PT_FIELD_BYTE, &bytes);
    return drops & PT_DROP_TEXT ||
           (drops & PT_DROP_GPS &&
            ((text && mentions_position(text, strlen(text))) ||
             (block && memmem(block, bytes, wide_word, sizeof wide_word - 1))));
}
