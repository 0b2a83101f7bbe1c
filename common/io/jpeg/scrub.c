/* Only the first picture changes its size. All that follows it keeps its size and its distance from
 * the file's end, so the lengths in XMP and in Samsung's directory stay true. */
#include "io/jpeg/scrub.h"

#include <glib.h>

#include "io/isobmff/video.h"
#include "io/jpeg/jpeg.h"
#include "io/jpeg/structure.h"
#include "io/metadata/previews.h"
#include "io/metadata/scrub.h"

enum { MARKER_BYTES = 2, HEAD_BYTES = 4, APPLE_CURVE = PT_JPEG_APP0 + 10 };

static const char xmp_label[] = "http://ns.adobe.com/xap/1.0/", index_label[] = "MPF";

/* One picture, as it is taken apart. */
typedef struct picture {
    pt_metadata metadata;
    pt_bytes head, rest; /* what stays, before and after the place of the metadata */
    size_t size;         /* in the source */
    /* Of the Multi-Picture Format's index, in the source and in `rest`. 0 if it has none. */
    size_t old_index_at, index_at, index_bytes;
} picture;

bool pt_jpeg_needs_scrub(const pt_contents *contents, const pt_page *page) {
    pt_jpeg_trailer trailer;
    bool has_maker_note = pt_fields_find(&page->metadata.fields, PT_EXIF_KEY(EXIFTAG_MAKERNOTE));
    return page->was_cmyk ||
           (pt_jpeg_find_trailer(contents->source, has_maker_note, &trailer, NULL) &&
            trailer.holds);
}

/* These say how to show the picture, and nothing about its owner. */
static bool describes_pixels(const pt_segment *segment) {
    return pt_segment_has_label(segment, PT_JPEG_APP2, "ICC_PROFILE") ||
           pt_segment_has_label(segment, PT_JPEG_APP2, index_label) ||
           pt_segment_has_label(segment, PT_JPEG_APP2, "urn:iso:std:iso:ts:21496:-1") ||
           pt_segment_has_label(segment, APPLE_CURVE, "AROT") ||
           (segment->marker == PT_JPEG_APP14 &&
            pt_span_starts_with((pt_span){segment->data, segment->size}, "Adobe"));
}

/* JFIF's thumbnail follows its 14 bytes, where Apple has four more. */
static bool take_jfif(picture *self, pt_span whole, pt_error **error) {
    enum { PLAIN_BYTES = HEAD_BYTES + 14, MOST_BYTES = PLAIN_BYTES + 4 };
    if (whole.size <= MOST_BYTES)
        return pt_bytes_append(&self->head, whole.data, whole.size, error);
    uint8_t plain[PLAIN_BYTES] = {0};
    memcpy(plain, whole.data, PLAIN_BYTES - 2);
    pt_put(plain + MARKER_BYTES, 2, true, PLAIN_BYTES - MARKER_BYTES);
    return pt_bytes_append(&self->head, plain, sizeof plain, error);
}

static bool take_part(picture *self, pt_jpeg_intake *intake, pt_span file, pt_jpeg_part part,
                      pt_error **error) {
    if (part.end > file.size)
        return pt_fail_truncated(error);
    pt_span whole = {file.data + part.start, part.end - part.start}, payload = whole;
    pt_span_take(&payload, HEAD_BYTES);
    pt_segment segment = {part.marker, (uint8_t *)payload.data, payload.size};
    if (part.marker == PT_JPEG_SOI)
        return pt_bytes_append(&self->head, whole.data, whole.size, error);
    if (pt_segment_has_label(&segment, PT_JPEG_APP0, "JFIF"))
        return take_jfif(self, whole, error);
    if (pt_segment_has_label(&segment, PT_JPEG_APP1, xmp_label)) {
        pt_span_take(&payload, sizeof xmp_label);
        return self->metadata.xmp.size || !payload.size ||
               pt_bytes_append(&self->metadata.xmp, payload.data, payload.size, error);
    }
    if (part.marker >= PT_JPEG_APP0 && !describes_pixels(&segment))
        return pt_jpeg_take_segment(intake, &segment, error);
    if (pt_segment_has_label(&segment, PT_JPEG_APP2, index_label) &&
        segment.size > sizeof index_label) {
        self->old_index_at = part.start + HEAD_BYTES + sizeof index_label;
        self->index_at = self->rest.size + HEAD_BYTES + sizeof index_label;
        self->index_bytes = segment.size - sizeof index_label;
    }
    return pt_bytes_append(&self->rest, whole.data, whole.size, error);
}

