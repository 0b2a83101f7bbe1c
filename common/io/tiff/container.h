/* Where a TIFF's blocks and directories go. Normally all blocks come first: ImageJ needs a stack's
 * pixels in one run, and only at the end is it known whether the file needs BigTIFF's offsets. A
 * cloud-optimized file has its directories first, and then its levels from the smallest on, so its
 * blocks wait until the end. */
#ifndef PT_IO_TIFF_CONTAINER_H
#define PT_IO_TIFF_CONTAINER_H

#include <pixtally/store.h>

#include "io/tiff/levels.h"

/* One directory in the making. Starts zeroed. */
typedef struct pt_tiff_image {
    pt_fields fields;
    pt_bytes offsets, sizes; /* of the blocks so far, in 64 bits */
    uint32_t level;          /* 0 for the page itself */
} pt_tiff_image;

/* An image and its mask, whose blocks alternate in the file. */
enum { PT_TIFF_PICTURE, PT_TIFF_MASK, PT_TIFF_PARTS };

typedef struct pt_tiff_images {
    uint32_t levels; /* below the page */
    bool has_mask;
    pt_tiff_image at[1 + PT_MAX_LEVELS][PT_TIFF_PARTS];
} pt_tiff_images;

void pt_tiff_images_clear(pt_tiff_images *images);

/* Starts zeroed. */
typedef struct pt_tiff_container {
    pt_file *file;
    pt_context *context;
    pt_layout layout;
    bool is_streamed; /* the header was right from the start */
    bool is_cloud_optimized, has_mask;
    pt_store *waiting; /* the directories, until the end */
    uint64_t waiting_bytes, directories;
    struct {
        pt_store *store;
        uint64_t bytes;
    } levels[1 + PT_MAX_LEVELS];
    uint32_t tail; /* the last four bytes of the block that is under way */
} pt_tiff_container;

/* `known_bytes` is the size of the file's only blocks, which a pipe then gets at once, or else 0.
 * `other_bytes` is then enough for its directory. */
bool pt_tiff_container_start(pt_tiff_container *container, const pt_encoding *encoding,
                             bool cloud_optimized, uint64_t known_bytes, uint64_t other_bytes,
                             pt_error **error);

/* Adds an image's next block. One of no bytes is left out of the file. */
bool pt_tiff_put_block(pt_tiff_container *container, pt_tiff_image *image, const uint8_t *data,
                       size_t bytes, pt_error **error);
bool pt_tiff_copy_block(pt_tiff_container *container, pt_tiff_image *image, pt_infile *source,
                        uint64_t offset, uint64_t bytes, pt_error **error);

/* For a block that the caller writes to the file. */
bool pt_tiff_note_block(pt_tiff_image *image, uint64_t offset, uint64_t bytes, pt_error **error);

/* Adds the directories of a page whose blocks are complete. */
bool pt_tiff_put_page(pt_tiff_container *container, pt_tiff_images *images,
                      bool levels_in_subdirectories, pt_error **error);

/* `first` has further fields for the first directory. */
bool pt_tiff_container_finish(pt_tiff_container *container, const pt_fields *first,
                              pt_error **error);
void pt_tiff_container_clear(pt_tiff_container *container);

/* A directory takes less room than this in the file. */
static inline size_t pt_tiff_fields_bytes(const pt_fields *fields) {
    return 4 * sizeof(size_t) + fields->list.size + fields->values.size;
}

#endif
