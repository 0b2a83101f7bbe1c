#include "io/avif/codec.h"
#include "io/fidelity.h"
#include "io/file.h"
#include "io/isobmff/light.h"
#include "io/isobmff/rewrite.h"
#include "io/metadata/color.h"
#include "io/samples.h"

enum { DEFAULT_QUALITY = 60, IN_PLACE_QUALITY = 90, FULL_CHROMA_FROM = 90, SPEED = 7 };

/* What libaom was measured to take for a pixel, with our own copies of it. */
enum { HALF_CHROMA_BYTES = 24, FULL_CHROMA_BYTES = 36 };

typedef struct avif_encoder {
    pt_encoder base;
    pt_context *context;
    pt_file *file;
    pt_format format;
    bool lossless, is_fidelity_open;
    bool exact; /* 16-bit samples may not be rounded either */
    int quality;
    unsigned depth;
    uint64_t memory;
    uint8_t *pixels; /* NULL if the source's picture is copied */
    uint64_t rows_written;
    pt_items source;
    bool keeps_all;
    pt_metadata metadata;
} avif_encoder;

static bool has_half_chroma(const avif_encoder *self) {
    return !self->lossless && self->quality < FULL_CHROMA_FROM;
}

static bool prepare(avif_encoder *self, const pt_encoding *encoding, const pt_frame *frame,
                    pt_error **error) {
    const pt_format *format = &self->format;
    const pt_page *source = encoding->source_page;
    bool is_photograph = source && source->may_narrow;
    self->lossless = pt_choose_lossless(encoding, frame);
    self->is_fidelity_open = pt_is_fidelity_open(encoding);
    self->exact = self->lossless && (!is_photograph || pt_holds_classes(encoding, frame));
    self->quality = pt_choose_quality(encoding, DEFAULT_QUALITY, IN_PLACE_QUALITY);
    self->depth = format->type == PT_U8 ? 8 : is_photograph && source->stored_bits > 10 ? 12 : 10;
    uint64_t pixels = format->width * format->height;
    bool is_light = has_half_chroma(self) || format->color == PT_GRAY;
    self->memory = pixels * pt_type_size(format->type) *
                   ((is_light ? HALF_CHROMA_BYTES : FULL_CHROMA_BYTES) +
                    (format->alpha ? HALF_CHROMA_BYTES : 0));
    if (pt_avif_check_pixels(pixels, error) &&
        pt_whole_check_memory(self->context, pt_avif_codec.title, format, self->memory, error))
        self->pixels = pt_alloc(format->height, pt_format_row_bytes(format), error);
    return self->pixels != NULL;
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    avif_encoder *self = (avif_encoder *)base;
    self->context = encoding->context;
    self->file = encoding->file;
    self->format = frame->format;
    self->keeps_all = !encoding->bare && !encoding->drops;
    return pt_metadata_move_to_blocks(metadata, &self->metadata, error) &&
           (pt_may_copy_coded(encoding, &pt_avif_codec)
                ? pt_items_read(&self->source, encoding->source, encoding->source_page->index,
                                error)
                : prepare(self, encoding, frame, error));
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    (void)error;
    avif_encoder *self = (avif_encoder *)base;
    size_t bytes = pt_format_row_bytes(&self->format);
    for (uint64_t y = 0; self->pixels && y < rows; y++)
        memcpy(self->pixels + self->rows_written++ * bytes, pixels + y * pitch, bytes);
    return true;
}

static uint32_t rescale(uint32_t value, uint32_t from, uint32_t to) {
    return (value * to + from / 2) / from;
}

static bool fit_in(const uint16_t *samples, size_t count, unsigned bits) {
    uint32_t top = (1u << bits) - 1;
    for (size_t i = 0; i < count; i++)
        if (rescale(rescale(samples[i], UINT16_MAX, top), top, UINT16_MAX) != samples[i])
            return false;
    return true;
}

