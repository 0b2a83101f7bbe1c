#include "io/metadata/directory.h"

#include <pixtally/host.h>

#include <string.h>

enum { MAX_ENTRIES = 4096, CLASSIC_VERSION = 42, WIDE_VERSION = 43, FIRST_PRIVATE_TAG = 32768 };

/* The field that points to each group. */
static const uint32_t pointers[] = {
    [PT_EXIF_GROUP] = TIFFTAG_EXIFIFD,
    [PT_GPS_GROUP] = TIFFTAG_GPSIFD,
    [PT_INTEROP_GROUP] = PT_KEY(PT_EXIF_GROUP, TIFFTAG_INTEROPERABILITYIFD),
};

static size_t word_bytes(pt_layout layout) {
    return layout.wide ? 8 : 4;
}

static size_t count_bytes(pt_layout layout) {
    return layout.wide ? 8 : 2;
}

static size_t entry_bytes(pt_layout layout) {
    return 4 + 2 * word_bytes(layout);
}

bool pt_metadata_check_size(uint64_t bytes, pt_error **error) {
    return bytes <= PT_MAX_METADATA_BYTES ||
           pt_fail(error, PT_ERROR_LIMIT, "the metadata is past the limit of %zu MiB",
                   PT_MAX_METADATA_BYTES / PT_MIB);
}

bool pt_layout_read(pt_infile *source, pt_layout *layout, uint64_t *first, pt_error **error) {
    uint8_t header[PT_TIFF_HEADER_BYTES];
    if (!pt_infile_read(source, 0, header, 8, error))
        return false;
    uint64_t version = pt_load(header + 2, 2, header[0] == 'M');
    *layout = (pt_layout){header[0] == 'M', version == WIDE_VERSION};
    if (header[0] != header[1] || (header[0] != 'I' && header[0] != 'M') ||
        (version != CLASSIC_VERSION && !layout->wide))
        return pt_fail(error, PT_ERROR_DATA, "the TIFF header is corrupt");
    if (layout->wide && !pt_infile_read(source, 8, header + 8, 8, error))
        return false;
    *first = pt_load(header + word_bytes(*layout), word_bytes(*layout), layout->big_endian);
    return true;
}

void pt_layout_write(uint8_t header[PT_TIFF_HEADER_BYTES], pt_layout layout, uint64_t first) {
    memset(header, 0, PT_TIFF_HEADER_BYTES);
    header[0] = header[1] = layout.big_endian ? 'M' : 'I';
    pt_put(header + 2, 2, layout.big_endian, layout.wide ? WIDE_VERSION : CLASSIC_VERSION);
    pt_put(header + 4, 2, layout.big_endian, word_bytes(layout));
    pt_put(header + word_bytes(layout), word_bytes(layout), layout.big_endian, first);
}

static pt_entry parse_entry(const uint8_t *bytes, uint64_t offset, pt_layout layout) {
    bool big = layout.big_endian;
    size_t word = word_bytes(layout);
    const uint8_t *value = bytes + 4 + word;
    pt_entry entry = {.tag = pt_load(bytes, 2, big),
                      .type = pt_load(bytes + 2, 2, big),
                      .count = pt_load(bytes + 4, word, big)};
    size_t size = pt_field_type_size(entry.type);
    bool inside = pt_times(entry.count, size) <= word;
    entry.offset = inside ? offset + 4 + word : pt_load(value, word, big);
    entry.number = inside && entry.count == 1 ? pt_load(value, size, big) : 0;
    return entry;
}

bool pt_directory_read(pt_infile *source, pt_layout layout, uint64_t offset,
                       pt_directory *directory, pt_error **error) {
    *directory = (pt_directory){0};
    uint8_t head[8];
    if (!pt_infile_read(source, offset, head, count_bytes(layout), error))
        return false;
    uint64_t count = pt_load(head, count_bytes(layout), layout.big_endian);
    if (count > MAX_ENTRIES)
        return pt_fail(error, PT_ERROR_DATA, "a TIFF directory is corrupt");
    size_t step = entry_bytes(layout), size = count * step, got = 0;
    offset += count_bytes(layout);
    /* Most directories are small, and a stack has very many. */
    uint8_t small[PT_KIB / 2] = {0};
    uint8_t *bytes = size + word_bytes(layout) <= sizeof small
                         ? small
                         : pt_alloc_zeroed(size + word_bytes(layout), 1, error);
    /* Some writers end the file without the last pointer. */
    if (bytes &&
        pt_infile_read_some(source, offset, bytes, size + word_bytes(layout), &got, error) &&
        (got >= size || pt_fail_truncated(error)))
        directory->entries = pt_alloc(count, sizeof(pt_entry), error);
    if (directory->entries) {
        directory->count = count;
        directory->next = pt_load(bytes + size, word_bytes(layout), layout.big_endian);
        for (size_t i = 0; i < count; i++)
            directory->entries[i] = parse_entry(bytes + i * step, offset + i * step, layout);
    }
    if (bytes != small)
        pt_free(bytes);
    return directory->entries != NULL;
}

