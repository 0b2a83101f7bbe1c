#include "io/metadata/metadata.h"

#include <pixtally/host.h>

#include <glib.h>
#include <iconv.h>
#include <string.h>

#include "io/metadata/geo.h"
#include "io/metadata/raw_profile.h"
#include "io/metadata/xmp.h"

/* PNG's keywords for TIFF's text fields. */
static const struct {
    const char *key;
    uint16_t tag;
} text_tags[] = {
    {"Title", TIFFTAG_DOCUMENTNAME},  {"Description", TIFFTAG_IMAGEDESCRIPTION},
    {"Author", TIFFTAG_ARTIST},       {"Software", TIFFTAG_SOFTWARE},
    {"Copyright", TIFFTAG_COPYRIGHT},
};

static void clear_descriptions(pt_metadata *metadata) {
    pt_bytes *parts[] = {&metadata->xmp, &metadata->texts, &metadata->exif,
                         &metadata->jpeg_segments};
    for (size_t i = 0; i < PT_COUNT(parts); i++)
        pt_bytes_clear(parts[i]);
    pt_fields_clear(&metadata->fields);
}

bool pt_metadata_strip(pt_metadata *metadata, pt_error **error) {
    pt_fields calibration = {0};
    bool done = pt_gdal_copy_calibration(&calibration, &metadata->fields, error);
    clear_descriptions(metadata);
    *metadata = (pt_metadata){.fields = calibration,
                              .profile = metadata->profile,
                              .profile_is_implied = metadata->profile_is_implied,
                              .png_color_chunks = metadata->png_color_chunks,
                              .band_photometric = metadata->band_photometric,
                              .band_extras = metadata->band_extras,
                              .palette = metadata->palette,
                              .min_is_white = metadata->min_is_white,
                              .axes_are_dimensions = metadata->axes_are_dimensions};
    return done;
}

void pt_metadata_clear(pt_metadata *metadata) {
    pt_bytes *parts[] = {&metadata->profile, &metadata->png_color_chunks, &metadata->band_extras,
                         &metadata->palette};
    for (size_t i = 0; i < PT_COUNT(parts); i++)
        pt_bytes_clear(parts[i]);
    clear_descriptions(metadata);
    *metadata = (pt_metadata){0};
}

double pt_metadata_density(const pt_metadata *metadata, double resolution, double unit) {
    return metadata->resolution_unit == RESUNIT_INCH         ? resolution * unit
           : metadata->resolution_unit == RESUNIT_CENTIMETER ? resolution * 2.54 * unit
                                                             : 0;
}

static bool has_camera_data(const pt_fields *fields) {
    return pt_fields_have_group(fields, PT_EXIF_GROUP) ||
           pt_fields_have_group(fields, PT_GPS_GROUP) || pt_fields_find(fields, TIFFTAG_MAKE) ||
           pt_fields_find(fields, TIFFTAG_MODEL);
}

void pt_metadata_describe(const pt_metadata *metadata, pt_page_info *info) {
    const pt_fields *fields = &metadata->fields;
    info->orientation = pt_max(metadata->orientation, PT_UPRIGHT);
    info->x_dpi = pt_metadata_density(metadata, metadata->x_resolution, 1);
    info->y_dpi = pt_metadata_density(metadata, metadata->y_resolution, 1);
    info->has_profile = metadata->profile.size;
    info->has_exif = metadata->from_exif || has_camera_data(fields);
    info->has_text = metadata->texts.size || metadata->xmp.size;
    for (size_t i = 0; i < PT_COUNT(text_tags); i++)
        info->has_text |= pt_fields_find(fields, text_tags[i].tag) != NULL;
    info->has_geo |= pt_geo_is_present(fields);
}

static double take_number(pt_fields *fields, unsigned tag) {
    double value = pt_fields_number(fields, tag);
    pt_fields_remove(fields, tag);
    return value;
}

static bool take_bytes(pt_fields *fields, unsigned tag, pt_bytes *to, pt_error **error) {
    const pt_field *field = pt_fields_find(fields, tag);
    bool done = !field || to->size || pt_field_type_size(field->type) != 1 ||
                pt_bytes_append(to, pt_fields_values(fields, field), field->count, error);
    pt_fields_remove(fields, tag);
    return done;
}

