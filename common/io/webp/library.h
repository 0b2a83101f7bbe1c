/* libwebp. Load `pt_libwebp` before the first call through `pt_webp`. */
#ifndef PT_IO_WEBP_LIBRARY_H
#define PT_IO_WEBP_LIBRARY_H

#include <webp/decode.h>
#include <webp/encode.h>

#include "base/library.h"

#define PT_WEBP_FUNCTIONS(X)                                                                       \
    X(WebPConfigInitInternal)                                                                      \
    X(WebPConfigLosslessPreset)                                                                    \
    X(WebPDecode)                                                                                  \
    X(WebPEncode)                                                                                  \
    X(WebPGetFeaturesInternal)                                                                     \
    X(WebPInitDecoderConfigInternal)                                                               \
    X(WebPPictureFree)                                                                             \
    X(WebPPictureInitInternal)

typedef struct pt_webp_functions {
    PT_WEBP_FUNCTIONS(PT_FUNCTION_POINTER)
} pt_webp_functions;

extern pt_webp_functions pt_webp;
extern pt_library pt_libwebp;

#endif
