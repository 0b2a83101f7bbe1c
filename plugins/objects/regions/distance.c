/* The method of Meijster, Roerdink and Hesselink: distances along columns, then the lower envelope
 * of their parabolas along each row. */
#include "objects/regions/distance.h"

#include "base/simd.h"
#include "base/sizes.h"

#define FARTHEST UINT16_MAX

enum { UPWARDS, DOWNWARDS };
enum { SHORT_RUN = 96, BLOCK = 16 };

/* Room for one row's work. */
typedef struct sweep {
    uint32_t width;
    uint16_t *clearances;
    pt_row_run *runs; /* of the row that they are for */
    size_t run_count;
} sweep;

static bool open_sweep(sweep *own, uint32_t width, pt_error **error) {
    *own = (sweep){width, pt_alloc(width, sizeof *own->clearances, error),
                   pt_alloc(width / 2 + 3, sizeof *own->runs, error), 0};
    return own->clearances && own->runs;
}

static void close_sweep(const sweep *own) {
    pt_free(own->clearances);
    pt_free(own->runs);
}

PT_INLINE void advance_body(const sweep *own) {
    uint16_t *clearances = own->clearances;
    uint32_t done = 0;
    for (uint32_t x = 0, width = own->width; x < width; x++)
        clearances[x] += clearances[x] < FARTHEST;
    for (const pt_row_run *run = own->runs; run < own->runs + own->run_count; done = run++->end)
        memset(clearances + done, 0, (run->start - done) * sizeof *clearances);
    memset(clearances + done, 0, (own->width - done) * sizeof *clearances);
}
PT_VECTORIZE(advance, (const sweep *own), (own))

static uint64_t place_of(const pt_distances *distances, uint64_t top, int direction) {
    return (top / distances->strip_rows * 2 + (uint64_t)direction) * distances->bits->width *
           sizeof(uint16_t);
}

static bool sweep_image(const pt_distances *distances, sweep *own, int direction,
                        pt_error **error) {
    const pt_bits *bits = distances->bits;
    uint64_t strips = pt_divide_up(bits->height, distances->strip_rows);
    memset(own->clearances, 0xff, bits->width * sizeof *own->clearances);
    for (uint64_t done = 0; done < strips; done++) {
        uint64_t top = (direction == UPWARDS ? done : strips - 1 - done) * distances->strip_rows;
        uint64_t rows = pt_min(distances->strip_rows, bits->height - top);
        if (!pt_store_write(distances->clearances, place_of(distances, top, direction),
                            own->clearances, bits->width * sizeof *own->clearances, error))
            return false;
        if (done + 1 == strips)
            break;
        uint64_t *words = pt_bits_read(bits, top, rows, error);
        if (!words)
            return false;
        for (uint64_t i = 0; i < rows; i++) {
            uint64_t row = direction == UPWARDS ? i : rows - 1 - i;
            own->run_count = pt_bits_find_runs(words + row * bits->words, bits->width, own->runs);
            advance(own);
        }
        pt_free(words);
    }
    return true;
}

bool pt_distances_prepare(pt_distances *distances, pt_error **error) {
    const pt_bits *bits = distances->bits;
    uint64_t end = pt_round_up(bits->height, distances->strip_rows);
    distances->clearances = pt_store_new(bits->context, place_of(distances, end, UPWARDS), error);
    sweep own;
    bool done = open_sweep(&own, bits->width, error) && distances->clearances &&
                sweep_image(distances, &own, UPWARDS, error) &&
                sweep_image(distances, &own, DOWNWARDS, error);
    close_sweep(&own);
    return done;
}

typedef struct parabola {
    int64_t apex, height, start; /* from `start` on, it is the lowest so far */
} parabola;

static int64_t height_at(const parabola *curve, int64_t x) {
    return (x - curve->apex) * (x - curve->apex) + curve->height;
}

/* Turns distances along columns into squared distances, from `first` up to `end`. Nothing past the
 * background at a run's two ends can be nearer. */
