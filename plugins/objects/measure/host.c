/* Measuring on the host. Outlines are worked out as bits, 64 pixels at a time, and each run of an
 * object's pixels is then added to its record at once. */
#include "base/simd.h"
#include "base/sizes.h"
#include "objects/host_rows.h"
#include "objects/measure/likeness.h"
#include "objects/measure/measurer.h"
#include "objects/regions/bits.h"

/* The rows that are held at once: from the one above the measured row to the second below. */
enum { HELD = 4 };

typedef struct measuring {
    pt_measurer *measurer;
    const pt_measurer_rows *rows;
    pt_host_rows kept, keys, image;
    size_t width, words, pitch, share_rows;
} measuring;

typedef struct bit_row {
    pt_likeness likeness;
    uint64_t *outline;
} bit_row;

enum { PLANES = sizeof(bit_row) / sizeof(uint64_t *), STEP_KINDS = 3 };

/* What a thread works in. */
typedef struct workspace {
    bit_row rows[HELD];
    /* For each kind of step: its pixels in the measured row, and how many lie before each word. */
    uint64_t *steps[STEP_KINDS], *steps_before[STEP_KINDS];
    uint32_t *starts, *lasts, *numbers; /* of that row's runs, and of their records */
} workspace;

/* NULL outside the image. */
static const uint32_t *keys_of(const measuring *job, int64_t y) {
    if (y < 0 || (uint64_t)y >= job->keys.band.format.height)
        return NULL;
    return pt_host_row((uint64_t)y < job->keys.band.top ? &job->kept : &job->keys, (uint64_t)y);
}

PT_INLINE void find_outline(const bit_row *row, const pt_likeness *below, size_t words) {
    const pt_likeness own = row->likeness;
    for (size_t i = 0; i < words; i++)
        row->outline[i] =
            own.set[i] & ~(own.left[i] & pt_from_right(own.left, i) & own.up[i] & below->up[i]);
}

PT_INLINE void find_steps(const bit_row rows[3], size_t words, uint64_t *straight,
                          uint64_t *diagonal, uint64_t *bent) {
    const uint64_t *above = rows[0].outline, *outline = rows[1].outline, *below = rows[2].outline;
    const pt_likeness own = rows[1].likeness, next = rows[2].likeness;
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < words; i++) {
        uint64_t sides[4] = {pt_from_left(outline, i) & own.left[i],
                             pt_from_right(outline, i) & pt_from_right(own.left, i),
                             above[i] & own.up[i], below[i] & next.up[i]};
        uint64_t corners[4] = {pt_from_left(above, i) & own.up_left[i],
                               pt_from_right(above, i) & own.up_right[i],
                               pt_from_left(below, i) & pt_from_left(next.up_right, i),
                               pt_from_right(below, i) & pt_from_right(next.up_left, i)};
        uint64_t steps[STEP_KINDS];
        pt_outline_steps(outline[i], sides, corners, steps);
        straight[i] = steps[PT_STRAIGHT_STEPS];
        diagonal[i] = steps[PT_DIAGONAL_STEPS];
        bent[i] = steps[PT_BENT_STEPS];
    }
}

/* How many steps of a kind lie before pixel `x`. */
PT_INLINE uint64_t count_steps(const workspace *own, int kind, size_t x) {
    return own->steps_before[kind][x / 64] +
           (uint64_t)__builtin_popcountll(own->steps[kind][x / 64] & (((uint64_t)1 << x % 64) - 1));
}

/* Returns the number of runs. */
PT_INLINE size_t list_runs(const workspace *own, size_t words) {
    const pt_likeness row = own->rows[1].likeness;
    uint32_t *starts = own->starts, *lasts = own->lasts;
    uint64_t totals[STEP_KINDS] = {0};
    for (size_t i = 0; i < words; i++) {
        starts = pt_bits_list(row.set[i] & ~row.left[i], 64 * (uint32_t)i, starts);
        lasts = pt_bits_list(row.set[i] & ~pt_from_right(row.left, i), 64 * (uint32_t)i, lasts);
        for (int kind = 0; kind < STEP_KINDS; kind++)
            own->steps_before[kind][i + 1] = totals[kind] +=
                (uint64_t)__builtin_popcountll(own->steps[kind][i]);
    }
    return (size_t)(starts - own->starts);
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

/* Each part of the work has a loop of its own, in which the runs' waits for memory overlap. */
PT_INLINE void measure_row(const measuring *job, const workspace *room, uint64_t y,
                           pt_share *share) {
    const workspace own = *room;
    const uint32_t *keys = keys_of(job, (int64_t)y);
    find_steps(own.rows, job->words, own.steps[0], own.steps[1], own.steps[2]);
    size_t count = list_runs(&own, job->words);
    const uint8_t *pixels = job->rows->image ? pt_host_row(&job->image, y) : NULL;
    const pt_pixel_rule *rule = &job->measurer->rule.pixels;
    for (size_t i = 0; i < count; i++) {
        own.numbers[i] = keys[own.starts[i]];
        if (pixels)
            __builtin_prefetch(pixels +
                               (size_t)own.starts[i] * rule->gaps.channels * rule->sample_bytes);
    }
    for (size_t i = 0; i < count; i++)
        own.numbers[i] = pt_records_find(&share->records, own.numbers[i], &share->error);
    if (share->error)
        return;
    const pt_records records = share->records;
    uint64_t counted[STEP_KINDS] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t start = own.starts[i], end = (size_t)own.lasts[i] + 1;
        uint64_t *record = pt_record_at(&records, own.numbers[i] - 1);
        for (int kind = 0; kind < STEP_KINDS; kind++) {
            uint64_t so_far = count_steps(&own, kind, end);
            record[kind] += so_far - counted[kind];
            counted[kind] = so_far;
        }
        add_to_shape(record, start, end - start, y);
    }
    for (size_t i = 0; pixels && i < count; i++)
        pt_moments_add(&job->measurer->rule,
                       pt_record_at(&records, own.numbers[i] - 1) + PT_SHAPE_FIELDS, pixels,
                       own.starts[i], (size_t)own.lasts[i] + 1);
}

