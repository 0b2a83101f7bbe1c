/* Previews in known places are removed. Makers hide others in structures of their own, so any JPEG
 * that is found in the rest is overwritten with zeros. */
#include "io/metadata/previews.h"

#include <pixtally/host.h>

#include <glib.h>
#include <string.h>

#include "io/metadata/change.h"
#include "io/metadata/photoshop.h"
#include "io/metadata/raw_profile.h"
#include "io/metadata/segments.h"
#include "io/metadata/xmp.h"

enum { SIGNATURE_BYTES = 4, MARKER_BYTES = 2, SCAN_MARKER = 0xda, TABLE_MARKER = 0xdb };

/* Follows the segments of what may be a JPEG to its end. 0 if it is none. */
static size_t jpeg_size(const uint8_t *data, size_t bytes) {
    bool has_table = false;
    size_t at = MARKER_BYTES;
    while (at + SIGNATURE_BYTES <= bytes && data[at] == 0xff) {
        uint8_t marker = data[at + 1];
        has_table |= marker == TABLE_MARKER && data[at + 2] <= 1;
        if (marker == SCAN_MARKER) {
            const uint8_t *end = memmem(data + at, bytes - at, "\xff\xd9", MARKER_BYTES);
            return end ? (size_t)(end - data) + MARKER_BYTES : bytes;
        }
        at += MARKER_BYTES + pt_load(data + at + MARKER_BYTES, 2, true);
    }
    /* It may go on in another segment. */
    return at + SIGNATURE_BYTES > bytes && (has_table || data[0] == 0xff) ? bytes : 0;
}

/* The first byte is not compared, because some cameras overwrite it. */
size_t pt_find_jpeg(const uint8_t *data, size_t bytes) {
    for (size_t at = 0; at + SIGNATURE_BYTES <= bytes; at++) {
        if (data[at + 1] != PT_JPEG_SOI || data[at + 2] != 0xff)
            continue;
        uint8_t marker = data[at + 3];
        bool opens = marker == TABLE_MARKER || marker == 0xc0 || marker == 0xc4 ||
                     marker == PT_JPEG_COM || (marker >= PT_JPEG_APP0 && marker <= PT_JPEG_APP15);
        if (opens && jpeg_size(data + at, bytes - at))
            return at;
    }
    return bytes;
}

static void erase_jpegs(uint8_t *data, size_t bytes) {
    for (size_t at = 0, size; (at += pt_find_jpeg(data + at, bytes - at)) < bytes; at += size) {
        size = jpeg_size(data + at, bytes - at);
        memset(data + at, 0, size);
    }
}

/* Returns the new size. The last three are copies of EXIF and XMP, with previews of their own. */
static size_t remove_from_resources(uint8_t *resources, size_t bytes) {
    static const uint16_t previews[] = {0x409, 0x40c, 0x422, 0x423, 0x424};
    pt_resource resource = {0};
    size_t kept = 0, read = 0;
    while (pt_resources_next(resources, bytes, &resource)) {
        size_t end = resource.end;
        for (size_t i = 0; i < PT_COUNT(previews); i++)
            end = resource.id == previews[i] ? resource.start : end;
        memmove(resources + kept, resources + read, end - read);
        kept += end - read;
        read = resource.end;
    }
    memmove(resources + kept, resources + read, bytes - read);
    kept += bytes - read;
    erase_jpegs(resources, kept);
    return kept;
}

static void remove_from_xmp(pt_bytes *xmp, bool extension_gone) {
    const char *const properties[] = {"xmp:Thumbnails",
                                      "xmp:PageInfo",
                                      "xmpGImg:image",
                                      "GImage:*",
                                      "GDepth:*",
                                      extension_gone ? "xmpNote:HasExtendedXMP" : NULL,
                                      NULL};
    pt_xmp_apply(xmp, &(pt_xmp_edit){.remove = properties, .remove_pictures = true});
}

static void erase_range(pt_bytes *block, uint64_t offset, uint64_t bytes) {
    if (offset < PT_TIFF_HEADER_BYTES / 2 || offset >= block->size)
        return;
    memset(block->data + offset, 0, pt_min(bytes, block->size - offset));
    if (pt_plus(offset, bytes) >= block->size)
        block->size = offset;
}

/* EXIF's thumbnail is described by a second directory. False if the block must be rebuilt. */
static bool unlink_thumbnail(pt_bytes *block) {
    enum { COUNT_BYTES = 2, ENTRY_BYTES = 12, LINK_BYTES = 4 };
    pt_infile *source = pt_infile_wrap(block->data, block->size, NULL);
    pt_directory first = {0}, second = {0};
    pt_layout layout;
    uint64_t offset;
    bool done = source && pt_layout_read(source, &layout, &offset, NULL) && !layout.wide &&
                pt_directory_read(source, layout, offset, &first, NULL) &&
                !pt_directory_find(&first, TIFFTAG_JPEGIFOFFSET).tag &&
                !pt_directory_find(&first, TIFFTAG_SUBIFD).tag;
    if (done && first.next) {
        done = pt_directory_read(source, layout, first.next, &second, NULL) && !second.next;
        pt_entry start = pt_directory_find(&second, TIFFTAG_JPEGIFOFFSET);
        pt_entry size = pt_directory_find(&second, TIFFTAG_JPEGIFBYTECOUNT);
        if (!start.tag) {
            start = pt_directory_find(&second, TIFFTAG_STRIPOFFSETS);
            size = pt_directory_find(&second, TIFFTAG_STRIPBYTECOUNTS);
        }
        uint64_t link = offset + COUNT_BYTES + first.count * ENTRY_BYTES;
        done = done && start.count <= 1 && (!start.tag || size.number) &&
               (!start.tag || start.number >= link + LINK_BYTES);
        if (done) {
            erase_range(block, link, LINK_BYTES);
            erase_range(block, start.number, size.number);
        }
    }
    pt_free(first.entries);
    pt_free(second.entries);
    pt_infile_close(&source);
    return done;
}

