/* The levels of lower resolution that go with a page: after it, or in its subdirectories. */
#ifndef PT_IO_TIFF_LEVELS_H
#define PT_IO_TIFF_LEVELS_H

#include "io/codec.h"

#define PT_MAX_LEVELS 32 /* below a page, which halving any TIFF to one pixel takes */

typedef struct pt_tiff_level {
    uint64_t directory, mask; /* offsets; that of the mask may be 0 */
    uint64_t width, height;
} pt_tiff_level;

/* Starts zeroed but for `page`. */
typedef struct pt_tiff_levels {
    pt_format page; /* as it is stored */
    bool in_subdirectories;
    bool has_thumbnail, has_others; /* pictures that are no levels */
    uint32_t count;
    pt_tiff_level list[PT_MAX_LEVELS]; /* the largest first */
} pt_tiff_levels;

/* The size and the number of samples. */
pt_format pt_tiff_stored_format(const pt_directory *directory);
bool pt_tiff_is_reduced(const pt_directory *directory);

/* Takes a reduced directory that follows the page. */
void pt_tiff_levels_add(pt_tiff_levels *levels, const pt_directory *directory, uint64_t offset);

/* Starts anew, with the subdirectories of this page. A damaged one counts as another picture. */
bool pt_tiff_levels_start(pt_tiff_levels *levels, pt_infile *source, pt_layout layout,
                          const pt_directory *page, pt_error **error);

/* Both of those, for a page of a file that has been scanned. */
bool pt_tiff_levels_find(pt_tiff_levels *levels, pt_infile *source, uint64_t page,
                         pt_error **error);

#endif