static bool take_picture(picture *self, pt_span file, pt_error **error) {
    pt_jpeg_intake intake = {.metadata = &self->metadata};
    pt_infile *source = pt_infile_wrap(file.data, file.size, error);
    pt_jpeg_part part = {0};
    bool done = source != NULL;
    while (done && part.marker != PT_JPEG_EOI)
        done =
            pt_jpeg_next_part(source, &part, error) && take_part(self, &intake, file, part, error);
    self->size = part.end;
    pt_infile_close(&source);
    return pt_jpeg_intake_finish(&intake, error) && done;
}

/* The picture's own start stands in place of the one that is written with the segments. */
static bool write_picture(picture *self, unsigned drops, pt_bytes *to, pt_error **error) {
    enum { EXIF_LABEL_BYTES = 6 };
    pt_bytes segments = {0};
    bool done =
        pt_metadata_scrub(&self->metadata, drops, PT_JPEG_MAX_SEGMENT - EXIF_LABEL_BYTES, error) &&
        pt_jpeg_write_segments(&segments, &self->metadata,
                               (pt_jpeg_layout){.unknown_segments = true}, error);
    pt_span own = pt_span_of(&segments);
    pt_span_take(&own, HEAD_BYTES);
    pt_span_take(&own, pt_span_number(&own, 2) - 2);
    done = done && pt_bytes_append(to, self->head.data, self->head.size, error) &&
           (!own.size || pt_bytes_append(to, own.data, own.size, error)) &&
           pt_bytes_append(to, self->rest.data, self->rest.size, error);
    pt_bytes_clear(&segments);
    return done;
}

static void clear_picture(picture *self) {
    pt_metadata_clear(&self->metadata);
    pt_bytes_clear(&self->head);
    pt_bytes_clear(&self->rest);
}

/* The index has the first picture's size, and the others' distances from the index itself. */
static bool mend_index(const picture *self, unsigned drops, pt_bytes *to, pt_error **error) {
    enum { LIST_TAG = 0xb002, ENTRY_BYTES = 16, SIZE_AT = 4, OFFSET_AT = 8, PREVIEW_CLASS = 1 };
    size_t tail = self->rest.size - self->index_at;
    uint8_t *index = to->data + to->size - tail;
    pt_infile *source = pt_infile_wrap(index, self->index_bytes, error);
    pt_layout layout;
    pt_directory directory = {0};
    uint64_t first;
    bool done = source && pt_layout_read(source, &layout, &first, NULL) &&
                pt_directory_read(source, layout, first, &directory, NULL);
    pt_entry list = pt_directory_find(&directory, LIST_TAG);
    pt_free(directory.entries);
    pt_infile_close(&source);
    if (!done || pt_plus(list.offset, list.count) > self->index_bytes)
        return pt_fail_scrub("its damaged list of pictures", error);
    for (uint64_t at = 0; at + ENTRY_BYTES <= list.count; at += ENTRY_BYTES) {
        uint8_t *entry = index + list.offset + at;
        uint64_t offset = pt_load(entry + OFFSET_AT, 4, layout.big_endian);
        bool is_preview = (pt_load(entry, 4, layout.big_endian) >> 16 & 0xff) == PREVIEW_CLASS;
        if (offset && is_preview && drops & PT_DROP_OPAQUE)
            return pt_fail_scrub("a preview that is listed among its other pictures", error);
        if (offset)
            pt_put(entry + OFFSET_AT, 4, layout.big_endian,
                   offset + tail - (self->size - self->old_index_at));
        else
            pt_put(entry + SIZE_AT, 4, layout.big_endian, to->size);
    }
    return true;
}

