/* What a page takes over from the TIFF page that it was made from: the way it is stored and, if no
 * pixel has changed, its coded blocks themselves. */
#ifndef PT_IO_TIFF_ORIGIN_H
#define PT_IO_TIFF_ORIGIN_H

#include "io/tiff/container.h"
#include "io/tiff/page.h"

/* All zeros if there is no such page, or it is plain uncompressed strips. */
typedef struct pt_tiff_origin {
    const pt_contents *contents;
    pt_tiff_place place;
    pt_tiff_levels levels;
    pt_pyramid pyramid;               /* as its levels say that they were made, or else the mean */
    uint32_t tile_width, tile_height; /* its own, or else its levels'; 0 if there are only strips */
    bool tiled, sparse, planar;
    bool lossy;
    int quality;          /* of JPEG, as far as its tables tell; or 0 */
    uint16_t subsampling; /* of JPEG's colour */
    /* If its blocks can stand in another file as they are; its levels' too: */
    bool copies, copies_levels;
    bool measured, shaded; /* as in pt_tiff_page, and whether that changes what a reader gets */
} pt_tiff_origin;

bool pt_tiff_origin_read(pt_tiff_origin *origin, const pt_encoding *encoding, pt_error **error);

/* Puts in the blocks of the first `count` levels, the page's own included, and their fields. */
bool pt_tiff_origin_copy(const pt_tiff_origin *origin, uint32_t count, pt_tiff_container *container,
                         pt_tiff_images *images, pt_error **error);

/* The PageName of a level, by which a later run makes it in the same way. */
char *pt_tiff_level_name(pt_pyramid pyramid, pt_error **error);

#endif
