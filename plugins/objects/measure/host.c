/* Measuring on the host. Outlines are worked out as bits, 64 pixels at a time, and each run of an
 * object's pixels is then added to its record at once. */
#include "base/simd.h"
#include "base/sizes.h"
#include "objects/host_rows.h"
#include "objects/measure/likeness.h"
#include "objects/measure/measurer.h"

/* Each thread also reads the rows around its own, so it needs a few to be of use. */
#define LEAST_SHARE_ROWS 8
#define LEAST_SHARE_PIXELS 32768

/* The rows that are held at once: from the one above the measured row to the second below. */
enum { HELD = 4 };

typedef struct measuring {
    pt_measurer *measurer;
    const pt_measurer_rows *rows;
    pt_host_rows kept, keys, image;
    size_t width, words, share_rows;
} measuring;

/* A row's words, with one of zeros before and after them. */
typedef struct bit_row {
    pt_likeness *likeness;
    uint64_t *outline;
} bit_row;

/* NULL outside the image. */
static const uint32_t *keys_of(const measuring *job, int64_t y) {
    if (y < 0 || (uint64_t)y >= job->keys.band.format.height)
        return NULL;
    return pt_host_row((uint64_t)y < job->keys.band.top ? &job->kept : &job->keys, (uint64_t)y);
}

/* Each bit is that of the pixel to its left, or to its right. */
#define FROM_LEFT(before, word) ((word) << 1 | (before) >> 63)
#define FROM_RIGHT(word, after) ((word) >> 1 | (after) << 63)

static void find_outline(const bit_row *row, const bit_row *below, size_t words) {
    for (size_t i = 0; i < words; i++) {
        const pt_likeness *own = row->likeness + i;
        uint64_t right = FROM_RIGHT(own[0].left, own[1].left);
        row->outline[i] = own->set & ~(own->left & right & own->up & below->likeness[i].up);
    }
}

PT_INLINE void find_steps(const bit_row rows[3], size_t i, uint64_t steps[3]) {
    const uint64_t *above = rows[0].outline + i, *outline = rows[1].outline + i;
    const uint64_t *below = rows[2].outline + i;
    const pt_likeness *own = rows[1].likeness + i, *next = rows[2].likeness + i;
    uint64_t sides[4] = {FROM_LEFT(outline[-1], outline[0]) & own->left,
                         FROM_RIGHT(outline[0] & own[0].left, outline[1] & own[1].left),
                         above[0] & own->up, below[0] & next->up};
    uint64_t corners[4] = {FROM_LEFT(above[-1], above[0]) & own->up_left,
                           FROM_RIGHT(above[0], above[1]) & own->up_right,
                           FROM_LEFT(below[-1] & next[-1].up_right, below[0] & next[0].up_right),
                           FROM_RIGHT(below[0] & next[0].up_left, below[1] & next[1].up_left)};
    pt_outline_steps(*outline, sides, corners, steps);
}

PT_INLINE void add_to_shape(uint64_t *shape, uint64_t start, uint64_t count, uint64_t y) {
    shape[PT_AREA] += count;
    shape[PT_X_SUM] += (2 * start + count - 1) * count / 2;
    shape[PT_Y_SUM] += y * count;
    shape[PT_LEFT] = pt_max(shape[PT_LEFT], ~(uint32_t)start);
    shape[PT_TOP] = pt_max(shape[PT_TOP], ~(uint32_t)y);
    shape[PT_RIGHT] = pt_max(shape[PT_RIGHT], start + count - 1);
    shape[PT_BOTTOM] = y;
}

