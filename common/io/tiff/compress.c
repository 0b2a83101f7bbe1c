#include <isa-l/igzip_lib.h>
#include <string.h>

#include "io/deflate/drawing.h"
#include "io/tiff/coding.h"
#include "io/tiff/handle.h"
#include "io/tiff/predictor.h"

/* Default levels favour speed: higher ones gain a few percent in several times as long. */
static const struct {
    const char *name;
    uint16_t code;
    bool has_predictor;
    uint32_t level_tag;
    int level;
} methods[] = {
    {"none", COMPRESSION_NONE, false, 0, 0},
    {"deflate", COMPRESSION_ADOBE_DEFLATE, true, TIFFTAG_ZIPQUALITY, 0},
    {"lzw", COMPRESSION_LZW, true, 0, 0},
    {"zstd", COMPRESSION_ZSTD, true, 0, 1},
    {"lzma", COMPRESSION_LZMA, true, TIFFTAG_LZMAPRESET, 1},
    {"packbits", COMPRESSION_PACKBITS, false, 0, 0},
    {"jpeg", COMPRESSION_JPEG, false, TIFFTAG_JPEGQUALITY, 0},
    {"g4", COMPRESSION_CCITTFAX4, false, 0, 0},
};

/* Higher presets mostly buy a dictionary far larger than a strip, at up to 674 MiB a thread. The
 * extreme form of the lowest searches as hard as they do, in a dictionary of a strip's size. */
static int lzma_preset(int level) {
    enum { LAST_FAST_LEVEL = 3, EXTREME = INT32_MIN };
    return level > LAST_FAST_LEVEL ? EXTREME : 1;
}

bool pt_tiff_set_compression(pt_tiff_coding *coding, const char *name, int level, bool predict,
                             pt_error **error) {
    size_t i = 0;
    while (strcmp(methods[i].name, name) != 0)
        i++;
    coding->compression = methods[i].code;
    coding->predictor = !methods[i].has_predictor || !predict   ? PREDICTOR_NONE
                        : pt_type_is_float(coding->format.type) ? PREDICTOR_FLOATINGPOINT
                                                                : PREDICTOR_HORIZONTAL;
    coding->level = level ? level : methods[i].level;
    if (coding->compression == COMPRESSION_LZMA)
        coding->level = lzma_preset(coding->level);
    return TIFFIsCODECConfigured(coding->compression) ||
           pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "this libtiff lacks %s; choose another {{compression}}", name);
}

/* A file of one strip, of which only the strip is kept. */
typedef struct strip_file {
    pt_tiff_handle handle;
    pt_bytes *strip;
} strip_file;

static tmsize_t on_write(thandle_t user, void *data, tmsize_t bytes) {
    strip_file *file = user;
    if (file->strip && !pt_bytes_append(file->strip, data, (size_t)bytes, &file->handle.error))
        return -1;
    file->handle.position += (uint64_t)bytes;
    file->handle.size = pt_max(file->handle.size, file->handle.position);
    return bytes;
}