static void remove_from_fields(pt_fields *fields) {
    for (size_t i = 0; i < pt_fields_count(fields); i++) {
        pt_field *field = pt_fields_at(fields, i);
        uint8_t *values = pt_fields_values(fields, field);
        if (field->key == TIFFTAG_PHOTOSHOP && pt_field_type_size(field->type) == 1)
            field->count = remove_from_resources(values, field->count);
        else if (field->type == PT_FIELD_UNDEFINED || field->type == PT_FIELD_BYTE ||
                 field->key == TIFFTAG_RICHTIFFIPTC)
            erase_jpegs(values, field->count * pt_field_type_size(field->type));
    }
    const pt_field *resources = pt_fields_find(fields, TIFFTAG_PHOTOSHOP);
    if (resources && !resources->count)
        pt_fields_remove(fields, TIFFTAG_PHOTOSHOP);
}

/* A preview may be spread over several segments, so all of its kind go. Returns whether extended
 * XMP was among them. */
static bool remove_from_segments(pt_bytes *segments) {
    bool extension_gone = false, has_preview[UINT8_MAX + 1] = {false};
    for (pt_segment segment = {0}; pt_segments_next(segments, &segment);) {
        if (pt_segment_has_label(&segment, PT_JPEG_APP13, PT_PHOTOSHOP_LABEL))
            pt_segments_shorten(segments, &segment,
                                remove_from_resources(segment.data, segment.size));
        else if (pt_segment_has_label(&segment, PT_JPEG_APP1, PT_EXTENDED_XMP_LABEL))
            extension_gone |= pt_xmp_has_picture(segment.data, segment.size);
        else
            has_preview[segment.marker] |= pt_find_jpeg(segment.data, segment.size) < segment.size;
    }
    extension_gone |= has_preview[PT_JPEG_APP1];
    if (extension_gone)
        pt_segments_remove(segments, PT_JPEG_APP1, PT_EXTENDED_XMP_LABEL,
                           sizeof PT_EXTENDED_XMP_LABEL);
    for (int marker = PT_JPEG_APP0; marker <= PT_JPEG_APP15; marker++)
        if (has_preview[marker])
            pt_segments_remove(segments, marker, "", 0);
    return extension_gone;
}

/* Adds a raw profile to the metadata's texts, without its previews. */
static void add_raw_profile(pt_metadata *metadata, const char *key, const char *value) {
    const char *type = key + strlen(PT_RAW_PROFILE_KEY);
    pt_bytes profile = {0}, text = {0};
    if (pt_raw_profile_decode(value, strlen(value), &profile, NULL) && profile.size) {
        if (g_ascii_strcasecmp(type, "xmp") == 0)
            remove_from_xmp(&profile, false);
        else if (profile.data[0] == '8' || profile.data[0] == 'P')
            profile.size = remove_from_resources(profile.data, profile.size);
        else
            erase_jpegs(profile.data, profile.size);
        if (profile.size && pt_raw_profile_encode(type, &profile, &text, NULL))
            pt_metadata_add_text(metadata, key, (const char *)text.data, text.size, NULL);
    }
    pt_bytes_clear(&profile);
    pt_bytes_clear(&text);
}

static void remove_from_texts(pt_metadata *metadata) {
    pt_metadata old = {.texts = metadata->texts};
    metadata->texts = (pt_bytes){0};
    for (const char *key = NULL, *value; pt_metadata_next_text(&old, &key, &value);) {
        if (g_ascii_strncasecmp(key, PT_RAW_PROFILE_KEY, strlen(PT_RAW_PROFILE_KEY)) == 0)
            add_raw_profile(metadata, key, value);
        else if (!g_str_has_prefix(key, "exif:thumbnail:") &&
                 !pt_is_base64_picture(value, strlen(value)))
            pt_metadata_add_text(metadata, key, value, strlen(value), NULL);
    }
    pt_bytes_clear(&old.texts);
}

void pt_previews_remove(pt_metadata *metadata) {
    if (metadata->exif.size && !unlink_thumbnail(&metadata->exif))
        pt_metadata_outdate_exif(metadata);
    if (metadata->exif.size)
        erase_jpegs(metadata->exif.data, metadata->exif.size);
    remove_from_fields(&metadata->fields);
    remove_from_xmp(&metadata->xmp, remove_from_segments(&metadata->jpeg_segments));
    remove_from_texts(metadata);
}
