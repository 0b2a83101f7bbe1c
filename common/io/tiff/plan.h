/* How a page is to be stored: as asked, and otherwise as its source was. */
#ifndef PT_IO_TIFF_PLAN_H
#define PT_IO_TIFF_PLAN_H

#include "io/pieces.h"
#include "io/tiff/coding.h"
#include "io/tiff/origin.h"

typedef struct pt_tiff_plan {
    pt_format format; /* of the frame, with its mask as the last channel */
    pt_tiff_coding parts[PT_TIFF_PARTS];
    bool has_mask;
    pt_pyramid pyramid;
    uint32_t levels; /* below the page */
    uint32_t copied; /* so many come from the origin, the page itself first */
    bool is_cloud_optimized, levels_in_subdirectories;
    bool is_sparse; /* tiles of nothing but this sample are left out: */
    uint8_t background[8];
} pt_tiff_plan;

/* A frame, and what its file will say of it. */
typedef struct pt_tiff_request {
    const pt_encoding *encoding;
    const pt_frame *frame;
    const pt_metadata *metadata;
    pt_dialect dialect;
} pt_tiff_request;

/* The ways of io/packer/packer.h. */
unsigned pt_tiff_allow_packing(const pt_tiff_request *request);

bool pt_tiff_plan_page(pt_tiff_plan *plan, const pt_tiff_request *request,
                       const pt_tiff_origin *origin, pt_error **error);

/* Codes rows of the frame's format, each as wide as a block, as the picture's block followed by the
 * mask's. The piece's `checksum` is then the size of the mask's. Samples of under 8 bits come
 * packed in strips, and one to a byte in tiles. */
bool pt_tiff_encode_piece(const pt_tiff_plan *plan, pt_piece *piece, pt_bytes *scratch,
                          pt_error **error);
bool pt_tiff_emit_piece(const pt_tiff_plan *plan, const pt_piece *piece,
                        pt_tiff_container *container, pt_tiff_image images[PT_TIFF_PARTS],
                        pt_error **error);

#endif