/* Zeros after its end make up for what is dropped. */
static bool scrub_attached(pt_span from, unsigned drops, uint8_t *to, size_t *size,
                           pt_error **error) {
    picture attached = {0};
    pt_bytes result = {0};
    bool done = take_picture(&attached, from, error) &&
                write_picture(&attached, drops, &result, error) &&
                (result.size <= attached.size || pt_fail_scrub("its further pictures", error));
    if (done)
        memcpy(memset(to, 0, attached.size), result.data, result.size);
    *size = attached.size;
    pt_bytes_clear(&result);
    clear_picture(&attached);
    return done;
}

/* Samsung's phones end a file with named blocks and a directory of them. All names are copied, but
 * only harmless blocks: others have the country, or the path of an original. */
static void copy_samsung_blocks(pt_span trailer, uint8_t *to) {
    enum { FOOT_BYTES = 8, ENTRY_BYTES = 12, BLOCK_HEAD_BYTES = 8 };
    static const char *const harmless[] = {"Image_UTC_Data",           "MotionPhoto_Version",
                                           "Camera_Capture_Mode_Info", "Color_Display_P3",
                                           "Photo_HDR_Info",           NULL};
    const uint8_t *foot = trailer.data + trailer.size - pt_min(trailer.size, FOOT_BYTES);
    if (trailer.size < FOOT_BYTES || memcmp(foot + 4, "SEFT", 4) != 0 ||
        pt_load(foot, 4, false) > trailer.size - FOOT_BYTES)
        return;
    size_t bytes = pt_load(foot, 4, false), start = trailer.size - FOOT_BYTES - bytes;
    memcpy(to + start, trailer.data + start, bytes + FOOT_BYTES);
    for (size_t at = ENTRY_BYTES; at + ENTRY_BYTES <= bytes; at += ENTRY_BYTES) {
        size_t before = pt_load(trailer.data + start + at + 4, 4, false);
        size_t size = pt_load(trailer.data + start + at + 8, 4, false);
        if (before > start || size > before || size < BLOCK_HEAD_BYTES)
            continue;
        const uint8_t *block = trailer.data + start - before;
        size_t length = pt_min(pt_load(block + 4, 4, false), size - BLOCK_HEAD_BYTES);
        g_autofree char *name = g_strndup((const char *)block + BLOCK_HEAD_BYTES, length);
        memcpy(to + start - before, block,
               g_strv_contains(harmless, name) ? size : BLOCK_HEAD_BYTES + length);
    }
}

static bool scrub_trailer(pt_span trailer, unsigned drops, uint8_t *to, pt_error **error) {
    if (drops & PT_DROP_OPAQUE)
        copy_samsung_blocks(trailer, memset(to, 0, trailer.size));
    else
        memcpy(to, trailer.data, trailer.size);
    for (size_t video = pt_video_find(trailer), at = 0, size = 0;; at += size) {
        if (video < at)
            video = at + pt_video_find((pt_span){trailer.data + at, trailer.size - at});
        at += pt_find_jpeg(trailer.data + at, video - at);
        pt_span rest = {trailer.data + at, trailer.size - at};
        if (!rest.size)
            return true;
        /* A preview whose first byte a camera has overwritten is no picture. */
        size = 1;
        if (at != video && *rest.data != 0xff)
            continue;
        if (at == video ? !pt_video_scrub(rest, to + at, &size, error)
                        : !scrub_attached(rest, drops, to + at, &size, error))
            return false;
    }
}

bool pt_jpeg_scrub(pt_span file, unsigned drops, pt_bytes *to, pt_error **error) {
    picture first = {0};
    bool done = take_picture(&first, file, error) && write_picture(&first, drops, to, error) &&
                (!first.index_at || mend_index(&first, drops, to, error));
    pt_span_take(&file, first.size);
    clear_picture(&first);
    if (!done || !file.size)
        return done;
    uint8_t *trailer = pt_bytes_extend(to, file.size, error);
    return trailer && scrub_trailer(file, drops, trailer, error);
}
