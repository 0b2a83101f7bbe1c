/* Works out from a directory's tags what the page holds. */
#include "io/tiff/page.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "io/metadata/geo.h"
#include "io/samples.h"

static const struct {
    uint16_t code;
    const char *name;
    bool lossy, has_predictor;
} compressions[] = {
    {COMPRESSION_NONE, "none", false, false},
    {COMPRESSION_LZW, "lzw", false, true},
    {COMPRESSION_ADOBE_DEFLATE, "deflate", false, true},
    {COMPRESSION_DEFLATE, "deflate", false, true},
    {COMPRESSION_ZSTD, "zstd", false, true},
    {COMPRESSION_LZMA, "lzma", false, true},
    {COMPRESSION_PACKBITS, "packbits", false, false},
    {COMPRESSION_CCITTRLE, "fax", false, false},
    {COMPRESSION_CCITTRLEW, "fax", false, false},
    {COMPRESSION_CCITTFAX3, "fax3", false, false},
    {COMPRESSION_CCITTFAX4, "g4", false, false},
    {COMPRESSION_JBIG, "jbig", false, false},
    {COMPRESSION_LERC, "lerc", false, false},
    {COMPRESSION_JPEG, "jpeg", true, false},
    {COMPRESSION_OJPEG, "old-jpeg", true, false},
    {COMPRESSION_WEBP, "webp", true, false},
    {COMPRESSION_PIXARLOG, "pixarlog", true, false},
};

static uint16_t get_short(const pt_tiff_page *tiff, uint32_t tag, uint16_t absent) {
    TIFFGetField(tiff->handle.tiff, tag, &absent);
    return absent;
}

static uint32_t get_long(const pt_tiff_page *tiff, uint32_t tag, uint32_t absent) {
    TIFFGetField(tiff->handle.tiff, tag, &absent);
    return absent;
}

static bool read_coding(pt_tiff_page *tiff, pt_page *page, pt_error **error) {
    tiff->compression = get_short(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!TIFFIsCODECConfigured(tiff->compression))
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "TIFF compression %u is not supported",
                       tiff->compression);
    tiff->reversed_bits = get_short(tiff, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB;
    page->compression = "other";
    for (size_t i = 0; i < PT_COUNT(compressions); i++) {
        if (compressions[i].code != tiff->compression)
            continue;
        tiff->predictor = compressions[i].has_predictor ? get_short(tiff, TIFFTAG_PREDICTOR, 0) : 0;
        page->compression = compressions[i].name;
        page->lossy = compressions[i].lossy;
        page->predicted = tiff->predictor > PREDICTOR_NONE;
        tiff->differences =
            tiff->predictor == PREDICTOR_HORIZONTAL && !pt_tiff_is_whole(tiff->bits);
    }
    return true;
}

