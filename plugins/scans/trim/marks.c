#include "scans/trim/marks.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/thumbnail/plane.h"
#include "scans/trim/surround.h"

extern const pt_program pt_program_trim;

/* Dust is at most this part of the longer side across, within these limits in pixels. On a page
 * that is 1.5 mm, or half the height of a small digit. */
enum { DUST_PART = 200, SMALLEST_DUST = 4, LARGEST_DUST = 40 };

/* A dot may be a full stop or an accent, if it is near content. */
enum { CONTENT, DOT, SPECK };

typedef struct tally {
    const pt_cells *cells;
    const pt_border_rule *rule;
    pt_cell_marks *marks;
} tally;

PT_INLINE void tally_span_body(const tally *job, const pt_span *span, size_t count, size_t cell,
                               uint64_t y) {
    const pt_border_rule rule = *job->rule;
    size_t side = (size_t)1 << job->cells->shift;
    uint8_t unlike[PT_SPAN] = {0};
    for (uint32_t c = 0; c < job->cells->colors; c++)
        for (size_t i = 0; i < count; i++)
            unlike[i] |= span->counts[i] & pt_is_unlike_border(&rule, c, span->samples[c][i]);
    for (const uint8_t *at = unlike; (at = memchr(at, 1, count - (size_t)(at - unlike)));) {
        size_t first = (size_t)(at - unlike), start = first & ~(side - 1), last = first;
        uint32_t found = 0;
        for (size_t i = first; i < start + side; i++) {
            found += unlike[i];
            last = unlike[i] ? i : last;
        }
        pt_cell_marks_add(job->marks + cell + (start >> job->cells->shift), found,
                          (uint16_t)(first - start), (uint16_t)(last - start),
                          (uint16_t)(y & (side - 1)));
        at = unlike + last + 1;
    }
}
PT_VECTORIZE(tally_span, (void *job, const pt_span *span, size_t count, size_t cell, uint64_t y),
             (job, span, count, cell, y))

void trim_marks_add(const pt_cells *cells, const pt_border_rule *rule, const pt_band *band,
                    pt_buffer *marks) {
    if (pt_queue_device(cells->tones.queue))
        pt_cells_launch(cells, band, &pt_program_trim, "tally_marks", PT_STRUCT(rule), marks);
    else
        pt_cells_visit(cells, band, tally_span, &(tally){cells, rule, pt_buffer_host(marks)});
}

static scan_box box_of(const pt_cells *cells, const pt_cell_marks *marks, size_t cell) {
    uint64_t x = cell % cells->across << cells->shift, y = cell / cells->across << cells->shift;
    pt_cell_marks own = marks[cell];
    return (scan_box){x + own.left, y + own.top, x + own.right + 1, y + own.bottom + 1};
}

static float kind_of(const pt_cells *cells, const pt_cell_marks *marks,
                     const scan_clusters *cluster, uint64_t dust) {
    scan_box box = SCAN_NO_BOX;
    uint64_t pixels = 0;
    for (size_t i = 0; i < cluster->count; i++) {
        box = scan_box_join(box, box_of(cells, marks, cluster->cells[i]));
        pixels += marks[cluster->cells[i]].count;
    }
    if (pt_max(box.right - box.left, box.bottom - box.top) > dust && pixels >= 3 * dust)
        return CONTENT;
    return pixels > dust * dust / 32 ? DOT : SPECK;
}

static pt_plane classify(const pt_cells *cells, const pt_cell_marks *marks, uint64_t dust,
                         pt_error **error) {
    pt_plane kinds = pt_plane_new(cells->across, cells->down, error);
    scan_clusters clusters;
    if (scan_clusters_begin(&clusters, cells->across, cells->down, error) && kinds.values) {
        /* A line marks as many pixels as the cell is wide. Far fewer are noise, and link nothing.
         */
        for (size_t i = 0; i < pt_plane_size(kinds); i++) {
            clusters.marked[i] = marks[i].count > (1U << cells->shift) / 4;
            kinds.values[i] = SPECK;
        }
        while (scan_clusters_next(&clusters)) {
            float kind = kind_of(cells, marks, &clusters, dust);
            for (size_t i = 0; i < clusters.count; i++)
                kinds.values[clusters.cells[i]] = kind;
        }
    }
    scan_clusters_clear(&clusters);
    return kinds;
}

static uint64_t dust_size(const pt_format *format) {
    return pt_clamp(pt_max(format->width, format->height) / DUST_PART, SMALLEST_DUST, LARGEST_DUST);
}

