#include "base/simd.h"
#include "io/fidelity.h"
#include "io/file.h"
#include "io/metadata/color.h"
#include "io/webp/codec.h"

enum { DEFAULT_QUALITY = 80, IN_PLACE_QUALITY = 95, LOSSY_METHOD = 4, LOSSLESS_LEVEL = 6 };

/* What libwebp was measured to take for a pixel, with our own copy of it. */
enum { LOSSY_BYTES = 12, LOSSLESS_BYTES = 36 };

typedef struct webp_encoder {
    pt_encoder base;
    pt_context *context;
    pt_file *file;
    pt_format format;
    WebPConfig config;
    bool is_fidelity_open;
    uint32_t *argb; /* NULL if the source's picture is copied */
    uint64_t rows_written;
    pt_span whole_copy; /* the source, if nothing at all changes */
    pt_webp_parts source;
    pt_metadata metadata;
    pt_bytes unknown_chunks, encoded;
} webp_encoder;

static void make_lossless(WebPConfig *config, int level) {
    config->exact = true;
    config->thread_level = 0;
    pt_webp.WebPConfigLosslessPreset(config, level ? level : LOSSLESS_LEVEL);
}

static bool configure(webp_encoder *self, const pt_encoding *encoding, const pt_frame *frame,
                      pt_error **error) {
    WebPConfig *config = &self->config;
    const pt_page *source = encoding->source_page;
    if (pt_is_lossless_asked_for(encoding) && encoding->may_round && !encoding->change->type)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "WebP holds 8 bits, and the input has %u; write AVIF or PNG, or give "
                       "{{depth=8}}",
                       source->stored_bits);
    if (!pt_webp.WebPConfigInitInternal(
            config, WEBP_PRESET_DEFAULT,
            (float)pt_choose_quality(encoding, DEFAULT_QUALITY, IN_PLACE_QUALITY),
            WEBP_ENCODER_ABI_VERSION))
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "this libwebp is not the one built for");
    config->method = LOSSY_METHOD;
    config->thread_level = pt_context_threads(encoding->context) > 1;
    self->is_fidelity_open = pt_is_fidelity_open(encoding);
    if (pt_choose_lossless(encoding, frame))
        make_lossless(config, encoding->level);
    return true;
}

static uint64_t memory_needed(const webp_encoder *self) {
    return self->format.width * self->format.height *
           (self->config.lossless || self->format.alpha ? LOSSLESS_BYTES : LOSSY_BYTES);
}

static bool inherit(webp_encoder *self, const pt_encoding *encoding, pt_error **error) {
    pt_span file;
    if (!pt_whole_file(encoding->source, &file, error) ||
        !pt_webp_split(file, &self->source, error))
        return false;
    if (encoding->bare || encoding->drops)
        return true;
    if (pt_may_copy_coded(encoding, &pt_webp_codec))
        self->whole_copy = file;
    return !encoding->replaces_source ||
           pt_webp_copy_unknown(&self->unknown_chunks, self->source.chunks, error);
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    webp_encoder *self = (webp_encoder *)base;
    self->context = encoding->context;
    self->file = encoding->file;
    self->format = frame->format;
    if (!pt_color_widen_gray_profile(metadata, error) ||
        !pt_metadata_move_to_blocks(metadata, &self->metadata, error) ||
        (encoding->source_codec == &pt_webp_codec && !inherit(self, encoding, error)))
        return false;
    if (pt_may_copy_coded(encoding, &pt_webp_codec))
        return true;
    if (configure(self, encoding, frame, error) &&
        pt_whole_check_memory(self->context, pt_webp_codec.title, &self->format,
                              memory_needed(self), error))
        self->argb =
            pt_alloc(frame->format.width * frame->format.height, sizeof *self->argb, error);
    return self->argb != NULL;
}

