/* The registry of codecs. One whose library is heavy loads it when a file first needs it. */
#include "io/codec.h"

#include <glib.h>
#include <inttypes.h>

#include "base/sizes.h"
#include "io/signatures.h"

#define FORMATS "PNG, TIFF, JPEG, WebP, AVIF, HEIC or NPY"

static const pt_codec *const codecs[] = {&pt_png_codec, &pt_tiff_codec, &pt_jpeg_codec,
                                         &pt_npy_codec, &pt_webp_codec, &pt_avif_codec,
                                         &pt_heif_codec};

const pt_codec *pt_codec_by_name(const char *extension) {
    extension += *extension == '.';
    for (size_t i = 0; i < PT_COUNT(codecs); i++)
        for (const char *const *known = codecs[i]->extensions; *known; known++)
            if (g_ascii_strcasecmp(extension, *known) == 0)
                return codecs[i];
    return NULL;
}

const char *pt_codec_find(const char *extension) {
    const pt_codec *codec = extension ? pt_codec_by_name(extension) : NULL;
    return codec ? codec->name : NULL;
}

const pt_codec *pt_codec_by_content(pt_infile *source, pt_error **error) {
    uint8_t head[PT_MAGIC_BYTES] = {0};
    size_t got;
    if (!pt_infile_read_some(source, 0, head, sizeof head, &got, error))
        return NULL;
    for (size_t i = 0; i < PT_COUNT(codecs); i++)
        if (codecs[i]->recognize(head))
            return codecs[i];
    const char *name = pt_signature_name(head);
    if (name)
        pt_fail(error, PT_ERROR_UNSUPPORTED, "%s cannot be read: this is not a " FORMATS " file",
                name);
    else if (got)
        pt_fail(error, PT_ERROR_UNSUPPORTED, "not a " FORMATS " file");
    else
        pt_fail(error, PT_ERROR_DATA, "the file is empty");
    return NULL;
}

bool pt_page_check(const pt_context *context, const pt_format *format, pt_error **error) {
    uint64_t limit = pt_context_limit_pixels(context);
    if (pt_times(format->width, format->height) > limit)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "%" PRIu64 " x %" PRIu64 " is past the limit of %" PRIu64
                       " pixels; raise {{limit-pixels}} to read it",
                       format->width, format->height, limit);
    return pt_format_check(format, error);
}

bool pt_pages_check(uint64_t pages, pt_error **error) {
    return pages <= PT_MAX_PAGES ||
           pt_fail(error, PT_ERROR_LIMIT, "the file is past the limit of %" PRIu64 " pages",
                   PT_MAX_PAGES);
}

pt_encoder *pt_encoder_new(size_t size, pt_encoder calls, pt_error **error) {
    pt_encoder *encoder = pt_alloc_zeroed(1, size, error);
    if (encoder)
        *encoder = calls;
    return encoder;
}
