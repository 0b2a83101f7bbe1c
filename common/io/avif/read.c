#include <inttypes.h>
#include <math.h>

#include "io/avif/codec.h"
#include "io/isobmff/av1.h"
#include "io/isobmff/rewrite.h"
#include "io/isobmff/scrub.h"
#include "io/signatures.h"

typedef struct avif_rows {
    pt_whole_rows whole;
    avifDecoder *decoder;
    pt_bytes extract;   /* a further page as a file, since libavif reads only the first */
    uint64_t left, top; /* of the part that is shown */
    uint8_t *pixels;
} avif_rows;

bool pt_avif_check_pixels(uint64_t pixels, pt_error **error) {
    const uint64_t limit = (uint64_t)AVIF_DEFAULT_IMAGE_SIZE_LIMIT;
    return pixels <= limit ||
           pt_fail(error, PT_ERROR_LIMIT,
                   "AVIF is limited to %" PRIu64 " pixels, and the image has %" PRIu64, limit,
                   pixels);
}

static bool check(const avifDecoder *decoder, avifResult result, pt_error **error) {
    if (result == AVIF_RESULT_OK)
        return true;
    if (result == AVIF_RESULT_TRUNCATED_DATA)
        return pt_fail_truncated(error);
    if (result == AVIF_RESULT_OUT_OF_MEMORY)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    if (result == AVIF_RESULT_NO_CODEC_AVAILABLE)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "this libavif was built without a decoder");
    if (result == AVIF_RESULT_REFORMAT_FAILED)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "libavif cannot convert colours with the matrix coefficients %u",
                       decoder->image->matrixCoefficients);
    const char *detail = decoder->diag.error;
    return pt_fail(error, PT_ERROR_DATA, "the AVIF is corrupt: %s",
                   *detail ? detail : pt_avif.avifResultToString(result));
}

static bool scan(pt_contents *contents, pt_error **error) {
    return pt_library_load(&pt_libavif, pt_avif_codec.title, error) &&
           pt_items_scan(contents, error);
}

static void close_decoder(avif_rows *self) {
    if (self->decoder)
        pt_avif.avifDecoderDestroy(self->decoder);
    self->decoder = NULL;
}

static void release(pt_whole_rows *whole) {
    avif_rows *self = (avif_rows *)whole;
    close_decoder(self);
    pt_bytes_clear(&self->extract);
    pt_free(self->pixels);
    self->pixels = NULL;
}

static bool decode(pt_whole_rows *whole, pt_decoded *decoded, pt_error **error) {
    avif_rows *self = (avif_rows *)whole;
    const pt_format *format = &whole->format;
    const avifImage *image = self->decoder->image;
    uint32_t width = image->width, height = image->height, depth = image->depth;
    if (!check(self->decoder, pt_avif.avifDecoderNextImage(self->decoder), error))
        return false;
    image = self->decoder->image;
    if (image->width != width || image->height != height || image->depth != depth)
        return pt_fail(error, PT_ERROR_DATA,
                       "the AVIF is corrupt: its picture is not what its header says");
    avifRGBImage rgb;
    size_t pixel_bytes = (3 + format->alpha) * pt_type_size(format->type);
    pt_avif.avifRGBImageSetDefaults(&rgb, image);
    rgb.format = format->alpha ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.rowBytes = width * (uint32_t)pixel_bytes;
    rgb.pixels = self->pixels = pt_alloc(height, rgb.rowBytes, error);
    if (!rgb.pixels || !check(self->decoder, pt_avif.avifImageYUVToRGB(image, &rgb), error))
        return false;
    close_decoder(self);
    *decoded =
        (pt_decoded){.pixels = rgb.pixels + self->top * rgb.rowBytes + self->left * pixel_bytes,
                     .pitch = rgb.rowBytes,
                     .bits = depth};
    return true;
}

static double fraction(uint32_t numerator, uint32_t denominator) {
    return (double)(int32_t)numerator / denominator;
}

/* The clean aperture has a size, and the distance of its centre from the picture's. */
static bool crop_side(double length, double shift, uint64_t *side, uint64_t *start) {
    double first = floor(((double)*side - length) / 2 + shift), count = floor(length + 0.5);
    if (!(first >= 0 && count >= 1 && first + count <= (double)*side))
        return false;
    *start = (uint64_t)first;
    *side = (uint64_t)count;
    return true;
}

