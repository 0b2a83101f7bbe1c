/* libavif. Load `pt_libavif` before the first call through `pt_avif`. */
#ifndef PT_IO_AVIF_LIBRARY_H
#define PT_IO_AVIF_LIBRARY_H

#include <avif/avif.h>

#include "base/library.h"

#define PT_AVIF_FUNCTIONS(X)                                                                       \
    X(avifDecoderCreate)                                                                           \
    X(avifDecoderDestroy)                                                                          \
    X(avifDecoderNextImage)                                                                        \
    X(avifDecoderParse)                                                                            \
    X(avifDecoderSetIOMemory)                                                                      \
    X(avifEncoderCreate)                                                                           \
    X(avifEncoderDestroy)                                                                          \
    X(avifEncoderSetCodecSpecificOption)                                                           \
    X(avifEncoderWrite)                                                                            \
    X(avifCodecName)                                                                               \
    X(avifImageAllocatePlanes)                                                                     \
    X(avifImageCreate)                                                                             \
    X(avifImageDestroy)                                                                            \
    X(avifImageRGBToYUV)                                                                           \
    X(avifImageYUVToRGB)                                                                           \
    X(avifRGBImageSetDefaults)                                                                     \
    X(avifRWDataFree)                                                                              \
    X(avifResultToString)

typedef struct pt_avif_functions {
    PT_AVIF_FUNCTIONS(PT_FUNCTION_POINTER)
} pt_avif_functions;

extern pt_avif_functions pt_avif;
extern pt_library pt_libavif;

#endif
