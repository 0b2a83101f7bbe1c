/* Metadata from and to PNG's ancillary chunks, on either side of the image data. */
#include <glib.h>
#include <math.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "io/metadata/raw_profile.h"
#include "io/png/chunks.h"

#define INFLATE_STEP (64 * PT_KIB)
#define INCHES_PER_METRE (100 / 2.54)

enum { MAX_KEY_LENGTH = 79, COMPRESS_FROM = 1024, PHYS_BYTES = 9 };

typedef struct span {
    const uint8_t *data;
    size_t size;
} span;

typedef struct intake {
    pt_metadata *metadata;
    pt_bytes text;
    uint64_t inflated;
} intake;

/* Leaves `to` empty if the stream is damaged: its CRC was right, so it was written that way. */
static bool inflate_all(intake *in, span from, pt_bytes *to, pt_error **error) {
    z_stream stream = {.next_in = from.data, .avail_in = (uInt)from.size};
    if (inflateInit(&stream) != Z_OK)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    int status = Z_OK;
    bool done = true;
    to->size = 0;
    while (done && status == Z_OK) {
        stream.next_out = pt_bytes_extend(to, INFLATE_STEP, error);
        stream.avail_out = INFLATE_STEP;
        status = stream.next_out ? inflate(&stream, Z_NO_FLUSH) : Z_MEM_ERROR;
        to->size = stream.total_out;
        done = (status != Z_MEM_ERROR || pt_fail(error, PT_ERROR_MEMORY, "out of memory")) &&
               pt_metadata_check_size(in->inflated + to->size, error);
    }
    in->inflated += to->size;
    inflateEnd(&stream);
    if (status != Z_STREAM_END)
        to->size = 0;
    return done;
}

static span skip(span from, size_t bytes) {
    bytes = pt_min(bytes, from.size);
    return (span){from.data + bytes, from.size - bytes};
}

static span skip_string(span from) {
    return skip(from, strnlen((const char *)from.data, from.size) + 1);
}

static bool take_exif(pt_metadata *metadata, span block, pt_error **error) {
    if (block.size > 6 && memcmp(block.data, "Exif\0", 6) == 0)
        block = skip(block, 6);
    return pt_metadata_take_exif(metadata, block.data, block.size, error);
}

/* Before PNG had a chunk for EXIF, it was written as a text. */
static bool take_hex_exif(pt_metadata *metadata, const pt_bytes *text, pt_error **error) {
    pt_bytes block = {0};
    bool done = pt_raw_profile_decode((const char *)text->data, text->size, &block, error) &&
                take_exif(metadata, (span){block.data, block.size}, error);
    pt_bytes_clear(&block);
    return done;
}

static bool take_text(intake *in, char kind, span data, pt_error **error) {
    char key[2 * MAX_KEY_LENGTH + 1], *end = key;
    size_t length = strnlen((const char *)data.data, data.size);
    if (!length || length > MAX_KEY_LENGTH || length == data.size)
        return true;
    for (size_t i = 0; i <= length; i++)
        end += g_unichar_to_utf8(data.data[i], end);
    span value = skip_string(data);
    bool compressed = kind == 'z' || (kind == 'i' && value.size && value.data[0]);
    value = kind == 'i' ? skip_string(skip_string(skip(value, 2))) : skip(value, kind == 'z');
    pt_bytes *text = &in->text;
    text->size = 0;
    if (!(compressed ? inflate_all(in, value, text, error)
                     : pt_bytes_append(text, value.data, value.size, error)))
        return false;
    pt_metadata *metadata = in->metadata;
    if (strcmp(key, PT_PNG_XMP_KEY) == 0)
        return pt_metadata_take_xmp(metadata, text->data, text->size, error);
    if (strcmp(key, PT_RAW_PROFILE_KEY "exif") == 0 || strcmp(key, PT_RAW_PROFILE_KEY "APP1") == 0)
        return take_hex_exif(metadata, text, error);
    return pt_metadata_add_text(metadata, key, (const char *)text->data, text->size, error);
}

