/* The codecs that this build was made without. They know their files, to say what is missing. */
#include "io/codec.h"
#include "io/signatures.h"

#define ABSENT_CODEC(id, library, ...)                                                             \
    static bool scan_##id(pt_contents *contents, pt_error **error) {                               \
        (void)contents;                                                                            \
        return pt_fail(error, PT_ERROR_UNSUPPORTED,                                                \
                       "%s needs " library ", and Pixtally was built without it",                  \
                       pt_##id##_codec.title);                                                     \
    }                                                                                              \
    const pt_codec pt_##id##_codec = {.recognize = pt_is_##id, .scan = scan_##id, __VA_ARGS__}

/* It takes any picture, so that no other complaint comes first. */
#define WRITER(function)                                                                           \
    .compressions = (const pt_compression[]){{"auto", 0}, {"lossy", 0}, {"lossless", 9}, {0}},     \
    .types = PT_ALL_TYPES, .max_side = UINT64_MAX, .has_alpha = true, .create = (function)

#ifndef PT_WEBP_SONAME
static pt_encoder *create_webp(pt_error **error) {
    pt_webp_codec.scan(NULL, error);
    return NULL;
}

ABSENT_CODEC(webp, "libwebp", .name = "webp", .title = "WebP", .extensions = {"webp"},
             WRITER(create_webp));
#endif

#ifndef PT_AVIF_SONAME
static pt_encoder *create_avif(pt_error **error) {
    pt_avif_codec.scan(NULL, error);
    return NULL;
}

ABSENT_CODEC(avif, "libavif", .name = "avif", .title = "AVIF", .extensions = {"avif"},
             WRITER(create_avif));
#endif

#ifndef PT_HEIF_SONAME
ABSENT_CODEC(heif, "libheif", .name = "heic", .title = "HEIC",
             .extensions = {"heic", "heif", "hif"});
#endif
