#include "io/png/chunks.h"

#include <glib.h>
#include <isa-l/crc.h>
#include <string.h>

enum { MAX_OTHER_CHUNKS = 1 << 18 };

bool pt_png_fail(pt_error **error, const char *cause) {
    return pt_fail(error, PT_ERROR_DATA, "the PNG is corrupt: %s", cause);
}

bool pt_chunk_begin(pt_bytes *to, const char *name, pt_error **error) {
    return pt_bytes_extend(to, 4, error) && pt_bytes_append(to, name, 4, error);
}

bool pt_chunk_end(pt_bytes *to, size_t start, pt_error **error) {
    size_t length = to->size - start - PT_CHUNK_HEAD;
    uint8_t *tail = pt_bytes_extend(to, PT_CHUNK_TAIL, error);
    if (tail) {
        pt_put(to->data + start, 4, true, length);
        pt_put(tail, 4, true, crc32_gzip_refl(0, to->data + start + 4, length + 4));
    }
    return tail != NULL;
}

bool pt_chunk_append(pt_bytes *to, const char *name, const void *data, size_t bytes,
                     pt_error **error) {
    size_t start = to->size;
    return pt_chunk_begin(to, name, error) && pt_bytes_append(to, data, bytes, error) &&
           pt_chunk_end(to, start, error);
}

size_t pt_png_chunk_count(const pt_contents *contents) {
    return (contents->places.size - sizeof(pt_png_map)) / sizeof(uint64_t);
}

bool pt_chunk_read(const pt_contents *contents, size_t index, pt_bytes *chunk, pt_error **error) {
    pt_infile *source = contents->source;
    uint64_t offset = ((const uint64_t *)(contents->places.data + sizeof(pt_png_map)))[index];
    uint8_t head[4];
    if (!pt_infile_read(source, offset, head, sizeof head, error))
        return false;
    size_t length = pt_load(head, 4, true);
    chunk->size = 0;
    return pt_metadata_check_size(length, error) &&
           pt_bytes_extend(chunk, length + PT_CHUNK_FRAME, error) &&
           pt_infile_read(source, offset, chunk->data, chunk->size, error);
}

bool pt_chunk_crc_fits(const pt_bytes *chunk, const void *name) {
    size_t length = chunk->size - PT_CHUNK_FRAME;
    const uint8_t *data = chunk->data + PT_CHUNK_HEAD;
    return pt_load(data + length, 4, true) ==
           crc32_gzip_refl(crc32_gzip_refl(0, name, 4), data, length);
}

/* Before the walk, which would drain a pipe. libpng checks the rest of the header. */
static bool check_size(const pt_contents *contents, pt_error **error) {
    uint8_t start[PT_PNG_SIGNATURE_BYTES + PT_CHUNK_HEAD + 8];
    if (!pt_infile_read(contents->source, 0, start, sizeof start, error))
        return false;
    if (memcmp(start, PT_PNG_SIGNATURE, PT_PNG_SIGNATURE_BYTES) != 0)
        return pt_png_fail(error, "its signature is damaged, perhaps by a transfer as text");
    if (memcmp(start + PT_PNG_SIGNATURE_BYTES + 4, "IHDR", 4) != 0)
        return pt_png_fail(error, "it has no header");
    const uint8_t *size = start + PT_PNG_SIGNATURE_BYTES + PT_CHUNK_HEAD;
    pt_format format = pt_format_make(pt_load(size, 4, true), pt_load(size + 4, 4, true), 1, PT_U8);
    return pt_page_check(contents->context, &format, error);
}

static bool check_head(const uint8_t head[PT_CHUNK_HEAD], pt_error **error) {
    for (size_t i = 4; i < PT_CHUNK_HEAD; i++)
        if (!g_ascii_isalpha(head[i]))
            return pt_png_fail(error, "a chunk has no valid name");
    return head[0] < 0x80 || pt_png_fail(error, "a chunk is too long");
}

bool pt_png_scan(pt_contents *contents, pt_error **error) {
    pt_png_map map = {0};
    if (!check_size(contents, error) || !pt_bytes_extend(&contents->places, sizeof map, error))
        return false;
    uint64_t metadata_bytes = 0, others = 0;
    for (uint64_t offset = PT_PNG_SIGNATURE_BYTES, end;; offset = end) {
        uint8_t head[PT_CHUNK_FRAME];
        if (!pt_infile_read(contents->source, offset, head, sizeof head, error) ||
            !check_head(head, error))
            return false;
        const char *name = (const char *)head + 4;
        uint64_t length = pt_load(head, 4, true);
        end = offset + PT_CHUNK_FRAME + length;
        if (strncmp(name, "IDAT", 4) == 0) {
            if (map.data_start && map.data_end != offset)
                return pt_png_fail(error, "its image data is interrupted");
            map = (pt_png_map){map.data_start ? map.data_start : offset, end,
                               map.data_bytes + length};
            continue;
        }
        if (++others > MAX_OTHER_CHUNKS)
            return pt_fail(error, PT_ERROR_LIMIT, "the metadata is past the limit of %d chunks",
                           MAX_OTHER_CHUNKS);
        bool last = strncmp(name, "IEND", 4) == 0, critical = g_ascii_isupper(name[0]);
        if (critical && map.data_start && !last)
            return pt_png_fail(error, "a chunk is out of place");
        bool later_frame = strncmp(name, "fdAT", 4) == 0;
        contents->animated |= later_frame;
        if ((!critical || last) && !later_frame) {
            metadata_bytes += length;
            if (!pt_metadata_check_size(metadata_bytes, error) ||
                !pt_bytes_append(&contents->places, &offset, sizeof offset, error))
                return false;
        }
        if (last)
            break;
    }
    memcpy(contents->places.data, &map, sizeof map);
    return map.data_start || pt_png_fail(error, "it has no image data");
}