static bool read_samples(pt_tiff_page *tiff, pt_error **error) {
    uint16_t kind = get_short(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    unsigned bits = tiff->bits = get_short(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    tiff->samples = get_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    tiff->planes =
        get_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE ? tiff->samples : 1;
    bool is_float = kind == SAMPLEFORMAT_IEEEFP;
    if (kind > SAMPLEFORMAT_VOID)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "complex samples are not supported");
    if (!bits || bits > 64 || (is_float && bits != 24 && (bits == 8 || !pt_tiff_is_whole(bits))))
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "%s of %u bits are not supported",
                       is_float ? "floats" : "samples", bits);
    if (get_long(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "a volume in one directory is not supported; save it as pages");
    tiff->type = !is_float    ? pt_integer_type(bits, kind == SAMPLEFORMAT_INT)
                 : bits == 64 ? PT_F64
                              : PT_F32;
    return true;
}

/* The palette then has an entry for each value of the type. */
static bool keep_codes(pt_tiff_page *tiff, uint16_t *const map[3], unsigned factor, pt_page *page,
                       pt_error **error) {
    size_t count = (size_t)1 << tiff->bits, entries = (size_t)1 << 8 * pt_type_size(tiff->type);
    uint16_t *colors =
        (uint16_t *)pt_bytes_extend(&page->metadata.palette, 3 * entries * sizeof *colors, error);
    for (size_t i = 0; colors && i < 3 * entries; i++)
        colors[i] = i % entries < count ? map[i / entries][i % entries] * factor : 0;
    /* A microscope's palette only colours intensities. */
    if (pt_gdal_is_present(&page->metadata.fields))
        page->meaning.flags |= PT_MEANING_CLASSES;
    return colors != NULL;
}

static bool read_palette(pt_tiff_page *tiff, pt_page *page, pt_error **error) {
    uint16_t *map[3];
    if (tiff->bits > 16 || pt_type_is_float(tiff->type) || tiff->samples > 2 ||
        !TIFFGetField(tiff->handle.tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return pt_tiff_fail(error, "its palette is missing or does not fit its samples");
    size_t count = (size_t)1 << tiff->bits;
    /* Some old writers stored 8-bit values. */
    unsigned all = 0;
    for (size_t i = 0; i < count; i++)
        all |= map[0][i] | map[1][i] | map[2][i];
    if (tiff->measured)
        return keep_codes(tiff, map, all > UINT8_MAX ? 1 : 257, page, error);
    tiff->palette = pt_alloc(count, sizeof *tiff->palette, error);
    if (!tiff->palette)
        return false;
    for (size_t i = 0; i < 3 * count; i++)
        tiff->palette[i / 3][i % 3] = map[i % 3][i / 3] >> (all > UINT8_MAX ? 8 : 0);
    page->expanded.count = tiff->bits <= 8 ? count : 0;
    for (size_t i = 0; i < page->expanded.count; i++) {
        memcpy(page->expanded.colors[i], tiff->palette[i], sizeof *tiff->palette);
        page->expanded.colors[i][3] = UINT8_MAX;
    }
    tiff->format.type = PT_U8;
    tiff->format.channels += 2;
    return true;
}

static bool convert_in_library(pt_tiff_page *tiff, uint16_t photometric, pt_error **error) {
    bool ycbcr = photometric == PHOTOMETRIC_YCBCR;
    if (!ycbcr && tiff->bits == 16 && tiff->samples >= 3 && tiff->samples <= 4 &&
        !pt_type_is_float(tiff->type)) {
        tiff->type = tiff->format.type = PT_U16;
        tiff->lab = pt_lab_new(tiff->samples - 3, error);
        return tiff->lab != NULL;
    }
    if (tiff->bits != 8 || tiff->samples != 3)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "%s is supported with three samples of %s bits only; save it as RGB",
                       ycbcr ? "YCbCr" : "Lab", ycbcr ? "8" : "8 or 16");
    tiff->jpeg_rgb = ycbcr && tiff->compression == COMPRESSION_JPEG && tiff->planes == 1;
    tiff->library_rgb = !tiff->jpeg_rgb;
    tiff->type = tiff->format.type = PT_U8;
    return true;
}

/* Leaves `*color` as PT_BANDS where the samples have no meaning that we know. */
static bool read_photometric(pt_tiff_page *tiff, pt_page *page, pt_color *color, pt_error **error) {
    uint16_t guess = tiff->samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    uint16_t photometric = get_short(tiff, TIFFTAG_PHOTOMETRIC, guess);
    *color = PT_RGB;
    switch (photometric) {
    case PHOTOMETRIC_RGB:
        return true;
    case PHOTOMETRIC_PALETTE:
        *color = tiff->measured ? PT_GRAY : PT_RGB;
        return read_palette(tiff, page, error);
    case PHOTOMETRIC_SEPARATED:
        *color = get_short(tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK ? PT_CMYK : PT_BANDS;
        return true;
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB:
        /* The samples become sRGB, which a Lab profile does not describe. */
        if (photometric == PHOTOMETRIC_CIELAB)
            pt_bytes_clear(&page->metadata.profile);
        if (tiff->samples > 1)
            return convert_in_library(tiff, photometric, error);
        break;
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "LogL and LogLuv are not supported; save it with float samples");
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "ICC and ITU Lab are not supported; save it as RGB");
    default:
        break;
    }
    *color = PT_GRAY;
    tiff->invert = photometric == PHOTOMETRIC_MINISWHITE && !tiff->measured;
    page->metadata.min_is_white = photometric == PHOTOMETRIC_MINISWHITE && tiff->measured;
    return true;
}

/* Returns the kind of the last extra sample that is alpha, and notes its place. */
static uint16_t find_alpha(pt_tiff_page *tiff, const uint16_t *extras, uint16_t count,
                           uint16_t colors) {
    for (uint32_t after = 0; after < count && colors + after < tiff->format.channels; after++) {
        if (extras[count - 1 - after] != EXTRASAMPLE_UNSPECIFIED) {
            tiff->channels_after_alpha = after;
            return extras[count - 1 - after];
        }
    }
    return EXTRASAMPLE_UNSPECIFIED;
}

static bool read_channels(pt_tiff_page *tiff, const pt_directory *directory, pt_page *page,
                          pt_error **error) {
    pt_metadata *metadata = &page->metadata;
    static const struct {
        uint16_t channels, photometric;
    } models[] = {[PT_GRAY] = {1, PHOTOMETRIC_MINISBLACK},
                  [PT_RGB] = {3, PHOTOMETRIC_RGB},
                  [PT_CMYK] = {4, PHOTOMETRIC_SEPARATED},
                  [PT_BANDS] = {1, PHOTOMETRIC_MINISBLACK}};
    pt_format *format = &tiff->format;
    pt_color color;
    /* libtiff calls it grey or RGB instead. */
    if (pt_directory_find(directory, TIFFTAG_PHOTOMETRIC).number == PHOTOMETRIC_PALETTE &&
        get_short(tiff, TIFFTAG_PHOTOMETRIC, 0) != PHOTOMETRIC_PALETTE)
        return pt_tiff_fail(error, "its palette is missing");
    if (!read_photometric(tiff, page, &color, error))
        return false;
    if (tiff->contents->plain_bands) {
        format->alpha = false;
        format->color = format->channels > 1 ? PT_BANDS : PT_GRAY;
        return true;
    }
    uint16_t count = 0, *extras = NULL, colors = models[color].channels;
    TIFFGetField(tiff->handle.tiff, TIFFTAG_EXTRASAMPLES, &count, &extras);
    uint16_t alpha = find_alpha(tiff, extras, count, colors);
    /* OpenCV, for one, writes RGBA without saying what the fourth sample is. */
    bool untold = !pt_directory_find(directory, TIFFTAG_EXTRASAMPLES).count && color == PT_RGB &&
                  format->channels == 4;
    format->alpha = alpha != EXTRASAMPLE_UNSPECIFIED || untold;
    format->color = format->channels == 1                                  ? PT_GRAY
                    : format->channels == (uint32_t)colors + format->alpha ? color
                                                                           : PT_BANDS;
    tiff->premultiplied = alpha == EXTRASAMPLE_ASSOCALPHA;
    page->meaning.channels_after_alpha = tiff->channels_after_alpha;
    if (format->color != PT_BANDS || !count || format->channels != (uint32_t)colors + count)
        return true;
    metadata->band_photometric = models[color].photometric;
    return pt_bytes_append(&metadata->band_extras, extras, count * sizeof *extras, error);
}

static bool read_blocks(pt_tiff_page *tiff, pt_error **error) {
    uint32_t width = tiff->format.width, height = tiff->format.height;
    tiff->tiled = TIFFIsTiled(tiff->handle.tiff);
    tiff->block_width = tiff->tiled ? get_long(tiff, TIFFTAG_TILEWIDTH, 0) : width;
    tiff->block_height = tiff->tiled ? get_long(tiff, TIFFTAG_TILELENGTH, 0)
                                     : pt_min(get_long(tiff, TIFFTAG_ROWSPERSTRIP, height), height);
    if (!tiff->block_width || !tiff->block_height)
        return pt_tiff_fail(error, "its strips or tiles have no size");
    tiff->blocks_across = pt_divide_up(width, tiff->block_width);
    tiff->blocks_down = pt_divide_up(height, tiff->block_height);
    tiff->block_row_bytes =
        pt_divide_up((uint64_t)tiff->block_width * (tiff->samples / tiff->planes) * tiff->bits, 8);
    return true;
}

/* So that a truncated file, or a tiny one with a huge header, is refused before any work. */
static bool check_blocks(pt_tiff_page *tiff, const pt_directory *directory, pt_error **error) {
    if (tiff->compression == COMPRESSION_OJPEG)
        return true;
    TIFF *library = tiff->handle.tiff;
    uint64_t count = tiff->tiled ? TIFFNumberOfTiles(library) : TIFFNumberOfStrips(library);
    uint64_t listed = pt_max(pt_directory_find(directory, TIFFTAG_STRIPOFFSETS).count,
                             pt_directory_find(directory, TIFFTAG_TILEOFFSETS).count);
    bool plain = tiff->compression == COMPRESSION_NONE && !tiff->library_rgb;
    /* libtiff cuts large uncompressed strips into small ones. */
    bool cut = tiff->compression == COMPRESSION_NONE && !tiff->tiled;
    if (listed < count && !cut)
        return pt_tiff_fail(error, "it has too few strips or tiles for the size that it claims");
    for (uint64_t i = 0; i < count; i++) {
        int lost_offset = 0, lost_size = 0;
        uint64_t offset = TIFFGetStrileOffsetWithErr(library, i, &lost_offset);
        uint64_t bytes = TIFFGetStrileByteCountWithErr(library, i, &lost_size);
        bool absent = !offset && !bytes && listed >= count;
        if (lost_offset || lost_size || (!absent && (!offset || !bytes)))
            return pt_tiff_fail(error, "a strip or tile is missing");
        tiff->sparse |= absent;
        uint64_t rows = tiff->format.height - i % tiff->blocks_down * tiff->block_height;
        rows = tiff->tiled ? tiff->block_height : pt_min(rows, tiff->block_height);
        uint64_t needed = plain && !absent ? pt_times(rows, tiff->block_row_bytes) : bytes;
        if (pt_plus(offset, needed) > tiff->handle.size)
            return pt_fail_truncated(error);
        if (bytes < needed)
            return pt_tiff_fail(error, "a strip or tile is too short");
    }
    return true;
}

/* GDAL leaves out the blocks that hold nothing but nodata. */
static void read_background(pt_tiff_page *tiff, pt_page *page) {
    const char *text =
        pt_fields_get(&page->metadata.fields, PT_TAG_GDAL_NODATA, PT_FIELD_ASCII, NULL);
    if (!text || tiff->palette)
        return;
    double real = g_ascii_strtod(text, NULL);
    if (tiff->type == PT_F64)
        memcpy(tiff->background, &real, sizeof real);
    else if (tiff->type == PT_F32)
        memcpy(tiff->background, &(float){(float)real}, sizeof(float));
    else
        pt_put(tiff->background, pt_type_size(tiff->type), PT_HOST_IS_BIG,
               g_ascii_strtoull(text, NULL, 10));
}

/* The tag is meant for statistics, so it is a white level only if it is that of a depth which needs
 * this type. */
static double read_stated_white(const pt_tiff_page *tiff) {
    double largest = get_short(tiff, TIFFTAG_MAXSAMPLEVALUE, 0);
    if (tiff->type != PT_U8 && tiff->type != PT_U16) {
        largest = 0;
        TIFFGetField(tiff->handle.tiff, TIFFTAG_SMAXSAMPLEVALUE, &largest);
    }
    unsigned least = tiff->bits > 8 ? tiff->bits / 2 + 1 : tiff->measured ? 1 : 8;
    for (unsigned bits = least; bits < tiff->bits; bits++)
        if (largest == (double)pt_largest_value(tiff->type, bits))
            return largest;
    return 0;
}

static void read_white(pt_tiff_page *tiff, pt_page *page) {
    if (pt_type_is_float(tiff->type) || tiff->palette || page->metadata.palette.size)
        return;
    if (tiff->bits == 8 * pt_type_size(tiff->type)) {
        page->meaning.white =
            tiff->invert || tiff->format.color == PT_CMYK ? 0 : read_stated_white(tiff);
        return;
    }
    /* A shallow picture is scaled, as all its viewers would. So are inks, whose full
     * strength is no white. */
    tiff->scaled = (!tiff->measured && tiff->bits < 8) || tiff->format.color == PT_CMYK;
    if (!tiff->scaled)
        page->meaning.white = (double)pt_largest_value(tiff->type, tiff->bits);
}

/* ImageJ gives deep grey samples a palette of 256 colours, which libtiff passes over. */
static bool read_display_palette(const pt_tiff_page *tiff, const pt_directory *directory,
                                 pt_metadata *metadata, pt_error **error) {
    enum { COUNT = 3 * 256 };
    pt_entry entry = pt_directory_find(directory, TIFFTAG_COLORMAP);
    if (tiff->contents->stack.dialect != PT_IMAGEJ || tiff->bits <= 8 || metadata->palette.size ||
        entry.count != COUNT || entry.type != PT_FIELD_SHORT)
        return true;
    uint8_t *colors = pt_bytes_extend(&metadata->palette, COUNT * sizeof(uint16_t), error);
    if (!colors || !pt_infile_read(tiff->contents->source, entry.offset, colors,
                                   metadata->palette.size, error))
        return false;
    if (metadata->big_endian != PT_HOST_IS_BIG)
        pt_swap_bytes(colors, COUNT, sizeof(uint16_t));
    return true;
}

static bool interpret(pt_tiff_page *tiff, const pt_directory *directory, pt_page *page,
                      pt_error **error) {
    const pt_contents *contents = tiff->contents;
    if (!pt_tiff_open(&tiff->handle, contents->source, tiff->place.directory, false, error) ||
        !read_samples(tiff, error) || !read_coding(tiff, page, error))
        return false;
    tiff->format =
        pt_format_make(get_long(tiff, TIFFTAG_IMAGEWIDTH, 0),
                       get_long(tiff, TIFFTAG_IMAGELENGTH, 0), tiff->samples, tiff->type);
    pt_fields *fields = &page->metadata.fields;
    tiff->measured = contents->stack.dialect == PT_IMAGEJ || contents->stack.dialect == PT_OME ||
                     pt_gdal_is_present(fields);
    /* tifffile's shape says how the samples are stored, and we interleave them. */
    if (tiff->planes > 1 && pt_dialect_of(fields) == PT_SHAPED)
        pt_stack_remove(fields);
    if (!read_channels(tiff, directory, page, error) ||
        !read_display_palette(tiff, directory, &page->metadata, error) ||
        !pt_page_check(contents->context, &tiff->format, error) || !read_blocks(tiff, error) ||
        !check_blocks(tiff, directory, error))
        return false;
    read_background(tiff, page);
    read_white(tiff, page);
    page->format = tiff->format;
    page->stored_bits = tiff->bits;
    if (tiff->palette || (tiff->bits < 8 && tiff->samples == 1))
        page->meaning.flags |= PT_MEANING_PACKED;
    page->tiled = tiff->tiled;
    page->levels = tiff->place.levels;
    page->cheap = pt_tiff_page_is_raw(tiff);
    return true;
}

bool pt_tiff_page_open(pt_tiff_page *tiff, const pt_contents *contents, pt_tiff_place place,
                       pt_page *page, pt_error **error) {
    tiff->contents = contents;
    tiff->place = place;
    pt_infile *source = contents->source;
    pt_layout layout;
    pt_directory directory = {0};
    uint64_t first;
    bool done = pt_layout_read(source, &layout, &first, error) &&
                pt_directory_read(source, layout, place.directory, &directory, error) &&
                pt_directory_check_whole(source, &directory, error) &&
                pt_metadata_take_directory(&page->metadata, source, layout, &directory, error) &&
                interpret(tiff, &directory, page, error);
    pt_free(directory.entries);
    return done;
}

void pt_tiff_page_close(pt_tiff_page *tiff) {
    pt_tiff_close(&tiff->handle);
    pt_lab_free(&tiff->lab);
    pt_free(tiff->palette);
}

bool pt_tiff_page_handle(const pt_tiff_page *tiff, pt_tiff_handle *handle, bool mapped,
                         pt_error **error) {
    if (!pt_tiff_open(handle, tiff->contents->source, tiff->place.directory, mapped, error))
        return false;
    TIFF *library = handle->tiff;
    if (tiff->jpeg_rgb)
        TIFFSetField(library, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    if (tiff->differences)
        TIFFSetField(library, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    handle->decoding = true;
    uint64_t row_bytes = tiff->tiled ? TIFFTileRowSize64(library) : TIFFScanlineSize64(library);
    return tiff->library_rgb || row_bytes == tiff->block_row_bytes ||
           pt_fail(error, PT_ERROR_UNSUPPORTED, "this layout of samples is not supported");
}

bool pt_tiff_page_is_raw(const pt_tiff_page *tiff) {
    return tiff->compression == COMPRESSION_NONE && !tiff->tiled && !tiff->sparse &&
           tiff->planes == 1 && pt_tiff_is_whole(tiff->bits) && !tiff->palette &&
           !tiff->library_rgb && !tiff->lab && !tiff->reversed_bits;
}