pt_entry pt_directory_find(const pt_directory *directory, unsigned tag) {
    for (size_t i = 0; i < directory->count; i++)
        if (directory->entries[i].tag == tag)
            return directory->entries[i];
    return (pt_entry){0};
}

static bool is_in_ranges(uint32_t key, const uint16_t (*ranges)[2], size_t count) {
    for (size_t i = 0; i < count; i++)
        if (key >= ranges[i][0] && key <= ranges[i][1])
            return true;
    return false;
}

/* An unknown tag of the main group may hold offsets or depend on the pixels, so it stays behind. */
static bool is_descriptive(uint32_t key) {
    static const uint16_t ranges[][2] = {
        {TIFFTAG_DOCUMENTNAME, TIFFTAG_MODEL},
        {TIFFTAG_ORIENTATION, TIFFTAG_ORIENTATION},
        {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION},
        {TIFFTAG_PAGENAME, TIFFTAG_YPOSITION},
        {TIFFTAG_RESOLUTIONUNIT, TIFFTAG_PAGENUMBER},
        {TIFFTAG_SOFTWARE, TIFFTAG_DATETIME},
        {TIFFTAG_ARTIST, TIFFTAG_HOSTCOMPUTER},
        {TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES},
        {TIFFTAG_XMLPACKET, TIFFTAG_XMLPACKET},
        {PT_TAG_RATING, PT_TAG_RATING},
        {TIFFTAG_COPYRIGHT, TIFFTAG_COPYRIGHT},
        {PT_TAG_PIXEL_SCALE, PT_TAG_PIXEL_SCALE},
        {TIFFTAG_RICHTIFFIPTC, TIFFTAG_RICHTIFFIPTC},
        {PT_TAG_TIEPOINTS, PT_TAG_TIEPOINTS},
        {PT_TAG_TRANSFORMATION, PT_TAG_TRANSFORMATION},
        {TIFFTAG_PHOTOSHOP, TIFFTAG_PHOTOSHOP},
        {TIFFTAG_ICCPROFILE, TIFFTAG_ICCPROFILE},
        {PT_TAG_GEO_KEYS, PT_TAG_GEO_TEXT},
        {PT_TAG_WINDOWS_TITLE, PT_TAG_WINDOWS_SUBJECT},
        {PT_TAG_GDAL_METADATA, PT_TAG_GDAL_NODATA},
        {PT_TAG_IMAGEJ_COUNTS, PT_TAG_IMAGEJ_DATA},
        {PT_TAG_CAMERA_MODEL_RPC, PT_TAG_CAMERA_MODEL_RPC},
    };
    return is_in_ranges(key, ranges, PT_COUNT(ranges)) || key >= PT_KEY(PT_EXIF_GROUP, 0);
}

bool pt_tag_is_kept(unsigned tag) {
    static const uint16_t storage[][2] = {
        {TIFFTAG_SUBFILETYPE, TIFFTAG_FILLORDER},
        {TIFFTAG_STRIPOFFSETS, TIFFTAG_PLANARCONFIG},
        {TIFFTAG_FREEOFFSETS, TIFFTAG_FREEBYTECOUNTS},
        {TIFFTAG_GROUP3OPTIONS, TIFFTAG_GROUP4OPTIONS},
        {TIFFTAG_PREDICTOR, TIFFTAG_PREDICTOR},
        {TIFFTAG_COLORMAP, TIFFTAG_COLORMAP},
        {TIFFTAG_TILEWIDTH, TIFFTAG_CONSECUTIVEBADFAXLINES},
        {TIFFTAG_SUBIFD, TIFFTAG_SUBIFD},
        {TIFFTAG_INKSET, TIFFTAG_INKSET},
        {TIFFTAG_NUMBEROFINKS, TIFFTAG_NUMBEROFINKS},
        {TIFFTAG_EXTRASAMPLES, TIFFTAG_SMAXSAMPLEVALUE},
        {TIFFTAG_JPEGTABLES, TIFFTAG_JPEGTABLES},
        {TIFFTAG_JPEGPROC, TIFFTAG_REFERENCEBLACKWHITE},
        {TIFFTAG_MATTEING, TIFFTAG_TILEDEPTH},
        {TIFFTAG_EXIFIFD, TIFFTAG_EXIFIFD},
        {TIFFTAG_GPSIFD, TIFFTAG_GPSIFD},
        {TIFFTAG_LERC_PARAMETERS, TIFFTAG_LERC_PARAMETERS},
    };
    return is_descriptive(tag) || is_in_ranges(tag, storage, PT_COUNT(storage));
}