PT_INLINE void measure_rows_body(const measuring *job, int64_t top, int64_t end, workspace *own,
                                 pt_share *share) {
    bit_row *rows = own->rows;
    for (int64_t y = top - PT_OUTLINE_REACH; y < end + PT_OUTLINE_REACH && !share->error; y++) {
        bit_row oldest = rows[0];
        memmove(rows, rows + 1, (HELD - 1) * sizeof *rows);
        rows[HELD - 1] = oldest;
        /* Of the first row, only `set` and `left` are needed, so any row will do above it. */
        const uint32_t *keys = keys_of(job, y);
        const uint32_t *above = y == top - PT_OUTLINE_REACH ? keys : keys_of(job, y - 1);
        if (keys)
            pt_likeness_find(keys, above, job->width, &rows[HELD - 2].likeness, &oldest.likeness);
        else
            memset(oldest.likeness.set, 0, (PLANES * job->pitch - 1) * sizeof(uint64_t));
        find_outline(&rows[HELD - 2], &oldest.likeness, job->words);
        if (y - PT_OUTLINE_REACH >= top)
            measure_row(job, own, (uint64_t)(y - PT_OUTLINE_REACH), share);
    }
}
PT_VECTORIZE(measure_rows,
             (const measuring *job, int64_t top, int64_t end, workspace *own, pt_share *share),
             (job, top, end, own, share))

static void lay_out(workspace *own, uint64_t *words, size_t pitch) {
    for (size_t i = 0; i < HELD; i++, words += PLANES * pitch)
        own->rows[i] = (bit_row){
            {words, words + pitch, words + 2 * pitch, words + 3 * pitch, words + 4 * pitch},
            words + 5 * pitch};
    for (size_t kind = 0; kind < STEP_KINDS; kind++, words += 2 * pitch) {
        own->steps[kind] = words;
        own->steps_before[kind] = words + pitch;
    }
}

static void measure_share(void *user, size_t index, unsigned worker) {
    (void)worker;
    const measuring *job = user;
    pt_share *share = &job->measurer->shares[index];
    size_t most_runs = job->width + 4;
    uint32_t *runs = pt_alloc(3 * most_runs, sizeof *runs, &share->error);
    uint64_t *words =
        pt_alloc_zeroed(HELD * PLANES + 2 * STEP_KINDS, job->pitch * sizeof *words, &share->error);
    if (words && runs) {
        workspace own = {.starts = runs, runs + most_runs, runs + 2 * most_runs};
        uint64_t top = job->rows->top + index * job->share_rows;
        uint64_t end = pt_min(top + job->share_rows, job->rows->top + job->rows->rows);
        lay_out(&own, words + 1, job->pitch);
        measure_rows(job, (int64_t)top, (int64_t)end, &own, share);
    }
    pt_free(words);
    pt_free(runs);
}

void pt_measurer_on_host(pt_measurer *measurer, const pt_measurer_rows *rows) {
    pt_queue *queue = pt_step_queue(measurer->step);
    size_t width = rows->keys->format.width;
    measuring job = {measurer,
                     rows,
                     .keys = pt_host_rows_read(queue, rows->keys),
                     .width = width,
                     .words = pt_divide_up(width, 64),
                     .pitch = pt_divide_up(width, 64) + 2};
    if (measurer->kept.buffer)
        job.kept = pt_host_rows_read(queue, &measurer->kept);
    if (rows->image)
        job.image = pt_host_rows_read(queue, rows->image);
    job.share_rows = pt_share_rows(pt_queue_context(queue), width, rows->rows);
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
