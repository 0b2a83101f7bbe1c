/* For kernels in which a work-item takes the part of one square cell that lies in a band. */
#include "parts/tone_pixels.cl"

typedef struct cell_part {
    ulong index; /* of the cell, row after row */
    uint left, right;
    ulong top, bottom; /* in the image */
} cell_part;

/* The band runs from row `top` to `bottom`. False for a work-item past its last cell. */
static inline bool find_cell_part(cell_part *part, uint width, ulong top, ulong bottom,
                                  uint shift) {
    uint across = (width + (1U << shift) - 1) >> shift;
    ulong down = get_global_id(0) / across, row = (top >> shift) + down;
    uint column = get_global_id(0) - down * across;
    part->index = row * across + column;
    part->left = column << shift;
    part->right = min((column + 1) << shift, width);
    part->top = max(row << shift, top);
    part->bottom = min((row + 1) << shift, bottom);
    return part->top < bottom;
}

static inline void load_pixel(pixel *p, global const uchar *row, uint x, const pt_tone_rule *rule) {
    EACH(c, CHANNELS) {
        p->samples[c] = ((global const SAMPLE *)row)[x * CHANNELS + c];
    }
    judge(p, rule, true);
}
