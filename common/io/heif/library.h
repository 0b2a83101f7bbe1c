/* libheif. Load `pt_libheif` before the first call through `pt_heif`. */
#ifndef PT_IO_HEIF_LIBRARY_H
#define PT_IO_HEIF_LIBRARY_H

#include <libheif/heif.h>

#include "base/library.h"

#define PT_HEIF_FUNCTIONS(X)                                                                       \
    X(heif_context_alloc)                                                                          \
    X(heif_context_free)                                                                           \
    X(heif_context_get_primary_image_handle)                                                       \
    X(heif_context_read_from_memory_without_copy)                                                  \
    X(heif_context_set_max_decoding_threads)                                                       \
    X(heif_decode_image)                                                                           \
    X(heif_decoding_options_alloc)                                                                 \
    X(heif_decoding_options_free)                                                                  \
    X(heif_get_version)                                                                            \
    X(heif_get_version_number)                                                                     \
    X(heif_image_get_bits_per_pixel_range)                                                         \
    X(heif_image_get_height)                                                                       \
    X(heif_image_get_plane_readonly)                                                               \
    X(heif_image_get_width)                                                                        \
    X(heif_image_handle_get_height)                                                                \
    X(heif_image_handle_get_luma_bits_per_pixel)                                                   \
    X(heif_image_handle_get_width)                                                                 \
    X(heif_image_handle_has_alpha_channel)                                                         \
    X(heif_image_handle_is_premultiplied_alpha)                                                    \
    X(heif_image_handle_release)                                                                   \
    X(heif_image_release)                                                                          \
    X(heif_init)

typedef struct pt_heif_functions {
    PT_HEIF_FUNCTIONS(PT_FUNCTION_POINTER)
} pt_heif_functions;

extern pt_heif_functions pt_heif;
extern pt_library pt_libheif;

#endif
