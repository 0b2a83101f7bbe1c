#include "io/signatures.h"
#include "io/webp/codec.h"

enum { LOSSLESS_FORMAT = 2, MAX_LOSSLESS_LEVEL = 9 };

typedef struct webp_rows {
    pt_whole_rows whole;
    pt_webp_parts parts;
    uint8_t *pixels;
} webp_rows;

static bool fail_with(VP8StatusCode status, pt_error **error) {
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    return pt_fail(error, PT_ERROR_DATA, "the WebP is corrupt: its picture cannot be decoded");
}

static bool split(const pt_contents *contents, pt_webp_parts *parts, pt_error **error) {
    pt_span file;
    return pt_whole_file(contents, &file, error) && pt_webp_split(file, parts, error);
}

static bool scan(pt_contents *contents, pt_error **error) {
    pt_webp_parts parts;
    if (!pt_library_load(&pt_libwebp, pt_webp_codec.title, error) ||
        !split(contents, &parts, error))
        return false;
    contents->animated = parts.animated;
    return true;
}

/* An animation's frame may cover only a part of the canvas, and the rest is transparent. */
static bool decode(pt_whole_rows *whole, pt_decoded *decoded, pt_error **error) {
    webp_rows *self = (webp_rows *)whole;
    const pt_format *format = &whole->format;
    size_t pitch = pt_format_row_bytes(format);
    size_t start = self->parts.top * pitch + (size_t)self->parts.left * format->channels;
    self->pixels =
        (self->parts.animated ? pt_alloc_zeroed : pt_alloc)(format->height, pitch, error);
    if (!self->pixels)
        return false;
    WebPDecoderConfig config;
    pt_webp.WebPInitDecoderConfigInternal(&config, WEBP_DECODER_ABI_VERSION);
    config.options.use_threads = pt_context_threads(whole->contents->context) > 1;
    config.output.colorspace = format->alpha ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA =
        (WebPRGBABuffer){self->pixels + start, (int)pitch, format->height * pitch - start};
    VP8StatusCode status =
        pt_webp.WebPDecode(self->parts.coded.data, self->parts.coded.size, &config);
    *decoded = (pt_decoded){.pixels = self->pixels, .pitch = pitch, .bits = 8};
    return status == VP8_STATUS_OK || fail_with(status, error);
}

static void release(pt_whole_rows *whole) {
    webp_rows *self = (webp_rows *)whole;
    pt_free(self->pixels);
    self->pixels = NULL;
}

static bool describe(const pt_webp_parts *parts, pt_page *page, pt_error **error) {
    WebPBitstreamFeatures features;
    VP8StatusCode status = pt_webp.WebPGetFeaturesInternal(parts->coded.data, parts->coded.size,
                                                           &features, WEBP_DECODER_ABI_VERSION);
    if (status != VP8_STATUS_OK)
        return fail_with(status, error);
    uint32_t coded_width = (uint32_t)features.width, coded_height = (uint32_t)features.height;
    uint32_t width = parts->width ? parts->width : coded_width;
    uint32_t height = parts->width ? parts->height : coded_height;
    bool fills = coded_width == width && coded_height == height;
    if (parts->left + coded_width > width || parts->top + coded_height > height ||
        (!fills && !parts->animated))
        return pt_fail(error, PT_ERROR_DATA,
                       "the WebP is corrupt: its picture does not fit its canvas");
    page->format = pt_whole_format(width, height, false, features.has_alpha || !fills, 8);
    page->lossy = features.format != LOSSLESS_FORMAT;
    page->compression = page->lossy ? "lossy" : "lossless";
    page->stored_bits = 8;
    pt_metadata *metadata = &page->metadata;
    return (!parts->profile.size ||
            pt_bytes_append(&metadata->profile, parts->profile.data, parts->profile.size, error)) &&
           pt_metadata_take_xmp(metadata, parts->xmp.data, parts->xmp.size, error) &&
           pt_metadata_find_exif(metadata, parts->exif.data, parts->exif.size, error);
}

static pt_rows *open_page(const pt_contents *contents, uint64_t index, pt_page *page,
                          pt_error **error) {
    (void)index;
    pt_webp_parts parts;
    if (!split(contents, &parts, error) || !describe(&parts, page, error) ||
        !pt_page_check(contents->context, &page->format, error))
        return NULL;
    webp_rows *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    /* Lossless data, as alpha is too, is decoded whole before it is converted. */
    uint64_t pixel_bytes = page->format.channels + (page->lossy && !page->format.alpha ? 0 : 4);
    *self = (webp_rows){
        .whole = {.base = pt_whole_rows_calls,
                  .contents = contents,
                  .title = pt_webp_codec.title,
                  .format = page->format,
                  .decoding_bytes = page->format.width * page->format.height * pixel_bytes,
                  .decode = decode,
                  .release = release},
        .parts = parts};
    return &self->whole.base;
}

const pt_codec pt_webp_codec = {
    .name = "webp",
    .title = "WebP",
    .extensions = {"webp"},
    .recognize = pt_is_webp,
    .scan = scan,
    .open = open_page,
    .compressions =
        (const pt_compression[]){{"auto", 0}, {"lossy", 0}, {"lossless", MAX_LOSSLESS_LEVEL}, {0}},
    .types = 1u << PT_U8,
    .max_side = WEBP_MAX_DIMENSION,
    .has_alpha = true,
    .create = pt_webp_create,
};