static void take_density(pt_metadata *metadata, const uint8_t data[PHYS_BYTES]) {
    double x = (double)pt_load(data, 4, true), y = (double)pt_load(data + 4, 4, true);
    bool metric = data[8] == 1;
    if (x == 0 || y == 0 || (!metric && metadata->resolution_unit > RESUNIT_NONE))
        return;
    metadata->resolution_unit = metric ? RESUNIT_CENTIMETER : RESUNIT_NONE;
    metadata->x_resolution = metric ? x / 100 : x;
    metadata->y_resolution = metric ? y / 100 : y;
    /* 11811 a metre is how PNG says 300 an inch. */
    double x_dpi = rint(x / INCHES_PER_METRE), y_dpi = rint(y / INCHES_PER_METRE);
    if (metric && fabs(x_dpi * INCHES_PER_METRE - x) <= 0.5 &&
        fabs(y_dpi * INCHES_PER_METRE - y) <= 0.5) {
        metadata->resolution_unit = RESUNIT_INCH;
        metadata->x_resolution = x_dpi;
        metadata->y_resolution = y_dpi;
    }
}

static bool take_chunk(intake *in, const pt_bytes *chunk, pt_error **error) {
    pt_metadata *metadata = in->metadata;
    char name[5] = "";
    memcpy(name, chunk->data + 4, 4);
    span data = {chunk->data + PT_CHUNK_HEAD, chunk->size - PT_CHUNK_FRAME};
    if (strstr("tEXt zTXt iTXt", name))
        return take_text(in, name[0], data, error);
    if (strstr(PT_PNG_COLOR_CHUNKS, name))
        return pt_bytes_append(&metadata->png_color_chunks, chunk->data, chunk->size, error);
    if (strcmp(name, "iCCP") == 0)
        return inflate_all(in, skip(skip_string(data), 1), &metadata->profile, error);
    if (strcmp(name, "eXIf") == 0)
        return take_exif(metadata, data, error);
    if (strcmp(name, "pHYs") == 0 && data.size == PHYS_BYTES)
        take_density(metadata, data.data);
    return true;
}

static bool turns_picture(const pt_bytes *exif_chunk) {
    pt_metadata metadata = {0};
    span data = {exif_chunk->data + PT_CHUNK_HEAD, exif_chunk->size - PT_CHUNK_FRAME};
    bool turns = !take_exif(&metadata, data, NULL) || metadata.orientation > PT_UPRIGHT;
    pt_metadata_clear(&metadata);
    return turns;
}

/* A damaged chunk is left out, unless the pixels would mean something else without it. The damage
 * may lie in its name, so its CRC is also tried with each name that matters. */
static bool check_dispensable(const pt_bytes *chunk, pt_error **error) {
    static const char needed[] = "IEND tRNS iCCP " PT_PNG_COLOR_CHUNKS;
    const uint8_t *name = chunk->data + 4;
    for (size_t at = 0; at < sizeof needed; at += 5)
        if (memcmp(name, needed + at, 4) == 0 || pt_chunk_crc_fits(chunk, needed + at))
            return pt_fail(error, PT_ERROR_DATA,
                           "the PNG is corrupt: its %.4s chunk has a wrong CRC", needed + at);
    return memcmp(name, "eXIf", 4) != 0 || !turns_picture(chunk) ||
           pt_png_fail(error, "the chunk with its orientation has a wrong CRC");
}

bool pt_png_read_metadata(const pt_contents *contents, pt_metadata *metadata, pt_error **error) {
    intake in = {.metadata = metadata};
    pt_bytes chunk = {0};
    bool done = true;
    for (size_t i = 0; done && i < pt_png_chunk_count(contents); i++)
        done = pt_chunk_read(contents, i, &chunk, error) &&
               (pt_chunk_crc_fits(&chunk, chunk.data + 4) ? take_chunk(&in, &chunk, error)
                                                          : check_dispensable(&chunk, error));
    pt_bytes_clear(&chunk);
    pt_bytes_clear(&in.text);
    return done;
}

static bool append_deflated(pt_bytes *to, span from, pt_error **error) {
    uLongf bound = compressBound(from.size), size = bound;
    uint8_t *place = pt_bytes_extend(to, bound, error);
    if (!place || compress2(place, &size, from.data, from.size, Z_DEFAULT_COMPRESSION) != Z_OK)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    to->size -= bound - size;
    return true;
}