bool pt_metadata_take_directory(pt_metadata *metadata, pt_infile *source, pt_layout layout,
                                const pt_directory *directory, pt_error **error) {
    pt_fields *fields = &metadata->fields;
    if (!pt_directory_load(source, layout, directory, fields, error))
        return false;
    metadata->big_endian = layout.big_endian;
    double orientation = take_number(fields, TIFFTAG_ORIENTATION);
    double x = take_number(fields, TIFFTAG_XRESOLUTION);
    double y = take_number(fields, TIFFTAG_YRESOLUTION);
    double unit = take_number(fields, TIFFTAG_RESOLUTIONUNIT);
    metadata->orientation = orientation <= PT_LAST_ORIENTATION ? (uint32_t)orientation : 0;
    if (x > 0 && y > 0 && unit <= RESUNIT_CENTIMETER && metadata->resolution_unit <= RESUNIT_NONE) {
        metadata->x_resolution = x;
        metadata->y_resolution = y;
        metadata->resolution_unit = unit >= RESUNIT_NONE ? (unsigned)unit : RESUNIT_INCH;
    }
    return take_bytes(fields, TIFFTAG_ICCPROFILE, &metadata->profile, error) &&
           take_bytes(fields, TIFFTAG_XMLPACKET, &metadata->xmp, error);
}

bool pt_metadata_take_exif(pt_metadata *metadata, const uint8_t *block, size_t bytes,
                           pt_error **error) {
    if (metadata->from_exif)
        return true;
    pt_error *cause = NULL;
    pt_infile *source = pt_infile_wrap(block, bytes, &cause);
    pt_layout layout;
    pt_directory directory = {0};
    uint64_t first;
    metadata->from_exif =
        source && pt_layout_read(source, &layout, &first, &cause) &&
        pt_directory_read(source, layout, first, &directory, &cause) &&
        pt_metadata_take_directory(metadata, source, layout, &directory, &cause) &&
        pt_bytes_append(&metadata->exif, block, bytes, &cause);
    pt_free(directory.entries);
    pt_infile_close(&source);
    if (pt_error_status(cause) == PT_ERROR_DATA)
        pt_error_free(&cause);
    return pt_error_move(error, &cause);
}

bool pt_metadata_find_exif(pt_metadata *metadata, const uint8_t *data, size_t bytes,
                           pt_error **error) {
    for (size_t at = 0; at + 4 <= bytes; at++)
        if (memcmp(data + at, "II*\0", 4) == 0 || memcmp(data + at, "MM\0*", 4) == 0)
            return pt_metadata_take_exif(metadata, data + at, bytes - at, error);
    return true;
}

/* Gain maps, depth maps and the video of a motion photograph survive only a copy of the file. */
bool pt_metadata_take_xmp(pt_metadata *metadata, const uint8_t *packet, size_t bytes,
                          pt_error **error) {
    static const char *const announcements[] = {
        "GCamera:MicroVideo*", "GCamera:MotionPhoto*", "Container:*", "Device:*", "hdrgm:*", NULL};
    static const char google[] = "ns.google.com/photos/", gain_map[] = "/hdr-gain-map/";
    if (metadata->xmp.size || !bytes)
        return true;
    if (!pt_bytes_append(&metadata->xmp, packet, bytes, error))
        return false;
    if (memmem(packet, bytes, google, strlen(google)) ||
        memmem(packet, bytes, gain_map, strlen(gain_map)))
        pt_xmp_apply(&metadata->xmp, &(pt_xmp_edit){.remove = announcements});
    return true;
}

static bool append_latin1(pt_bytes *to, const char *text, size_t length, pt_error **error) {
    size_t room = 2 * length;
    char *from = (char *)text, *end = (char *)pt_bytes_extend(to, room, error);
    if (!end)
        return false;
    iconv_t converter = iconv_open("UTF-8", "ISO-8859-1");
    if ((intptr_t)converter == -1)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "this system cannot convert text from Latin-1");
    iconv(converter, &from, &length, &end, &room);
    iconv_close(converter);
    to->size -= room;
    return true;
}

