#include "io/jpeg/structure.h"

#include <pixtally/host.h>

#include <string.h>

#include "io/isobmff/video.h"
#include "io/metadata/directory.h"
#include "io/metadata/previews.h"
#include "io/metadata/segments.h"

#define STEP_BYTES (32 * PT_KIB)

enum { MARKER_BYTES = 2, HEAD_BYTES = 4, FIRST_RESTART = 0xd0, TEMPORARY = 0x01 };

/* A zero is stuffing, 0xff is fill, and restart markers lie within a scan. */
static bool starts_part(uint8_t code) {
    return code > TEMPORARY && code != 0xff && (code < FIRST_RESTART || code >= PT_JPEG_SOI);
}

/* The steps grow, because most markers are near. */
static bool find_marker(pt_infile *source, uint64_t *offset, pt_error **error) {
    uint8_t step[STEP_BYTES];
    for (size_t wanted = 64, got;; wanted = pt_min(4 * wanted, sizeof step)) {
        if (!pt_infile_read_some(source, *offset, step, wanted, &got, error))
            return false;
        if (got < MARKER_BYTES)
            return pt_fail_truncated(error);
        const uint8_t *last = step + got - 1;
        for (const uint8_t *at = step; (at = memchr(at, 0xff, (size_t)(last - at))); at++) {
            if (starts_part(at[1])) {
                *offset += (uint64_t)(at - step);
                return true;
            }
        }
        *offset += got - 1;
    }
}

bool pt_jpeg_next_part(pt_infile *source, pt_jpeg_part *part, pt_error **error) {
    uint8_t head[HEAD_BYTES] = {0};
    size_t got;
    part->start = part->end;
    if (!find_marker(source, &part->start, error) ||
        !pt_infile_read_some(source, part->start, head, sizeof head, &got, error))
        return false;
    part->marker = head[1];
    part->end = part->start + MARKER_BYTES;
    if (part->marker != PT_JPEG_SOI && part->marker != PT_JPEG_EOI)
        part->end += pt_max(pt_load(head + MARKER_BYTES, 2, true), 2);
    return part->marker != PT_JPEG_SOS || find_marker(source, &part->end, error);
}

static void count_byte(pt_jpeg_padding *padding, uint8_t byte) {
    enum { LONG_RUN = 4 };
    if (padding->last_byte == 0xff) {
        if (byte && (!padding->run_byte || padding->run >= LONG_RUN))
            padding->bytes += padding->run;
        padding->run = 0;
    } else if (byte != 0xff) {
        padding->run = byte == padding->run_byte ? padding->run + 1 : 1;
        padding->run_byte = byte;
    }
    padding->last_byte = byte;
}

bool pt_jpeg_count_padding(pt_infile *source, pt_jpeg_padding *padding, uint64_t end,
                           pt_error **error) {
    uint8_t step[STEP_BYTES];
    for (size_t got = 1; got && padding->offset < end; padding->offset += got) {
        if (!pt_infile_read_some(source, padding->offset, step,
                                 pt_min(sizeof step, end - padding->offset), &got, error))
            return false;
        for (size_t i = 0; i < got; i++)
            count_byte(padding, step[i]);
    }
    return true;
}

typedef enum listing { NO_INDEX, ONLY_PREVIEWS, FURTHER_PICTURES } listing;

/* The Multi-Picture Format's index is a TIFF directory, in which one field lists the pictures. */
static listing read_index(pt_infile *index, pt_error **error) {
    enum { LIST_TAG = 0xb002, ENTRY_BYTES = 16, PREVIEW_CLASS = 1 };
    pt_layout layout;
    pt_directory directory;
    uint64_t first;
    if (!pt_layout_read(index, &layout, &first, error) ||
        !pt_directory_read(index, layout, first, &directory, error))
        return NO_INDEX;
    pt_entry list = pt_directory_find(&directory, LIST_TAG);
    pt_free(directory.entries);
    for (uint64_t at = ENTRY_BYTES; at < list.count; at += ENTRY_BYTES) {
        uint8_t kind[4];
        if (!pt_infile_read(index, list.offset + at, kind, sizeof kind, error))
            return NO_INDEX;
        if ((pt_load(kind, sizeof kind, layout.big_endian) >> 16 & 0xff) != PREVIEW_CLASS)
            return FURTHER_PICTURES;
    }
    return list.count > ENTRY_BYTES ? ONLY_PREVIEWS : NO_INDEX;
}

/* A damaged index counts as none. */
static bool take_index(pt_infile *source, const pt_jpeg_part *part, listing *listed,
                       pt_error **error) {
    static const char label[] = "MPF";
    uint8_t payload[UINT16_MAX];
    size_t bytes = part->end - part->start - HEAD_BYTES;
    if (!pt_infile_read(source, part->start + HEAD_BYTES, payload, bytes, error))
        return false;
    if (bytes < sizeof label || memcmp(payload, label, sizeof label) != 0)
        return true;
    pt_error *cause = NULL;
    pt_infile *index = pt_infile_wrap(payload + sizeof label, bytes - sizeof label, &cause);
    if (index)
        *listed = read_index(index, &cause);
    pt_infile_close(&index);
    if (pt_error_status(cause) == PT_ERROR_DATA)
        pt_error_free(&cause);
    return pt_error_move(error, &cause);
}

static bool search_trailer(pt_infile *source, pt_jpeg_trailer *trailer, bool *has_jpeg,
                           pt_error **error) {
    enum { OVERLAP = 8 };
    uint8_t step[STEP_BYTES + OVERLAP];
    for (uint64_t at = trailer->start; at < trailer->end && !trailer->holds; at += STEP_BYTES) {
        size_t got;
        if (!pt_infile_read_some(source, at, step, sizeof step, &got, error))
            return false;
        *has_jpeg = *has_jpeg || pt_find_jpeg(step, got) < got;
        trailer->holds = pt_video_find((pt_span){step, got}) < got ? "video" : NULL;
    }
    return true;
}

bool pt_jpeg_find_trailer(pt_infile *source, bool has_maker_note, pt_jpeg_trailer *trailer,
                          pt_error **error) {
    listing listed = NO_INDEX;
    pt_jpeg_part part = {0};
    while (part.marker != PT_JPEG_EOI)
        if (!pt_jpeg_next_part(source, &part, error) ||
            (part.marker == PT_JPEG_APP2 && !take_index(source, &part, &listed, error)))
            return false;
    *trailer = (pt_jpeg_trailer){.start = part.end};
    if (!pt_infile_size(source, &trailer->end, error) ||
        !search_trailer(source, trailer, &trailer->has_preview, error))
        return false;
    if (!trailer->holds && trailer->has_preview &&
        (listed == FURTHER_PICTURES || (listed == NO_INDEX && !has_maker_note)))
        trailer->holds = "further pictures";
    return true;
}