static void describe_strip(TIFF *library, const pt_tiff_coding *coding, uint32_t rows) {
    const pt_format *format = &coding->format;
    TIFFSetField(library, TIFFTAG_IMAGEWIDTH, (uint32_t)format->width);
    TIFFSetField(library, TIFFTAG_IMAGELENGTH, rows);
    TIFFSetField(library, TIFFTAG_ROWSPERSTRIP, rows);
    TIFFSetField(library, TIFFTAG_BITSPERSAMPLE, coding->bits);
    TIFFSetField(library, TIFFTAG_SAMPLESPERPIXEL, (int)format->channels);
    TIFFSetField(library, TIFFTAG_SAMPLEFORMAT, coding->sample_format);
    TIFFSetField(library, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    /* The strip needs no palette, and libtiff would want one. */
    TIFFSetField(library, TIFFTAG_PHOTOMETRIC,
                 coding->photometric == PHOTOMETRIC_PALETTE ? PHOTOMETRIC_MINISBLACK
                                                            : coding->photometric);
    TIFFSetField(library, TIFFTAG_COMPRESSION, coding->compression);
    if (coding->predictor != PREDICTOR_NONE)
        TIFFSetField(library, TIFFTAG_PREDICTOR, coding->predictor);
    for (size_t i = 0; i < PT_COUNT(methods); i++)
        if (methods[i].code == coding->compression && methods[i].level_tag)
            TIFFSetField(library, methods[i].level_tag, coding->level);
    if (coding->compression == COMPRESSION_JPEG)
        TIFFSetField(library, TIFFTAG_JPEGTABLESMODE, 0);
    if (coding->subsampling) {
        TIFFSetField(library, TIFFTAG_YCBCRSUBSAMPLING, coding->subsampling, coding->subsampling);
        TIFFSetField(library, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
}

static bool compress_in_library(const pt_tiff_coding *coding, uint8_t *packed, uint64_t rows,
                                pt_bytes *to, pt_error **error) {
    strip_file file = {0};
    bool done = pt_tiff_open_output(&file.handle, on_write, error);
    if (done) {
        describe_strip(file.handle.tiff, coding, rows);
        file.strip = to;
        tmsize_t taken = TIFFWriteEncodedStrip(file.handle.tiff, 0, packed,
                                               (tmsize_t)(rows * pt_tiff_row_bytes(coding)));
        file.strip = NULL;
        done = pt_tiff_result(&file.handle, taken > 0, error);
    }
    pt_tiff_close(&file.handle);
    return done;
}

static bool is_drawing(const pt_tiff_coding *coding, pt_tiff_rows rows) {
    return coding->bits < 8 || coding->photometric == PHOTOMETRIC_PALETTE ||
           pt_looks_drawn(&(pt_deflate_rows){rows.pixels, rows.pitch, rows.count,
                                             pt_tiff_row_bytes(coding),
                                             pt_format_pixel_bytes(&coding->format)});
}

static bool deflate_block(const pt_tiff_coding *coding, pt_tiff_rows rows, const uint8_t *predicted,
                          void *memory, pt_bytes *to, pt_error **error) {
    enum { HEAD = sizeof PT_ZLIB_HEADER - 1, TAIL = 4 };
    size_t bytes = rows.count * pt_tiff_row_bytes(coding), room = pt_deflate_bound(bytes);
    uint8_t *stream = pt_bytes_extend(to, HEAD + room + TAIL, error);
    if (!stream)
        return false;
    size_t step = coding->predictor == PREDICTOR_FLOATINGPOINT
                      ? coding->format.channels
                      : pt_format_pixel_bytes(&coding->format);
    pt_deflate_input input = {predicted, bytes, pt_tiff_row_bytes(coding), 0, step, true};
    memcpy(stream, PT_ZLIB_HEADER, HEAD);
    size_t size =
        (is_drawing(coding, rows) ? pt_deflate_drawing : pt_deflate)(stream + HEAD, &input, memory);
    pt_put(stream + HEAD + size, TAIL, true, isal_adler32(1, predicted, bytes));
    to->size -= room - size;
    return true;
}

/* Packs the rows. `to` has room for one more. */
static void prepare_rows(const pt_tiff_coding *coding, uint16_t predictor, pt_tiff_rows rows,
                         uint8_t *to) {
    size_t bytes = pt_tiff_row_bytes(coding), size = pt_type_size(coding->format.type);
    for (uint64_t y = 0; y < rows.count; y++, to += bytes) {
        const uint8_t *row = rows.pixels + y * rows.pitch;
        if (predictor == PREDICTOR_FLOATINGPOINT)
            pt_predict_floats(to, row, bytes, size, coding->format.channels);
        else if (predictor == PREDICTOR_HORIZONTAL)
            pt_predict_integers(to, row, bytes, size, coding->format.channels);
        else
            memcpy(to, row, bytes);
        for (size_t i = 0; coding->inverts && i < bytes; i++)
            to[i] ^= 0xff;
    }
}

static bool compress_block(const pt_tiff_coding *coding, pt_tiff_rows rows, pt_bytes *to,
                           pt_bytes *scratch, pt_error **error) {
    size_t row_bytes = pt_tiff_row_bytes(coding), bytes = rows.count * row_bytes;
    if (coding->compression == COMPRESSION_NONE) {
        uint8_t *block = pt_bytes_extend(to, bytes, error);
        if (block)
            prepare_rows(coding, PREDICTOR_NONE, rows, block);
        return block != NULL;
    }
    bool deflates = coding->compression == COMPRESSION_ADOBE_DEFLATE && !coding->level;
    bool in_library = !deflates && coding->compression != COMPRESSION_ZSTD;
    size_t memory = deflates ? pt_deflate_memory_bytes() : 0;
    scratch->size = 0;
    if (!pt_bytes_extend(scratch, memory + bytes + row_bytes, error))
        return false;
    uint8_t *packed = scratch->data + memory;
    prepare_rows(coding, in_library ? PREDICTOR_NONE : coding->predictor, rows, packed);
    return in_library ? compress_in_library(coding, packed, rows.count, to, error)
           : deflates ? deflate_block(coding, rows, packed, scratch->data, to, error)
                      : pt_tiff_compress_zstd(coding, packed, bytes, to, error);
}

/* Wide or unpredicted samples may repeat in stretches too short for our deflate, as when they were
 * scaled up from fewer bits. For them libtiff's fastest level gets a try as well. */
bool pt_tiff_compress(const pt_tiff_coding *coding, pt_tiff_rows rows, pt_bytes *to,
                      pt_bytes *scratch, pt_error **error) {
    size_t start = to->size;
    if (!compress_block(coding, rows, to, scratch, error))
        return false;
    if (coding->compression != COMPRESSION_ADOBE_DEFLATE || coding->level ||
        (coding->bits == 8 && coding->predictor != PREDICTOR_NONE) || is_drawing(coding, rows))
        return true;
    size_t ours = to->size - start;
    pt_tiff_coding fastest = *coding;
    fastest.level = 1;
    if (!compress_block(&fastest, rows, to, scratch, error))
        return false;
    size_t theirs = to->size - start - ours;
    if (theirs < ours)
        memmove(to->data + start, to->data + start + ours, theirs);
    to->size = start + pt_min(ours, theirs);
    return true;
}