static bool append_utf8(pt_bytes *to, const char *text, size_t length, pt_error **error) {
    length = strnlen(text, length);
    return (g_utf8_validate(text, (gssize)length, NULL) ? pt_bytes_append(to, text, length, error)
                                                        : append_latin1(to, text, length, error)) &&
           pt_bytes_append(to, "", 1, error);
}

bool pt_metadata_add_text(pt_metadata *metadata, const char *key, const char *value, size_t length,
                          pt_error **error) {
    return pt_bytes_append(&metadata->texts, key, strlen(key) + 1, error) &&
           append_utf8(&metadata->texts, value, length, error);
}

bool pt_metadata_next_text(const pt_metadata *metadata, const char **key, const char **value) {
    const char *texts = (const char *)metadata->texts.data;
    size_t at = *key ? (size_t)(*value - texts) + strlen(*value) + 1 : 0;
    if (at >= metadata->texts.size)
        return false;
    *key = texts + at;
    *value = *key + strlen(*key) + 1;
    return true;
}

bool pt_metadata_fields_to_texts(pt_metadata *metadata, pt_error **error) {
    for (size_t i = 0; !metadata->from_exif && i < PT_COUNT(text_tags); i++) {
        size_t length;
        const char *text =
            pt_fields_get(&metadata->fields, text_tags[i].tag, PT_FIELD_ASCII, &length);
        if (text && !pt_metadata_add_text(metadata, text_tags[i].key, text, length, error))
            return false;
        pt_fields_remove(&metadata->fields, text_tags[i].tag);
    }
    return true;
}

static bool add_line(pt_bytes *lines, const char *key, const char *value, pt_error **error) {
    bool plain = strcmp(key, "Comment") == 0 || strcmp(key, "Description") == 0;
    char *line = pt_print(error, "%s%s%s%s", lines->size ? "\n" : "", plain ? "" : key,
                          plain ? "" : ": ", value);
    bool done = line && pt_bytes_append(lines, line, strlen(line), error);
    pt_free(line);
    return done;
}

/* Texts without a field of their own become lines of the description. */
static bool texts_to_fields(pt_metadata *metadata, pt_error **error) {
    pt_fields *fields = &metadata->fields;
    pt_bytes lines = {0};
    const char *old = pt_fields_get(fields, TIFFTAG_IMAGEDESCRIPTION, PT_FIELD_ASCII, NULL);
    bool done = !old || add_line(&lines, "Description", old, error);
    for (const char *key = NULL, *value; done && pt_metadata_next_text(metadata, &key, &value);) {
        unsigned tag = 0;
        for (size_t i = 0; i < PT_COUNT(text_tags); i++)
            if (strcmp(key, text_tags[i].key) == 0)
                tag = text_tags[i].tag;
        if (g_strcmp0(pt_fields_get(fields, tag, PT_FIELD_ASCII, NULL), value) == 0)
            continue;
        done = tag && tag != TIFFTAG_IMAGEDESCRIPTION && !pt_fields_find(fields, tag)
                   ? pt_fields_set_text(fields, tag, value, error)
                   : add_line(&lines, key, value, error);
    }
    if (done && metadata->texts.size && lines.size)
        done = pt_fields_set_text(fields, TIFFTAG_IMAGEDESCRIPTION, (char *)lines.data, error);
    pt_bytes_clear(&lines);
    return done;
}

static bool geometry_to_fields(pt_metadata *metadata, pt_error **error) {
    pt_fields *fields = &metadata->fields;
    if (metadata->orientation && !pt_fields_set_number(fields, TIFFTAG_ORIENTATION, PT_FIELD_SHORT,
                                                       metadata->orientation, error))
        return false;
    return !metadata->resolution_unit ||
           (pt_fields_set_number(fields, TIFFTAG_XRESOLUTION, PT_FIELD_RATIONAL,
                                 metadata->x_resolution, error) &&
            pt_fields_set_number(fields, TIFFTAG_YRESOLUTION, PT_FIELD_RATIONAL,
                                 metadata->y_resolution, error) &&
            pt_fields_set_number(fields, TIFFTAG_RESOLUTIONUNIT, PT_FIELD_SHORT,
                                 metadata->resolution_unit, error));
}