/* Takes 16-bit samples down to the file's depth. */
static bool narrow(avif_encoder *self, pt_error **error) {
    uint16_t *samples = (uint16_t *)self->pixels;
    size_t count = self->format.width * self->format.height * self->format.channels;
    if (self->lossless && !fit_in(samples, count, self->depth)) {
        self->depth = 12;
        if (self->exact && !fit_in(samples, count, self->depth))
            return pt_fail(error, PT_ERROR_UNSUPPORTED,
                           "AVIF holds at most 12 bits, and these samples need 16 to stay exact; "
                           "write PNG or TIFF");
    }
    for (size_t i = 0; i < count; i++)
        samples[i] = (uint16_t)rescale(samples[i], UINT16_MAX, (1u << self->depth) - 1);
    return true;
}

static avifResult fill_gray(const avif_encoder *self, avifImage *image) {
    const pt_format *format = &self->format;
    avifResult result =
        pt_avif.avifImageAllocatePlanes(image, format->alpha ? AVIF_PLANES_ALL : AVIF_PLANES_YUV);
    size_t size = pt_type_size(format->type);
    for (size_t c = 0; result == AVIF_RESULT_OK && c < format->channels; c++)
        for (size_t y = 0; y < format->height; y++)
            pt_copy_strided(c ? image->alphaPlane + y * image->alphaRowBytes
                              : image->yuvPlanes[0] + y * image->yuvRowBytes[0],
                            (ptrdiff_t)size,
                            self->pixels + y * pt_format_row_bytes(format) + c * size,
                            (ptrdiff_t)pt_format_pixel_bytes(format), format->width, size);
    return result;
}

static avifResult fill_color(const avif_encoder *self, avifImage *image) {
    avifRGBImage rgb;
    pt_avif.avifRGBImageSetDefaults(&rgb, image);
    rgb.format = self->format.alpha ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.avoidLibYUV = AVIF_TRUE; /* its rounding depends on the processor */
    rgb.pixels = self->pixels;
    rgb.rowBytes = (uint32_t)pt_format_row_bytes(&self->format);
    return pt_avif.avifImageRGBToYUV(image, &rgb);
}

/* The image borrows these. */
static avifRWData lend(const pt_bytes *bytes) {
    return (avifRWData){bytes->size ? bytes->data : NULL, bytes->size};
}

static void describe(const avif_encoder *self, avifImage *image) {
    const pt_metadata *metadata = &self->metadata;
    pt_code_points points = {PT_SRGB_PRIMARIES, PT_SRGB_TRANSFER};
    /* A viewer would prefer the profile to code points, which are what PNG prefers. */
    if (!pt_color_find_code_points(metadata, &points) && metadata->profile.size) {
        points = (pt_code_points){PT_UNSPECIFIED_POINT, PT_UNSPECIFIED_POINT};
        image->icc = lend(&metadata->profile);
    }
    image->colorPrimaries = (avifColorPrimaries)points.primaries;
    image->transferCharacteristics = (avifTransferCharacteristics)points.transfer;
    image->matrixCoefficients =
        self->lossless && self->format.color == PT_RGB ? AVIF_MATRIX_COEFFICIENTS_IDENTITY
        : points.primaries == PT_BT2020_PRIMARIES      ? AVIF_MATRIX_COEFFICIENTS_BT2020_NCL
                                                       : AVIF_MATRIX_COEFFICIENTS_BT601;
    image->yuvRange = AVIF_RANGE_FULL;
    image->exif = lend(&metadata->exif);
    image->xmp = lend(&metadata->xmp);
    pt_item_turn turn = pt_item_turn_of(metadata->orientation);
    image->transformFlags =
        (turn.quarters ? AVIF_TRANSFORM_IROT : 0) | (turn.mirrored ? AVIF_TRANSFORM_IMIR : 0);
    /* The mirror's one member has another name in each version. */
    image->irot = (avifImageRotation){turn.quarters};
    image->imir = (avifImageMirror){turn.axis};
}

static void configure(const avif_encoder *self, avifEncoder *encoder) {
    /* One thread gives other bytes than any greater number. */
    encoder->maxThreads = (int)pt_clamp(pt_context_threads(self->context), 2, 64);
    encoder->autoTiling = AVIF_TRUE;
    encoder->speed = SPEED;
    /* This is how libavif 1 reads a quality. Alpha is always exact, as it is in WebP. */
    encoder->minQuantizer = encoder->maxQuantizer =
        self->lossless ? AVIF_QUANTIZER_LOSSLESS
                       : (int)pt_max((uint64_t)((100 - self->quality) * 63 + 50) / 100, 1);
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
    bool has_aom = pt_avif.avifCodecName(AVIF_CODEC_CHOICE_AOM, AVIF_CODEC_FLAG_CAN_ENCODE);
    if (has_aom && !self->lossless)
        pt_avif.avifEncoderSetCodecSpecificOption(encoder, "color:tune", "ssim");
}