static void spread(uint32_t *row, int64_t first, int64_t end, parabola *lowest) {
    size_t count = 0;
    for (int64_t x = first; x < end; x++) {
        parabola next = {x, (int64_t)row[x] * row[x], first};
        while (count && height_at(&lowest[count - 1], lowest[count - 1].start) >
                            height_at(&next, lowest[count - 1].start))
            count--;
        if (count) {
            const parabola *last = &lowest[count - 1];
            next.start = 1 + (x * x - last->apex * last->apex + next.height - last->height) /
                                 (2 * (x - last->apex));
        }
        if (next.start < end)
            lowest[count++] = next;
    }
    for (int64_t x = end; count; count--)
        for (; x > lowest[count - 1].start; x--)
            row[x - 1] = (uint32_t)height_at(&lowest[count - 1], x - 1);
}

/* The same for a short run with background at both ends. Trying every column within reach takes
 * more steps, but they fill vectors and need no branch. */
PT_INLINE void spread_short_body(uint32_t *run, size_t length) {
    int16_t padded[2 * SHORT_RUN + BLOCK] = {0}, *squares = padded + SHORT_RUN / 2;
    for (size_t x = 0; x < length; x++) {
        uint32_t clearance = run[x] < SHORT_RUN ? run[x] : SHORT_RUN;
        squares[x] = (int16_t)(clearance * clearance);
    }
    for (size_t first = 0; first < length; first += BLOCK) {
        int16_t least[BLOCK];
        memcpy(least, squares + first, sizeof least);
        for (size_t reach = 1; reach <= (length + 1) / 2; reach++) {
            const int16_t *left = squares + first - reach, *right = squares + first + reach;
#pragma GCC unroll 1
            for (size_t i = 0; i < BLOCK; i++) {
                int16_t square =
                    (int16_t)((left[i] < right[i] ? left[i] : right[i]) + (int16_t)(reach * reach));
                least[i] = (int16_t)(square < least[i] ? square : least[i]);
            }
        }
        for (size_t i = 0; i < pt_min(BLOCK, length - first); i++)
            run[first + i] = (uint32_t)least[i];
    }
}
PT_VECTORIZE(spread_short, (uint32_t * run, size_t length), (run, length))

static void take_clearances(const sweep *own, int direction, uint32_t *row, parabola *lowest) {
    for (const pt_row_run *run = own->runs; run < own->runs + own->run_count; run++) {
        for (uint32_t x = run->start; x < run->end; x++)
            row[x] =
                direction == UPWARDS || own->clearances[x] < row[x] ? own->clearances[x] : row[x];
        if (direction == UPWARDS)
            continue;
        if (run->end - run->start <= SHORT_RUN && run->start > 0 && run->end < own->width)
            spread_short(row + run->start, run->end - run->start);
        else
            spread(row, run->start - (run->start > 0), run->end + (run->end < own->width), lowest);
    }
}

uint32_t *pt_distances_of_strip(const pt_distances *distances, uint64_t top, pt_error **error) {
    const pt_bits *bits = distances->bits;
    uint64_t end = pt_min(top + distances->strip_rows, bits->height);
    uint64_t first = top - (top > 0), rows = end + (end < bits->height) - first;
    size_t pitch = (size_t)bits->width + 2;
    uint32_t *squares = pt_alloc_zeroed((end - top + 2) * pitch, sizeof *squares, error);
    parabola *lowest = pt_alloc(bits->width, sizeof *lowest, error);
    uint64_t *words = pt_bits_read(bits, first, rows, error);
    sweep own;
    bool done = open_sweep(&own, bits->width, error) && squares && lowest && words;
    for (int direction = UPWARDS; direction <= DOWNWARDS && done; direction++) {
        done = pt_store_read(distances->clearances, place_of(distances, top, direction),
                             own.clearances, bits->width * sizeof *own.clearances, error);
        for (uint64_t i = 0; i < rows && done; i++) {
            uint64_t row = direction == UPWARDS ? i : rows - 1 - i, y = first + row;
            own.run_count = pt_bits_find_runs(words + row * bits->words, bits->width, own.runs);
            /* What was stored is for the margin's own row. */
            if (i > 0 || (y >= top && y < end))
                advance(&own);
            take_clearances(&own, direction, squares + (y + 1 - top) * pitch + 1, lowest);
        }
    }
    close_sweep(&own);
    pt_free(words);
    pt_free(lowest);
    if (done)
        return squares;
    pt_free(squares);
    return NULL;
}
