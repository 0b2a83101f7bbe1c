#include "scans/page/solids.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "scans/page/clusters.h"

/* As shares of the paper's level: what is darker than any stain or shadow, and what is not paper.
 */
#define SOLID 0.25
#define SHADED 0.85
/* A picture is a shaded patch that fills this much of its box, and is solid in this much of it. */
#define PICTURE_FILLS 0.6
#define PICTURE_IS_SOLID 0.03

enum { BLOCK = 4 }; /* pictures are sought in one cell of each block of this side */

static pt_plane sample_blocks(pt_plane plane, pt_error **error) {
    pt_plane blocks = pt_plane_new(plane.width / BLOCK, plane.height / BLOCK, error);
    for (size_t y = 0; blocks.values && y < blocks.height; y++)
        for (size_t x = 0; x < blocks.width; x++)
            blocks.values[y * blocks.width + x] =
                plane.values[(y * BLOCK + BLOCK / 2) * plane.width + x * BLOCK + BLOCK / 2];
    return blocks;
}

static bool is_picture(const scan_clusters *patch, pt_plane blocks, pt_plane paper) {
    scan_box box = patch->box;
    if (!box.left || !box.top || box.right == blocks.width || box.bottom == blocks.height)
        return false;
    double area = (double)((box.right - box.left) * (box.bottom - box.top)), solid = 0;
    for (size_t i = 0; i < patch->count; i++)
        solid += blocks.values[patch->cells[i]] < SOLID * paper.values[patch->cells[i]];
    return (double)patch->count >= PICTURE_FILLS * area && solid >= PICTURE_IS_SOLID * area;
}

static void cover(pt_plane bare, scan_box blocks) {
    size_t left = blocks.left * BLOCK - BLOCK / 2, right = blocks.right * BLOCK + BLOCK / 2;
    for (size_t y = blocks.top * BLOCK - BLOCK / 2; y < blocks.bottom * BLOCK + BLOCK / 2; y++)
        memset(bare.values + y * bare.width + left, 0, (right - left) * sizeof(float));
}

static void cover_pictures(pt_plane bare, pt_plane background, pt_error **error) {
    pt_plane blocks = sample_blocks(background, error);
    pt_plane paper =
        pt_plane_filtered(blocks, PT_PLANE_CLOSING, pt_min(blocks.width, blocks.height) / 3, error);
    scan_clusters patches;
    if (scan_clusters_begin(&patches, blocks.width, blocks.height, error) && paper.values) {
        for (size_t i = 0; i < pt_plane_size(blocks); i++)
            patches.marked[i] = blocks.values[i] < SHADED * paper.values[i];
        while (scan_clusters_next(&patches))
            if (is_picture(&patches, blocks, paper))
                cover(bare, patches.box);
    }
    scan_clusters_clear(&patches);
    pt_free(paper.values);
    pt_free(blocks.values);
}

pt_plane scan_find_bare_paper(const scan_page *page, pt_error **error) {
    pt_plane background = page->background;
    pt_plane bare = pt_plane_new(background.width, background.height, error);
    float solid = (float)(SOLID * page->paper), least, greatest;
    for (size_t i = 0, size = pt_plane_size(bare); i < size; i++)
        bare.values[i] = background.values[i] >= solid;
    if (bare.values && pt_min(bare.width, bare.height) >= BLOCK)
        cover_pictures(bare, background, error);
    /* A blurred rim is no guide to the paper either. */
    pt_plane_apply(&bare, PT_PLANE_LEAST, 1 + page->radius / 4, error);
    pt_plane_range(bare, &least, &greatest);
    for (size_t i = 0; greatest == 0 && i < pt_plane_size(bare); i++)
        bare.values[i] = 1;
    return bare;
}