static bool compress(avif_encoder *self, avifImage *image, avifRWData *output, pt_error **error) {
    avifResult result = (self->format.color == PT_GRAY ? fill_gray : fill_color)(self, image);
    pt_free(self->pixels);
    self->pixels = NULL;
    avifEncoder *encoder = pt_avif.avifEncoderCreate();
    if (!encoder)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    configure(self, encoder);
    if (result == AVIF_RESULT_OK)
        result = pt_avif.avifEncoderWrite(encoder, image, output);
    if (result != AVIF_RESULT_OK)
        pt_fail(error, PT_ERROR_UNSUPPORTED, "libavif cannot encode the picture: %s",
                *encoder->diag.error ? encoder->diag.error : pt_avif.avifResultToString(result));
    pt_avif.avifEncoderDestroy(encoder);
    return result == AVIF_RESULT_OK;
}

static bool encode(avif_encoder *self, avifRWData *output, pt_error **error) {
    const pt_format *format = &self->format;
    self->lossless |=
        self->is_fidelity_open && pt_has_few_colors(self->pixels, format->width * format->height,
                                                    pt_format_pixel_bytes(format));
    if (format->type == PT_U16 && !narrow(self, error))
        return false;
    avifImage *image =
        pt_avif.avifImageCreate((uint32_t)format->width, (uint32_t)format->height, self->depth,
                                format->color == PT_GRAY ? AVIF_PIXEL_FORMAT_YUV400
                                : has_half_chroma(self)  ? AVIF_PIXEL_FORMAT_YUV420
                                                         : AVIF_PIXEL_FORMAT_YUV444);
    if (!image)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    describe(self, image);
    pt_whole_enter(self->context, self->memory);
    bool done = compress(self, image, output, error);
    pt_whole_leave(self->memory);
    image->icc = image->exif = image->xmp = (avifRWData){0};
    pt_avif.avifImageDestroy(image);
    return done;
}

static bool write_items(const avif_encoder *self, const pt_items *items, pt_error **error) {
    pt_bytes file = {0};
    bool done = pt_items_rewrite(&file, items, &self->metadata, error) &&
                pt_file_append(self->file, file.data, file.size, error);
    pt_bytes_clear(&file);
    return done;
}

/* libavif cannot write the light levels of HDR. */
static bool write_encoded(const avif_encoder *self, pt_span encoded, pt_error **error) {
    pt_light_box levels[PT_LIGHT_BOXES];
    if (!pt_light_levels_give(&self->metadata, levels))
        return pt_file_append(self->file, encoded.data, encoded.size, error);
    pt_items items;
    bool done = pt_items_parse(&items, encoded, 0, error) && write_items(self, &items, error);
    pt_items_clear(&items);
    return done;
}

/* Coded data is copied last, when decoding it has shown that it is sound. */
static bool end(pt_encoder *base, pt_error **error) {
    avif_encoder *self = (avif_encoder *)base;
    const pt_items *source = &self->source;
    if (source->file.size)
        return self->keeps_all && source->pages == 1
                   ? pt_file_append(self->file, source->file.data, source->file.size, error)
                   : write_items(self, source, error);
    avifRWData output = {0};
    bool done = encode(self, &output, error) &&
                write_encoded(self, (pt_span){output.data, output.size}, error);
    pt_avif.avifRWDataFree(&output);
    return done;
}

static void close_encoder(pt_encoder *base) {
    avif_encoder *self = (avif_encoder *)base;
    pt_free(self->pixels);
    pt_items_clear(&self->source);
    pt_metadata_clear(&self->metadata);
    pt_free(self);
}

pt_encoder *pt_avif_create(pt_error **error) {
    if (!pt_library_load(&pt_libavif, pt_avif_codec.title, error))
        return NULL;
    pt_encoder calls = {begin, write_rows, end, .close = close_encoder};
    return pt_encoder_new(sizeof(avif_encoder), calls, error);
}