static scan_box find_box(const pt_cells *cells, const pt_cell_marks *marks, pt_error **error) {
    uint64_t dust = dust_size(&cells->tones.format);
    pt_plane kinds = classify(cells, marks, dust, error);
    pt_plane touching = pt_plane_filtered(kinds, PT_PLANE_LEAST, 1, error);
    pt_plane near = pt_plane_filtered(kinds, PT_PLANE_LEAST, 1 + (dust / 2 >> cells->shift), error);
    scan_box box = SCAN_NO_BOX;
    for (size_t i = 0; touching.values && near.values && i < pt_plane_size(kinds); i++) {
        float nearest = kinds.values[i] == DOT ? near.values[i] : touching.values[i];
        if (marks[i].count && nearest == CONTENT)
            box = scan_box_join(box, box_of(cells, marks, i));
    }
    pt_free(kinds.values);
    pt_free(touching.values);
    pt_free(near.values);
    return box;
}

/* Whether most cells along that side of the box have content. */
static bool is_straight(const pt_cells *cells, const pt_cell_marks *marks, scan_box box,
                        trim_side side) {
    const uint64_t edges[] = {box.left, box.top, box.right - 1, box.bottom - 1};
    bool is_row = side == TRIM_TOP || side == TRIM_BOTTOM;
    size_t at = edges[side] >> cells->shift, count = is_row ? cells->across : cells->down, full = 0;
    for (size_t i = 0; i < count; i++)
        full += marks[is_row ? at * cells->across + i : i * cells->across + at].count > 0;
    return 2 * full > count;
}

/* One even side may be a sky, and a picture that runs off the edge may leave a sliver by chance.
 * Those are borders only if they end in a straight line. */
static bool is_border(const pt_cells *cells, const pt_cell_marks *marks, scan_box box,
                      uint32_t sides) {
    const pt_format *format = &cells->tones.format;
    const uint64_t cuts[] = {box.left, box.top, format->width - box.right,
                             format->height - box.bottom};
    uint64_t least = UINT64_MAX, most = 0;
    for (trim_side side = 0; side < TRIM_SIDES; side++) {
        if (sides >> side & 1 && cuts[side] && is_straight(cells, marks, box, side))
            return true;
        least = pt_min(least, cuts[side]);
        most = pt_max(most, cuts[side]);
    }
    return __builtin_popcount(sides) > 1 && (least > 0 || most > 2 * dust_size(format));
}

/* Turns white marks into the black ones, each of which is taken to reach across its cell. */
static void invert_marks(const pt_cells *cells, pt_cell_marks *marks) {
    const pt_format *format = &cells->tones.format;
    uint64_t side = (uint64_t)1 << cells->shift;
    for (size_t i = 0; i < cells->across * cells->down; i++) {
        uint64_t width = pt_min(side, format->width - i % cells->across * side);
        uint64_t height = pt_min(side, format->height - i / cells->across * side);
        marks[i] =
            (pt_cell_marks){(uint32_t)(width * height - marks[i].count),
                            .right = (uint16_t)(width - 1), .bottom = (uint16_t)(height - 1)};
    }
}

/* The content of a page whose surround is cleared, or else its blank paper. */
static scan_box find_page(const pt_cells *cells, const pt_cell_marks *marks,
                          const trim_surround *surround, pt_error **error) {
    scan_box content = find_box(cells, marks, error);
    return content.right ? content : surround->blank;
}

static bool find_content(const pt_cells *cells, pt_cell_marks *marks, uint32_t sides,
                         trim_marks_kind kind, scan_box *content) {
    pt_error **error = pt_queue_error(cells->tones.queue);
    uint64_t dust = dust_size(&cells->tones.format);
    trim_surround surround = {.blank = SCAN_NO_BOX};
    if (kind == TRIM_BLACK_MARKS)
        surround = trim_clear_surround(cells, marks, dust, error);
    *content = find_page(cells, marks, &surround, error);
    if (!content->right || !(surround.is_found || is_border(cells, marks, *content, sides)))
        return false;
    if (kind != TRIM_WHITE_MARKS)
        return true;
    /* The box around a tilted sheet would keep black wedges. */
    invert_marks(cells, marks);
    surround = trim_clear_surround(cells, marks, dust, error);
    if (surround.is_tilted && surround.blank.right)
        *content = find_page(cells, marks, &surround, error);
    return true;
}

bool trim_marks_find_content(const pt_cells *cells, const pt_buffer *buffer, uint32_t sides,
                             trim_marks_kind kind, scan_box *content) {
    pt_queue *queue = cells->tones.queue;
    size_t count = cells->across * cells->down;
    pt_cell_marks *marks = pt_alloc(count, sizeof *marks, pt_queue_error(queue));
    bool cuts = marks && pt_buffer_read(queue, buffer, 0, marks, count * sizeof *marks) &&
                find_content(cells, marks, sides, kind, content);
    pt_free(marks);
    return cuts;
}
