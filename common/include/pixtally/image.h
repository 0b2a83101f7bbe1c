/* Whole images in memory: the caller's, the library's or a device's. */
#ifndef PIXTALLY_IMAGE_H
#define PIXTALLY_IMAGE_H

#include <pixtally/chain.h>

PT_BEGIN_DECLS

/* Any number of threads may read an image at once, while none writes it. The caller owns each image
 * that it makes or is given, and frees it before its context. */
typedef struct pt_image pt_image;

/* Uses `pixels` in place, so they must outlive the image. They and `pitch` are aligned to the
 * sample size; a pitch of 0 means packed rows. */
PT_API pt_image *pt_image_wrap(const pt_format *format, void *pixels, size_t pitch,
                               pt_error **error);

/* Uninitialised host memory. With a named OpenCL device it is pinned, and so moves fastest. */
PT_API pt_image *pt_image_new(pt_context *context, const pt_format *format, pt_error **error);

/* Nulls the handle. */
PT_API void pt_image_free(pt_image **image);

/* Borrowed. */
PT_API const pt_format *pt_image_format(const pt_image *image);

/* Borrowed; NULL if it has none. A result of pt_apply has what its chain made of the input's. */
PT_API const pt_meaning *pt_image_meaning(const pt_image *image);

/* Copies it, with its profile. NULL removes it. */
PT_API bool pt_image_set_meaning(pt_image *image, const pt_meaning *meaning, pt_error **error);

/* Borrowed; NULL if the pixels are on a device. `pitch` may be NULL. */
PT_API void *pt_image_pixels(const pt_image *image, size_t *pitch);

/* Copies the pixels out, from wherever they are. A pitch of 0 means packed rows. */
PT_API bool pt_image_read(const pt_image *image, void *pixels, size_t pitch, pt_error **error);

/* The image as one frame. Borrowed. */
PT_API const pt_input *pt_image_input(const pt_image *image);

/* Like pt_run, for a chain that makes one image. If `*result` is NULL it receives a new image,
 * which stays where the chain ran, so that a later call can use it without a transfer; an empty
 * chain thus uploads. Otherwise `*result` must have the resulting format, and must not share memory
 * with the input. Thread-safe. */
PT_API bool pt_apply(pt_context *context, const pt_chain *chain, const pt_input *input,
                     pt_image **result, const pt_observer *observer, pt_error **error);

PT_END_DECLS

#endif