static bool is_coding(uint32_t key) {
    static const uint16_t ranges[][2] = {
        {TIFFTAG_BITSPERSAMPLE, TIFFTAG_PHOTOMETRIC},
        {TIFFTAG_FILLORDER, TIFFTAG_FILLORDER},
        {TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_SAMPLESPERPIXEL},
        {TIFFTAG_PLANARCONFIG, TIFFTAG_PLANARCONFIG},
        {TIFFTAG_GROUP3OPTIONS, TIFFTAG_GROUP4OPTIONS},
        {TIFFTAG_PREDICTOR, TIFFTAG_PREDICTOR},
        {TIFFTAG_COLORMAP, TIFFTAG_COLORMAP},
        {TIFFTAG_INKSET, TIFFTAG_INKSET},
        {TIFFTAG_EXTRASAMPLES, TIFFTAG_SAMPLEFORMAT},
        {TIFFTAG_JPEGTABLES, TIFFTAG_JPEGTABLES},
        {TIFFTAG_YCBCRCOEFFICIENTS, TIFFTAG_REFERENCEBLACKWHITE},
        {TIFFTAG_LERC_PARAMETERS, TIFFTAG_LERC_PARAMETERS},
    };
    return is_in_ranges(key, ranges, PT_COUNT(ranges));
}

bool pt_directory_check_whole(pt_infile *source, const pt_directory *directory, pt_error **error) {
    uint64_t size;
    if (!pt_infile_size(source, &size, error))
        return false;
    for (size_t i = 0; i < directory->count; i++) {
        const pt_entry *entry = &directory->entries[i];
        uint64_t bytes = pt_times(entry->count, pt_field_type_size(entry->type));
        if ((entry->tag < FIRST_PRIVATE_TAG || is_descriptive(entry->tag)) &&
            pt_plus(entry->offset, bytes) > size)
            return pt_fail_truncated(error);
    }
    return true;
}

typedef struct loader {
    pt_infile *source;
    uint64_t size;
    pt_layout layout;
    pt_fields *fields;
    bool (*wants)(uint32_t key);
} loader;

static bool load_field(const loader *from, uint32_t key, const pt_entry *entry, pt_error **error) {
    uint64_t bytes = pt_times(entry->count, pt_field_type_size(entry->type));
    if (!bytes || entry->type > PT_FIELD_DOUBLE || pt_plus(entry->offset, bytes) > from->size ||
        !from->wants(key))
        return true;
    if (!pt_metadata_check_size(from->fields->values.size + bytes, error))
        return false;
    /* These are runs of bytes, though Photoshop calls them words. */
    bool opaque = (key == TIFFTAG_RICHTIFFIPTC || key == TIFFTAG_PHOTOSHOP) && bytes > entry->count;
    void *values = pt_fields_set(from->fields, key, opaque ? PT_FIELD_UNDEFINED : entry->type,
                                 opaque ? bytes : entry->count, NULL, error);
    if (!values || !pt_infile_read(from->source, entry->offset, values, bytes, error))
        return false;
    if (from->layout.big_endian != PT_HOST_IS_BIG && !opaque)
        pt_field_swap(values, entry->type, entry->count);
    return true;
}

static bool load_group(const loader *from, pt_group group, const pt_directory *directory,
                       uint64_t offsets[], pt_error **error) {
    for (size_t i = 0; i < directory->count; i++) {
        const pt_entry *entry = &directory->entries[i];
        uint32_t key = PT_KEY(group, entry->tag);
        size_t child = PT_COUNT(pointers) - 1;
        while (child && pointers[child] != key)
            child--;
        if (child)
            offsets[child] = entry->number;
        else if (!load_field(from, key, entry, error))
            return false;
    }
    return true;
}

bool pt_directory_load(pt_infile *source, pt_layout layout, const pt_directory *directory,
                       pt_fields *fields, pt_error **error) {
    loader from = {.source = source, .layout = layout, .fields = fields, .wants = is_descriptive};
    uint64_t offsets[PT_COUNT(pointers)] = {0};
    bool done = pt_infile_size(source, &from.size, error) &&
                load_group(&from, PT_MAIN_GROUP, directory, offsets, error);
    for (pt_group group = PT_EXIF_GROUP; done && group < PT_COUNT(pointers); group++) {
        pt_directory child = {0};
        pt_error *cause = NULL;
        if (offsets[group] && pt_directory_read(source, layout, offsets[group], &child, &cause))
            load_group(&from, group, &child, offsets, &cause);
        if (pt_error_status(cause) == PT_ERROR_DATA)
            pt_error_free(&cause);
        done = pt_error_move(error, &cause);
        pt_free(child.entries);
    }
    return done;
}