PT_INLINE void pack_row(uint32_t *to, const uint8_t *from, size_t width, size_t channels) {
    size_t step = channels >= 3;
    for (size_t x = 0; x < width; x++, from += channels)
        to[x] = (channels % 2 ? 0xffu : from[channels - 1]) << 24 | (uint32_t)from[0] << 16 |
                (uint32_t)from[step] << 8 | from[2 * step];
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    (void)error;
    webp_encoder *self = (webp_encoder *)base;
    size_t width = self->format.width;
    for (uint64_t y = 0; self->argb && y < rows; y++) {
        uint32_t *to = self->argb + self->rows_written++ * width;
        if (self->format.channels == 3)
            pack_row(to, pixels + y * pitch, width, 3);
        else
            pack_row(to, pixels + y * pitch, width, self->format.channels);
    }
    return true;
}

static int collect(const uint8_t *data, size_t bytes, const WebPPicture *picture) {
    return !bytes || pt_bytes_append(picture->custom_ptr, data, bytes, NULL);
}

static bool encode(webp_encoder *self, pt_error **error) {
    if (self->is_fidelity_open &&
        pt_has_few_colors(self->argb, self->format.width * self->format.height, sizeof *self->argb))
        make_lossless(&self->config, 0);
    WebPPicture picture;
    pt_webp.WebPPictureInitInternal(&picture, WEBP_ENCODER_ABI_VERSION);
    picture.use_argb = true;
    picture.width = picture.argb_stride = (int)self->format.width;
    picture.height = (int)self->format.height;
    picture.argb = self->argb;
    picture.writer = collect;
    picture.custom_ptr = &self->encoded;
    pt_whole_enter(self->context, memory_needed(self));
    bool done = pt_webp.WebPEncode(&self->config, &picture);
    WebPEncodingError status = picture.error_code;
    pt_webp.WebPPictureFree(&picture);
    pt_whole_leave(memory_needed(self));
    if (done)
        return true;
    if (status == VP8_ENC_ERROR_PARTITION0_OVERFLOW || status == VP8_ENC_ERROR_PARTITION_OVERFLOW ||
        status == VP8_ENC_ERROR_FILE_TOO_BIG)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "the picture has more detail than a lossy WebP can hold; lower {{quality}}, "
                       "or write AVIF or JPEG");
    return pt_fail(error, PT_ERROR_MEMORY, "out of memory while compressing");
}

/* Coded data is copied last, when decoding it has shown that it is sound. */
static bool end(pt_encoder *base, pt_error **error) {
    webp_encoder *self = (webp_encoder *)base;
    if (self->whole_copy.size)
        return pt_file_append(self->file, self->whole_copy.data, self->whole_copy.size, error);
    pt_webp_parts parts = self->source;
    if (self->argb &&
        !(encode(self, error) && pt_webp_split(pt_span_of(&self->encoded), &parts, error)))
        return false;
    WebPBitstreamFeatures features = {0};
    pt_webp.WebPGetFeaturesInternal(parts.coded.data, parts.coded.size, &features,
                                    WEBP_DECODER_ABI_VERSION);
    return pt_webp_join(self->file,
                        &(pt_webp_parts){.chunks = pt_span_of(&self->unknown_chunks),
                                         .coded = parts.coded,
                                         .profile = pt_span_of(&self->metadata.profile),
                                         .exif = pt_span_of(&self->metadata.exif),
                                         .xmp = pt_span_of(&self->metadata.xmp),
                                         .width = (uint32_t)self->format.width,
                                         .height = (uint32_t)self->format.height,
                                         .alpha = features.has_alpha},
                        error);
}

static void close_encoder(pt_encoder *base) {
    webp_encoder *self = (webp_encoder *)base;
    pt_free(self->argb);
    pt_metadata_clear(&self->metadata);
    pt_bytes_clear(&self->unknown_chunks);
    pt_bytes_clear(&self->encoded);
    pt_free(self);
}

pt_encoder *pt_webp_create(pt_error **error) {
    if (!pt_library_load(&pt_libwebp, pt_webp_codec.title, error))
        return NULL;
    pt_encoder calls = {begin, write_rows, end, .close = close_encoder};
    return pt_encoder_new(sizeof(webp_encoder), calls, error);
}
