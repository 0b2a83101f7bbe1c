/* From a frame's rows to the blocks of its picture and its mask. */
#include <string.h>

#include "io/samples.h"
#include "io/tiff/plan.h"

static bool is_background(const pt_tiff_plan *plan, const pt_piece *piece) {
    size_t size = pt_type_size(plan->format.type), bytes = piece->rows * piece->pitch;
    return memcmp(piece->pixels, plan->background, size) == 0 &&
           memcmp(piece->pixels, piece->pixels + size, bytes - size) == 0;
}

static bool encode_parted(const pt_tiff_plan *plan, pt_piece *piece, uint8_t *room,
                          pt_bytes *scratch, pt_error **error) {
    const pt_tiff_coding *picture = &plan->parts[PT_TIFF_PICTURE], *mask = picture + 1;
    size_t row_bytes = pt_tiff_row_bytes(picture), size = pt_format_pixel_bytes(&picture->format);
    uint64_t width = picture->format.width;
    for (uint64_t y = 0; y < piece->rows; y++) {
        const uint8_t *row = piece->pixels + y * piece->pitch;
        if (picture->bits < 8)
            pt_pack_bits(room + y * row_bytes, row, width, picture->bits);
        else
            pt_copy_strided(room + y * row_bytes, (ptrdiff_t)size, row,
                            (ptrdiff_t)pt_format_pixel_bytes(&plan->format), width, size);
    }
    if (!pt_tiff_compress(picture, (pt_tiff_rows){room, row_bytes, piece->rows}, &piece->encoded,
                          scratch, error))
        return false;
    if (!plan->has_mask)
        return true;
    size_t picture_bytes = piece->encoded.size;
    row_bytes = pt_tiff_row_bytes(mask);
    for (uint64_t y = 0; y < piece->rows; y++)
        pt_alpha_to_bits(room + y * row_bytes, piece->pixels + y * piece->pitch, &plan->format,
                         width);
    bool done = pt_tiff_compress(mask, (pt_tiff_rows){room, row_bytes, piece->rows},
                                 &piece->encoded, scratch, error);
    piece->checksum = piece->encoded.size - picture_bytes;
    return done;
}

bool pt_tiff_encode_piece(const pt_tiff_plan *plan, pt_piece *piece, pt_bytes *scratch,
                          pt_error **error) {
    const pt_tiff_coding *picture = &plan->parts[PT_TIFF_PICTURE];
    if (plan->is_sparse && is_background(plan, piece))
        return true;
    if (!plan->has_mask && (picture->bits >= 8 || !picture->tiled))
        return pt_tiff_compress(picture, (pt_tiff_rows){piece->pixels, piece->pitch, piece->rows},
                                &piece->encoded, scratch, error);
    uint8_t *room = pt_alloc(piece->rows, pt_tiff_row_bytes(picture), error);
    bool done = room && encode_parted(plan, piece, room, scratch, error);
    pt_free(room);
    return done;
}

bool pt_tiff_emit_piece(const pt_tiff_plan *plan, const pt_piece *piece,
                        pt_tiff_container *container, pt_tiff_image images[PT_TIFF_PARTS],
                        pt_error **error) {
    size_t picture_bytes = piece->encoded.size - piece->checksum;
    return pt_tiff_put_block(container, &images[PT_TIFF_PICTURE], piece->encoded.data,
                             picture_bytes, error) &&
           (!plan->has_mask ||
            pt_tiff_put_block(container, &images[PT_TIFF_MASK], piece->encoded.data + picture_bytes,
                              piece->checksum, error));
}