PT_INLINE void measure_row_body(const measuring *job, const bit_row *rows, uint64_t y,
                                pt_share *share) {
    const uint32_t *keys = keys_of(job, (int64_t)y);
    const void *pixels = job->rows->image ? pt_host_row(&job->image, y) : NULL;
    for (size_t i = 0; i < job->words; i++) {
        const pt_likeness *own = rows[1].likeness + i;
        uint64_t steps[3], starts = own->set & ~(own->left & ~(uint64_t)1);
        if (!starts)
            continue;
        find_steps(rows, i, steps);
        for (uint64_t lasts = own->set & ~(own->left >> 1); starts;
             starts &= starts - 1, lasts &= lasts - 1) {
            uint64_t run = (lasts ^ (lasts - 1)) & ~((starts - 1) & ~starts);
            size_t start = 64 * i + (size_t)__builtin_ctzll(starts);
            size_t count = (size_t)__builtin_popcountll(run);
            uint32_t number = pt_records_find(&share->records, keys[start], &share->error);
            if (!number)
                return;
            uint64_t *record = pt_record_at(&share->records, number - 1);
            for (int kind = 0; kind < 3; kind++)
                record[kind] += (uint64_t)__builtin_popcountll(steps[kind] & run);
            add_to_shape(record, start, count, y);
            if (pixels)
                pt_moments_add(&job->measurer->rule, record + PT_SHAPE_FIELDS, pixels, start,
                               start + count);
        }
    }
}
PT_VECTORIZE(measure_row, (const measuring *job, const bit_row *rows, uint64_t y, pt_share *share),
             (job, rows, y, share))

static void measure_rows(const measuring *job, int64_t top, int64_t end, bit_row rows[HELD],
                         pt_share *share) {
    for (int64_t y = top - 1; y < end + PT_OUTLINE_REACH && !share->error; y++) {
        bit_row oldest = rows[0];
        memmove(rows, rows + 1, (HELD - 1) * sizeof *rows);
        rows[HELD - 1] = oldest;
        if (keys_of(job, y))
            pt_likeness_find(keys_of(job, y), keys_of(job, y - 1), job->width, oldest.likeness);
        else
            memset(oldest.likeness, 0, job->words * sizeof *oldest.likeness);
        find_outline(&rows[HELD - 2], &oldest, job->words);
        if (y - PT_OUTLINE_REACH >= top)
            measure_row(job, rows, (uint64_t)(y - PT_OUTLINE_REACH), share);
    }
}

static void measure_share(void *user, size_t index, unsigned worker) {
    (void)worker;
    const measuring *job = user;
    pt_share *share = &job->measurer->shares[index];
    size_t pitch = job->words + 2;
    pt_likeness *likeness = pt_alloc_zeroed(HELD * pitch, sizeof *likeness, &share->error);
    uint64_t *outline = pt_alloc_zeroed(HELD * pitch, sizeof *outline, &share->error);
    if (likeness && outline) {
        bit_row rows[HELD];
        for (size_t i = 0; i < HELD; i++)
            rows[i] = (bit_row){likeness + i * pitch + 1, outline + i * pitch + 1};
        uint64_t top = job->rows->top + index * job->share_rows;
        uint64_t end = pt_min(top + job->share_rows, job->rows->top + job->rows->rows);
        measure_rows(job, (int64_t)top, (int64_t)end, rows, share);
    }
    pt_free(likeness);
    pt_free(outline);
}

void pt_measurer_on_host(pt_measurer *measurer, const pt_measurer_rows *rows) {
    pt_queue *queue = pt_step_queue(measurer->step);
    size_t width = rows->keys->format.width;
    measuring job = {measurer, rows, .keys = pt_host_rows_read(queue, rows->keys), .width = width,
                     .words = pt_divide_up(width, 64)};
    if (measurer->kept.buffer)
        job.kept = pt_host_rows_read(queue, &measurer->kept);
    if (rows->image)
        job.image = pt_host_rows_read(queue, rows->image);
    job.share_rows = pt_max(pt_divide_up(rows->rows, measurer->share_count),
                            pt_max(LEAST_SHARE_ROWS, LEAST_SHARE_PIXELS / width));
    size_t count = pt_queue_failed(queue) ? 0 : pt_divide_up(rows->rows, job.share_rows);
    pt_parallel_for(pt_queue_context(queue), count, measure_share, &job);
    for (pt_share *share = measurer->shares; share < measurer->shares + count; share++) {
        pt_error_move(pt_queue_error(queue), &share->error);
        for (uint32_t i = 0; i < share->records.count && !pt_queue_failed(queue); i++) {
            const uint64_t *record = pt_record_at(&share->records, i);
            pt_measurer_merge(measurer, pt_record_key(record), record);
        }
        pt_records_clear(&share->records);
    }
    pt_host_rows_free(&job.kept);
    pt_host_rows_free(&job.keys);
    pt_host_rows_free(&job.image);
}