static bool write_text(pt_bytes *to, const char *key, span value, pt_error **error) {
    bool xmp = strcmp(key, PT_PNG_XMP_KEY) == 0, wide = xmp;
    bool compressed = !xmp && value.size >= COMPRESS_FROM;
    for (size_t i = 0; i < value.size; i++)
        wide |= value.data[i] >= 0x7f;
    /* The key ends in a zero. Then come iTXt's flag, the method, and iTXt's two empty strings. */
    uint8_t head[MAX_KEY_LENGTH + 5] = {0};
    size_t length = 0, start = to->size;
    for (; *key && length < MAX_KEY_LENGTH; key = g_utf8_next_char(key))
        head[length++] = (uint8_t)g_utf8_get_char(key);
    head[length + 1] = wide && compressed;
    return pt_chunk_begin(to,
                          wide         ? "iTXt"
                          : compressed ? "zTXt"
                                       : "tEXt",
                          error) &&
           pt_bytes_append(to, head, length + (wide ? 5 : 1 + compressed), error) &&
           (compressed ? append_deflated(to, value, error)
                       : pt_bytes_append(to, value.data, value.size, error)) &&
           pt_chunk_end(to, start, error);
}

static bool write_color(pt_bytes *to, const pt_metadata *metadata, pt_error **error) {
    static const char head[] = "ICC profile\0";
    const pt_bytes *chunks = &metadata->png_color_chunks, *profile = &metadata->profile;
    for (size_t at = 0, size; at < chunks->size; at += size) {
        size = pt_load(chunks->data + at, 4, true) + PT_CHUNK_FRAME;
        bool excluded = profile->size && memcmp(chunks->data + at + 4, "sRGB", 4) == 0;
        if (!excluded && !pt_bytes_append(to, chunks->data + at, size, error))
            return false;
    }
    size_t start = to->size;
    return !profile->size || (metadata->profile_is_implied && chunks->size) ||
           (pt_chunk_begin(to, "iCCP", error) && pt_bytes_append(to, head, sizeof head, error) &&
            append_deflated(to, (span){profile->data, profile->size}, error) &&
            pt_chunk_end(to, start, error));
}

static bool write_density(pt_bytes *to, const pt_metadata *metadata, pt_error **error) {
    uint8_t data[PHYS_BYTES] = {[8] = metadata->resolution_unit > RESUNIT_NONE};
    double x = metadata->x_resolution, y = metadata->y_resolution;
    if (data[8]) {
        x = pt_metadata_density(metadata, x, INCHES_PER_METRE);
        y = pt_metadata_density(metadata, y, INCHES_PER_METRE);
    } else if (x != rint(x) || y != rint(y)) {
        /* Without a unit only the ratio counts. */
        y = 10000 * y / x;
        x = 10000;
    }
    if (!(fmin(x, y) > 0.5 && fmax(x, y) < INT32_MAX))
        return true;
    pt_put(data, 4, true, (uint64_t)rint(x));
    pt_put(data + 4, 4, true, (uint64_t)rint(y));
    return pt_chunk_append(to, "pHYs", data, sizeof data, error);
}

bool pt_png_write_metadata(pt_bytes *to, pt_metadata *metadata, pt_error **error) {
    const pt_bytes *exif = &metadata->exif, *xmp = &metadata->xmp;
    if (!write_color(to, metadata, error) || !write_density(to, metadata, error) ||
        !pt_metadata_fields_to_texts(metadata, error) ||
        !pt_metadata_to_exif(metadata, PT_MAX_METADATA_BYTES, error) ||
        (exif->size && !pt_chunk_append(to, "eXIf", exif->data, exif->size, error)))
        return false;
    for (const char *key = NULL, *value; pt_metadata_next_text(metadata, &key, &value);)
        if (!write_text(to, key, (span){(const uint8_t *)value, strlen(value)}, error))
            return false;
    return !xmp->size ||
           write_text(to, PT_PNG_XMP_KEY, (span){xmp->data, strlen((char *)xmp->data)}, error);
}