bool pt_metadata_to_fields(pt_metadata *metadata, pt_error **error) {
    pt_fields *fields = &metadata->fields;
    const pt_bytes *profile = &metadata->profile, *xmp = &metadata->xmp;
    /* EXIF allows short ones, but libtiff warns of them. */
    for (uint32_t axis = 0; axis < 2; axis++) {
        uint32_t key = PT_KEY(PT_EXIF_GROUP, EXIFTAG_PIXELXDIMENSION + axis);
        if (pt_fields_get(fields, key, PT_FIELD_SHORT, NULL) &&
            !pt_fields_set_number(fields, key, PT_FIELD_LONG, pt_fields_number(fields, key), error))
            return false;
    }
    return geometry_to_fields(metadata, error) && texts_to_fields(metadata, error) &&
           (!profile->size || pt_fields_set(fields, TIFFTAG_ICCPROFILE, PT_FIELD_UNDEFINED,
                                            profile->size, profile->data, error)) &&
           (!xmp->size ||
            pt_fields_set(fields, TIFFTAG_XMLPACKET, PT_FIELD_BYTE, xmp->size, xmp->data, error));
}

static bool build_exif(pt_metadata *metadata, pt_error **error) {
    pt_layout layout = {.big_endian = metadata->big_endian};
    uint8_t header[PT_TIFF_HEADER_BYTES];
    pt_layout_write(header, layout, sizeof header / 2);
    metadata->exif.size = 0;
    return pt_bytes_append(&metadata->exif, header, sizeof header / 2, error) &&
           pt_directory_write(&metadata->fields, layout, 0, false, &metadata->exif, error);
}

static void remove_largest(pt_fields *fields) {
    const pt_field *largest = pt_fields_at(fields, 0);
    for (size_t i = 1; i < pt_fields_count(fields); i++)
        if (pt_fields_at(fields, i)->count >= largest->count)
            largest = pt_fields_at(fields, i);
    pt_fields_remove(fields, largest->key);
}

bool pt_metadata_to_exif(pt_metadata *metadata, size_t max_bytes, pt_error **error) {
    enum { ATTEMPTS = 16 };
    pt_fields *fields = &metadata->fields;
    if (metadata->exif.size && metadata->exif.size <= max_bytes)
        return true;
    for (size_t i = pt_fields_count(fields); i--;) {
        uint32_t key = pt_fields_at(fields, i)->key;
        bool windows_text = key >= PT_TAG_WINDOWS_TITLE && key <= PT_TAG_WINDOWS_SUBJECT;
        if (key > TIFFTAG_COPYRIGHT && key < PT_KEY(PT_EXIF_GROUP, 0) && !windows_text)
            pt_fields_remove(fields, key);
    }
    bool wanted = pt_fields_count(fields) || metadata->orientation > PT_UPRIGHT;
    if (wanted && !geometry_to_fields(metadata, error))
        return false;
    for (int attempt = 0; wanted && attempt < ATTEMPTS; attempt++) {
        if (!build_exif(metadata, error))
            return false;
        if (metadata->exif.size <= max_bytes)
            return true;
        if (attempt == ATTEMPTS - 2) {
            pt_fields_clear(fields);
            if (!geometry_to_fields(metadata, error))
                return false;
        } else {
            remove_largest(fields);
        }
    }
    pt_bytes_clear(&metadata->exif);
    return true;
}

bool pt_metadata_move_to_blocks(pt_metadata *metadata, pt_metadata *blocks, pt_error **error) {
    /* These are copies of other metadata, and no one's words. */
    pt_metadata_remove_texts(metadata, PT_RAW_PROFILE_KEY);
    pt_metadata_remove_texts(metadata, "exif:");
    if (metadata->texts.size)
        pt_metadata_outdate_exif(metadata);
    if (!texts_to_fields(metadata, error) ||
        !pt_metadata_to_exif(metadata, PT_MAX_METADATA_BYTES, error))
        return false;
    *blocks = (pt_metadata){.orientation = metadata->orientation,
                            .profile = metadata->profile,
                            .png_color_chunks = metadata->png_color_chunks,
                            .exif = metadata->exif,
                            .xmp = metadata->xmp};
    metadata->profile = metadata->png_color_chunks = metadata->exif = metadata->xmp = (pt_bytes){0};
    return true;
}
