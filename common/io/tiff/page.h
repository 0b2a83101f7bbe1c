/* One page of a TIFF: how it is stored, and the three ways of reading it. */
#ifndef PT_IO_TIFF_PAGE_H
#define PT_IO_TIFF_PAGE_H

#include "io/codec.h"
#include "io/tiff/handle.h"
#include "io/tiff/lab.h"

/* A file's `places` hold one of these for each page. */
typedef struct pt_tiff_place {
    uint64_t directory;
    uint64_t shift;  /* from the directory's pixels to this page's, in an ImageJ stack */
    uint64_t mask;   /* the directory of its mask, or 0 */
    uint32_t levels; /* of lower resolution */
} pt_tiff_place;

typedef struct pt_tiff_page {
    const pt_contents *contents;
    pt_tiff_place place;
    pt_tiff_handle handle;
    pt_format format; /* as delivered */

    uint16_t compression, predictor, bits, samples;
    uint16_t planes; /* 1, or one for each sample */
    pt_type type;    /* that holds a stored sample */
    bool tiled, sparse, reversed_bits;
    uint32_t block_width, block_height; /* a block is a strip or a tile */
    uint64_t blocks_across, blocks_down;
    size_t block_row_bytes; /* in one plane */

    bool jpeg_rgb;    /* libjpeg converts YCbCr */
    bool library_rgb; /* libtiff converts the colours */
    bool differences; /* at a depth where libtiff cannot undo the predictor */
    bool invert, premultiplied;
    bool measured; /* GDAL, ImageJ or OME wrote it, so its values are data rather than shades */
    bool scaled;   /* an odd depth is spread over the range of its type */
    uint32_t channels_after_alpha;
    pt_lab *lab;
    uint8_t (*palette)[3];
    uint8_t background[8]; /* a sample of a block that is left out */
} pt_tiff_page;

static inline bool pt_tiff_is_whole(unsigned bits) {
    return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

bool pt_tiff_scan(pt_contents *contents, pt_error **error);

/* Fills in a zeroed `tiff`, and `page`. Close it whatever the outcome. */
bool pt_tiff_page_open(pt_tiff_page *tiff, const pt_contents *contents, pt_tiff_place place,
                       pt_page *page, pt_error **error);
void pt_tiff_page_close(pt_tiff_page *tiff);

/* Another handle, set up to decode the page. */
bool pt_tiff_page_handle(const pt_tiff_page *tiff, pt_tiff_handle *handle, bool mapped,
                         pt_error **error);

/* Whether the file holds its rows almost as they are delivered. */
bool pt_tiff_page_is_raw(const pt_tiff_page *tiff);

/* Makes `count` pixels from a decoded row of each plane. The planes lie `plane_bytes` apart. */
void pt_tiff_convert(const pt_tiff_page *tiff, uint8_t *to, const uint8_t *from, size_t plane_bytes,
                     size_t count, uint8_t *scratch);
size_t pt_tiff_scratch_bytes(const pt_tiff_page *tiff);

/* The last of those steps, in place. */
void pt_tiff_finish_pixels(const pt_tiff_page *tiff, uint8_t *pixels, size_t count);

/* A deflated block's checksum: sum its decoded rows from PT_TIFF_FIRST_SUM on, then check. Other
 * compressions pass. */
#define PT_TIFF_FIRST_SUM 1u

size_t pt_tiff_sum_scratch_bytes(const pt_tiff_page *tiff);
uint32_t pt_tiff_sum_rows(const pt_tiff_page *tiff, uint32_t sum, const uint8_t *rows, size_t count,
                          uint8_t *scratch);
bool pt_tiff_check_sum(const pt_tiff_page *tiff, TIFF *library, uint32_t block, uint32_t sum,
                       pt_error **error);

/* Decodes whole blocks, in parallel. */
typedef struct pt_tiff_blocks pt_tiff_blocks;

uint64_t pt_tiff_block_bytes(const pt_tiff_page *tiff);
pt_tiff_blocks *pt_tiff_blocks_new(const pt_tiff_page *tiff, pt_error **error);
bool pt_tiff_blocks_read(pt_tiff_blocks *blocks, uint64_t top, uint64_t rows, uint8_t *pixels,
                         size_t pitch, pt_error **error);
void pt_tiff_blocks_free(pt_tiff_blocks **blocks);

#endif
