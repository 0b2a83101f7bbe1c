/* The registry of codecs. One whose library is heavy has it loaded when a file first needs it. */
#include "io/codec.h"

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>

#include "base/sizes.h"
#include "io/signatures.h"
#include "io/tiff/library.h"

#define FORMATS "PNG, TIFF, JPEG, WebP, AVIF, HEIC or NPY"

typedef struct registration {
    const pt_codec *codec;
    pt_library *library; /* NULL if the codec needs none, or loads it itself */
    /* With a library: the codec's `create`, after loading it. */
    pt_encoder *(*load_and_create)(pt_error **error);
} registration;

static pt_encoder *create_tiff(pt_error **error) {
    return pt_library_load(&pt_libtiff, pt_tiff_codec.title, error) ? pt_tiff_codec.create(error)
                                                                    : NULL;
}

static const registration registry[] = {
    {.codec = &pt_png_codec},
    {.codec = &pt_tiff_codec, .library = &pt_libtiff, .load_and_create = create_tiff},
    {.codec = &pt_jpeg_codec},
    {.codec = &pt_npy_codec},
    {.codec = &pt_webp_codec},
    {.codec = &pt_avif_codec},
    {.codec = &pt_heif_codec},
};

/* What is handed out: the registered codecs, with `load_and_create` in place. */
static pt_codec codecs[PT_COUNT(registry)];

static void fill_codecs(void) {
    for (size_t i = 0; i < PT_COUNT(registry); i++) {
        codecs[i] = *registry[i].codec;
        if (registry[i].library)
            codecs[i].create = registry[i].load_and_create;
    }
}

static const pt_codec *codec_at(size_t index) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_codecs);
    return registry[index].library ? &codecs[index] : registry[index].codec;
}

const pt_codec *pt_codec_by_name(const char *extension) {
    extension += *extension == '.';
    for (size_t i = 0; i < PT_COUNT(registry); i++)
        for (const char *const *known = registry[i].codec->extensions; *known; known++)
            if (g_ascii_strcasecmp(extension, *known) == 0)
                return codec_at(i);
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
    for (size_t i = 0; i < PT_COUNT(registry); i++) {
        const registration *entry = &registry[i];
        if (entry->codec->recognize(head))
            return !entry->library || pt_library_load(entry->library, entry->codec->title, error)
                       ? codec_at(i)
                       : NULL;
    }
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
