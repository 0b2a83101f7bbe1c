#include <string.h>

#include "io/jpeg/jpeg.h"
#include "io/samples.h"
#include "io/tiff/handle.h"
#include "io/tiff/write.h"

/* Default levels favour speed: higher ones gain a few percent in several times as long. */
static const struct {
    const char *name;
    uint16_t code;
    bool has_predictor;
    uint32_t level_tag;
    int level;
} methods[] = {
    {"none", COMPRESSION_NONE, false, 0, 0},
    {"deflate", COMPRESSION_ADOBE_DEFLATE, true, TIFFTAG_ZIPQUALITY, 1},
    {"lzw", COMPRESSION_LZW, true, 0, 0},
    {"zstd", COMPRESSION_ZSTD, true, 0, 1},
    {"lzma", COMPRESSION_LZMA, true, TIFFTAG_LZMAPRESET, 1},
    {"packbits", COMPRESSION_PACKBITS, false, 0, 0},
    {"jpeg", COMPRESSION_JPEG, false, TIFFTAG_JPEGQUALITY, 0},
};

/* Higher presets mostly buy a dictionary far larger than a strip, at up to 674 MiB a thread. The
 * extreme form of the lowest searches as hard as they do, in a dictionary of a strip's size. */
static int lzma_preset(int level) {
    enum { LAST_FAST_LEVEL = 3, EXTREME = INT32_MIN };
    return level > LAST_FAST_LEVEL ? EXTREME : 1;
}

bool pt_tiff_choose_coding(pt_tiff_coding *coding, const pt_encoding *encoding,
                           const pt_format *format, pt_error **error) {
    size_t i = 0;
    while (strcmp(methods[i].name, encoding->compression) != 0)
        i++;
    bool is_float = pt_type_is_float(format->type);
    *coding = (pt_tiff_coding){
        .format = *format,
        .compression = methods[i].code,
        .predictor = !methods[i].has_predictor || !encoding->predict ? PREDICTOR_NONE
                     : is_float                                      ? PREDICTOR_FLOATINGPOINT
                                                                     : PREDICTOR_HORIZONTAL,
        .sample_format = is_float                          ? SAMPLEFORMAT_IEEEFP
                         : pt_type_is_signed(format->type) ? SAMPLEFORMAT_INT
                                                           : SAMPLEFORMAT_UINT,
        .photometric = format->color == PT_RGB    ? PHOTOMETRIC_RGB
                       : format->color == PT_CMYK ? PHOTOMETRIC_SEPARATED
                                                  : PHOTOMETRIC_MINISBLACK,
        .level = encoding->level ? encoding->level : methods[i].level};
    if (!TIFFIsCODECConfigured(coding->compression))
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "this libtiff lacks %s; choose another {{compression}}", methods[i].name);
    if (coding->compression == COMPRESSION_LZMA)
        coding->level = lzma_preset(coding->level);
    if (coding->compression != COMPRESSION_JPEG)
        return true;
    coding->level = encoding->quality;
    if (format->color == PT_RGB) {
        coding->photometric = PHOTOMETRIC_YCBCR;
        coding->subsampling = pt_jpeg_subsampling(encoding->quality);
    }
    return (format->type == PT_U8 && format->color != PT_BANDS && !format->alpha &&
            format->width <= PT_JPEG_MAX_SIDE) ||
           pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "JPEG compression takes 8-bit colours without alpha, up to %d pixels wide; give "
                   "{{depth=8}} and {{flatten}}, or another {{compression}}",
                   PT_JPEG_MAX_SIDE);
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
    TIFFSetField(library, TIFFTAG_BITSPERSAMPLE, 8 * (int)pt_type_size(format->type));
    TIFFSetField(library, TIFFTAG_SAMPLESPERPIXEL, (int)format->channels);
    TIFFSetField(library, TIFFTAG_SAMPLEFORMAT, coding->sample_format);
    TIFFSetField(library, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(library, TIFFTAG_PHOTOMETRIC, coding->photometric);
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

bool pt_tiff_compress(const pt_tiff_coding *coding, pt_piece *piece, pt_bytes *scratch,
                      pt_error **error) {
    if (coding->compression == COMPRESSION_ZSTD)
        return pt_tiff_compress_zstd(coding, piece, scratch, error);
    size_t row_bytes = pt_format_row_bytes(&coding->format), bytes = piece->rows * row_bytes;
    strip_file file = {0};
    scratch->size = 0;
    bool done = pt_bytes_extend(scratch, bytes, error) &&
                pt_tiff_open_output(&file.handle, on_write, error);
    if (done) {
        /* libtiff may change what it is given. */
        pt_copy_strided(scratch->data, (ptrdiff_t)row_bytes, piece->pixels, (ptrdiff_t)piece->pitch,
                        piece->rows, row_bytes);
        describe_strip(file.handle.tiff, coding, piece->rows);
        file.strip = &piece->encoded;
        tmsize_t taken = TIFFWriteEncodedStrip(file.handle.tiff, 0, scratch->data, (tmsize_t)bytes);
        file.strip = NULL;
        done = pt_tiff_result(&file.handle, taken > 0, error);
    }
    pt_tiff_close(&file.handle);
    return done;
}