bool pt_directory_load_coding(pt_infile *source, pt_layout layout, const pt_directory *directory,
                              pt_fields *fields, pt_error **error) {
    loader from = {.source = source, .layout = layout, .fields = fields, .wants = is_coding};
    uint64_t offsets[PT_COUNT(pointers)] = {0};
    return pt_infile_size(source, &from.size, error) &&
           load_group(&from, PT_MAIN_GROUP, directory, offsets, error);
}

static size_t value_bytes(const pt_field *field) {
    return field->count * pt_field_type_size(field->type);
}

static size_t bytes_outside(const pt_field *field, pt_layout layout) {
    return value_bytes(field) > word_bytes(layout) ? pt_round_up(value_bytes(field), 2) : 0;
}

typedef struct group_span {
    size_t first, count; /* of the fields */
    uint64_t offset, bytes;
} group_span;

static size_t table_bytes(const group_span *span, pt_layout layout) {
    return count_bytes(layout) + span->count * entry_bytes(layout) + word_bytes(layout);
}

static void write_group(const pt_fields *fields, pt_layout layout, const group_span *span,
                        uint64_t next, uint8_t *to) {
    bool big = layout.big_endian;
    size_t word = word_bytes(layout), outside = table_bytes(span, layout);
    memset(to, 0, span->bytes);
    pt_put(to, count_bytes(layout), big, span->count);
    pt_put(to + outside - word, word, big, next);
    for (size_t i = 0; i < span->count; i++) {
        const pt_field *field = pt_fields_at(fields, span->first + i);
        uint8_t *entry = to + count_bytes(layout) + i * entry_bytes(layout);
        uint8_t *values = entry + 4 + word;
        pt_put(entry, 2, big, field->key);
        pt_put(entry + 2, 2, big, field->type);
        pt_put(entry + 4, word, big, field->count);
        if (bytes_outside(field, layout)) {
            pt_put(values, word, big, span->offset + outside);
            values = to + outside;
            outside += bytes_outside(field, layout);
        }
        memcpy(values, pt_fields_values(fields, field), value_bytes(field));
        if (big != PT_HOST_IS_BIG)
            pt_field_swap(values, field->type, field->count);
    }
}

void pt_directory_link(uint8_t *directory, pt_layout layout, uint64_t next) {
    size_t count = pt_load(directory, count_bytes(layout), layout.big_endian);
    pt_put(directory + count_bytes(layout) + count * entry_bytes(layout), word_bytes(layout),
           layout.big_endian, next);
}

static bool point_to_groups(pt_fields *fields, pt_layout layout, const group_span spans[],
                            pt_error **error) {
    for (pt_group group = PT_INTEROP_GROUP; group > PT_MAIN_GROUP; group--) {
        pt_fields_remove(fields, pointers[group]);
        if (pt_fields_have_group(fields, group) &&
            !pt_fields_set_number(fields, pointers[group],
                                  layout.wide ? PT_FIELD_LONG8 : PT_FIELD_LONG,
                                  (double)spans[group].offset, error))
            return false;
    }
    return true;
}

bool pt_directory_write(pt_fields *fields, pt_layout layout, uint64_t base, bool chained,
                        pt_bytes *to, pt_error **error) {
    group_span spans[PT_COUNT(pointers)] = {0};
    /* The pointers take room before their values are known. */
    if (!point_to_groups(fields, layout, spans, error))
        return false;
    for (size_t i = pt_fields_count(fields); i--;) {
        const pt_field *field = pt_fields_at(fields, i);
        group_span *span = &spans[field->key >> 16];
        span->first = i;
        span->count++;
        span->bytes += bytes_outside(field, layout);
    }
    uint64_t end = base + to->size;
    for (size_t group = 0; group < PT_COUNT(spans); group++) {
        spans[group].offset = end;
        if (spans[group].count || group == PT_MAIN_GROUP)
            spans[group].bytes += table_bytes(&spans[group], layout);
        end += spans[group].bytes;
    }
    if (!point_to_groups(fields, layout, spans, error) ||
        !pt_bytes_extend(to, end - spans[0].offset, error))
        return false;
    for (size_t group = 0; group < PT_COUNT(spans); group++)
        if (spans[group].bytes)
            write_group(fields, layout, &spans[group], chained && !group ? end : 0,
                        to->data + (spans[group].offset - base));
    return true;
}