static bool crop(avif_rows *self, pt_format *format, pt_error **error) {
    const avifImage *image = self->decoder->image;
    const avifCleanApertureBox *box = &image->clap;
    return !(image->transformFlags & AVIF_TRANSFORM_CLAP) ||
           (box->widthD && box->heightD && box->horizOffD && box->vertOffD &&
            crop_side(fraction(box->widthN, box->widthD), fraction(box->horizOffN, box->horizOffD),
                      &format->width, &self->left) &&
            crop_side(fraction(box->heightN, box->heightD), fraction(box->vertOffN, box->vertOffD),
                      &format->height, &self->top)) ||
           pt_fail(error, PT_ERROR_DATA, "the AVIF is corrupt: its crop lies outside its picture");
}

/* Where the quantizer cannot be told, plain RGB is the sign: only lossless files have it. */
static bool is_lossless(const pt_items *items, const avifImage *image) {
    uint32_t coded = pt_items_first_coded(items);
    int quantizer = -1;
    PT_EACH (const pt_extent, extent, items->extents)
        if (extent->item == coded && quantizer < 0)
            quantizer = pt_av1_base_quantizer(extent->data);
    return quantizer < 0 ? image->matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY
                         : quantizer == 0;
}

static bool parse(avif_rows *self, const pt_items *items, pt_error **error) {
    if (items->page && !pt_items_extract(&self->extract, items, error))
        return false;
    pt_span file = items->page ? pt_span_of(&self->extract) : items->file;
    avifDecoder *decoder = self->decoder = pt_avif.avifDecoderCreate();
    if (!decoder)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    const pt_context *context = self->whole.contents->context;
    decoder->maxThreads = (int)pt_context_threads(context);
    decoder->strictFlags = AVIF_STRICT_DISABLED; /* real files break these rules */
    decoder->imageDimensionLimit = 0;
    decoder->ignoreExif = decoder->ignoreXMP = AVIF_TRUE;
    return check(decoder, pt_avif.avifDecoderSetIOMemory(decoder, file.data, file.size), error) &&
           check(decoder, pt_avif.avifDecoderParse(decoder), error);
}

static bool describe(pt_whole_rows *whole, const pt_items *items, pt_page *page, pt_error **error) {
    avif_rows *self = (avif_rows *)whole;
    const pt_context *context = self->whole.contents->context;
    uint64_t pixels;
    if (!pt_items_check_size(items, context, &pixels, error) ||
        !pt_avif_check_pixels(pixels, error) || !parse(self, items, error) ||
        !pt_items_take_metadata(items, &page->metadata, error))
        return false;
    const avifImage *image = self->decoder->image;
    /* An animation keeps its profile in its track. */
    if (!page->metadata.profile.size && image->icc.size &&
        !pt_bytes_append(&page->metadata.profile, image->icc.data, image->icc.size, error))
        return false;
    bool is_gray = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 &&
                   pt_icc_color(&page->metadata.profile) != PT_RGB;
    pt_format *format = &page->format;
    *format = pt_whole_format(image->width, image->height, is_gray, self->decoder->alphaPresent,
                              image->depth);
    page->lossy = !is_lossless(items, image);
    page->compression = page->lossy ? "lossy" : "lossless";
    page->stored_bits = image->depth;
    page->may_narrow = image->depth > 8;
    /* The planes, which a grid has twice, and then RGB. */
    self->whole.decoding_bytes =
        format->width * format->height * 3 * (3 + format->alpha) * pt_type_size(format->type);
    pt_code_points points = {image->colorPrimaries, image->transferCharacteristics};
    return pt_page_check(context, format, error) && crop(self, format, error) &&
           pt_items_take_code_points(items, points, is_gray, &page->metadata, error);
}

static pt_rows *open_page(const pt_contents *contents, uint64_t index, pt_page *page,
                          pt_error **error) {

    avif_rows *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (avif_rows){.whole = {.base = pt_whole_rows_calls,
                                  .contents = contents,
                                  .title = pt_avif_codec.title,
                                  .decode = decode,
                                  .release = release}};
    return pt_items_open(&self->whole, index, describe, page, error);
}

const pt_codec pt_avif_codec = {
    .name = "avif",
    .title = "AVIF",
    .extensions = {"avif"},
    .recognize = pt_is_avif,
    .scan = scan,
    .open = open_page,
    .compressions = (const pt_compression[]){{"auto", 0}, {"lossy", 0}, {"lossless", 0}, {0}},
    .types = 1u << PT_U8 | 1u << PT_U16,
    .max_side = AVIF_DEFAULT_IMAGE_DIMENSION_LIMIT,
    .has_alpha = true,
    .has_code_points = true,
    .create = pt_avif_create,
    .needs_scrub = pt_items_need_scrub,
    .scrub = pt_items_scrub,
};
