/* The C loops over rows. Each common layout of channels gets a copy of its own, in which the layout
 * is a constant, so that it vectorises. */
#include <pixtally/host.h>

#include <stdatomic.h>

#include "base/simd.h"
#include "primitives/gaps/gaps.h"

#define LAYOUT (PT_GAPS_NODATA | PT_GAPS_WHOLE_PIXEL | PT_GAPS_ALPHA)

PT_INLINE pt_gaps with_layout(const pt_gaps *gaps, uint32_t channels, uint32_t layout) {
    pt_gaps fixed = *gaps;
    fixed.channels = channels;
    fixed.flags = layout | (layout & PT_GAPS_ALPHA ? gaps->flags & PT_GAPS_MASK : 0);
    fixed.count = layout & PT_GAPS_NODATA ? gaps->count : 0;
    return fixed;
}

PT_INLINE bool has_layout(const pt_gaps *gaps, uint32_t channels, uint32_t layout) {
    return gaps->channels == channels && (gaps->flags & LAYOUT) == layout;
}

/* Without alpha, separate bands are like one long row of grey. */
#define FOR_LAYOUT(loop, to, from)                                                                 \
    if (!(gaps->flags & (PT_GAPS_WHOLE_PIXEL | PT_GAPS_ALPHA)))                                    \
        loop(with_layout(gaps, 1, PT_GAPS_NODATA), to, from, gaps->channels *pixels);              \
    else if (has_layout(gaps, 2, PT_GAPS_ALPHA))                                                   \
        loop(with_layout(gaps, 2, PT_GAPS_ALPHA), to, from, pixels);                               \
    else if (has_layout(gaps, 4, PT_GAPS_ALPHA))                                                   \
        loop(with_layout(gaps, 4, PT_GAPS_ALPHA), to, from, pixels);                               \
    else if (has_layout(gaps, 3, PT_GAPS_NODATA | PT_GAPS_WHOLE_PIXEL))                            \
        loop(with_layout(gaps, 3, PT_GAPS_NODATA | PT_GAPS_WHOLE_PIXEL), to, from, pixels);        \
    else                                                                                           \
        loop(*gaps, to, from, pixels)

/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define LOOPS(size, bits)                                                                          \
    PT_INLINE void weigh_as##size(const pt_gaps gaps, bits *restrict weights,                      \
                                  const bits *restrict row, size_t pixels) {                       \
        for (size_t x = 0; x < pixels; x++)                                                        \
            for (uint32_t c = 0; c < gaps.channels; c++)                                           \
                weights[x * gaps.channels + c] =                                                   \
                    pt_weight_at##size(&gaps, row + x * gaps.channels, c);                         \
    }                                                                                              \
    PT_INLINE void weigh##size##_body(const pt_gaps *gaps, void *weights, const void *row,         \
                                      size_t pixels) {                                             \
        FOR_LAYOUT(weigh_as##size, weights, row);                                                  \
    }                                                                                              \
    PT_VECTORIZE(weigh##size,                                                                      \
                 (const pt_gaps *gaps, void *weights, const void *row, size_t pixels),             \
                 (gaps, weights, row, pixels))                                                     \
    PT_INLINE void settle_as##size(const pt_gaps gaps, bits *restrict row,                         \
                                   const uint8_t *restrict statuses, size_t pixels) {              \
        for (size_t x = 0; x < pixels; x++)                                                        \
            for (uint32_t c = 0; c < gaps.channels; c++) {                                         \
                bits *pixel = row + x * gaps.channels;                                             \
                bool lands = pt_gaps_may_move(&gaps, c) && pt_is_nodata_at##size(&gaps, pixel, c); \
                pixel[c] =                                                                         \
                    pt_settled##size(&gaps, c, pixel[c], statuses[x * gaps.channels + c], lands);  \
            }                                                                                      \
    }                                                                                              \
    PT_INLINE void settle##size##_body(const pt_gaps *gaps, void *row, const uint8_t *statuses,    \
                                       size_t pixels) {                                            \
        FOR_LAYOUT(settle_as##size, row, statuses);                                                \
    }                                                                                              \
    PT_VECTORIZE(settle##size,                                                                     \
                 (const pt_gaps *gaps, void *row, const uint8_t *statuses, size_t pixels),         \
                 (gaps, row, statuses, pixels))                                                    \
    PT_INLINE void find_nodata##size##_body(const pt_gaps *given, const bits *row, size_t count,   \
                                            bool *found) {                                         \
        const pt_gaps gaps = *given;                                                               \
        bits any = 0;                                                                              \
        for (size_t i = 0; i < count; i++)                                                         \
            any |= pt_is_nodata##size(&gaps, row[i]) ? (bits)-1 : 0;                               \
        *found = any;                                                                              \
    }                                                                                              \
    PT_VECTORIZE(find_nodata##size,                                                                \
                 (const pt_gaps *gaps, const void *row, size_t count, bool *found),                \
                 (gaps, row, count, found))                                                        \
    static bool alpha_is##size(const void *row, size_t pixels, size_t channels, bits alpha) {      \
        bits differences = 0, last;                                                                \
        for (size_t x = 1; x <= pixels; x++) {                                                     \
            memcpy(&last, (const bits *)row + x * channels - 1, sizeof last);                      \
            differences |= last ^ alpha;                                                           \
        }                                                                                          \
        return !differences;                                                                       \
    }

/* A pixel with alpha that fits in a word is weighed as one, which needs no shuffles. */
#define WORD_LOOP(size, word)                                                                      \
    PT_INLINE void weigh_words##size##_body(const pt_gaps *given, uint8_t *restrict weights,       \
                                            const uint8_t *restrict row, size_t pixels) {          \
        const pt_gaps gaps = with_layout(given, 2, PT_GAPS_ALPHA);                                 \
        unsigned bits = (size) / given->channels, shift = (size)-bits;                             \
        /* With one colour, these are 0. */                                                        \
        unsigned third = shift - bits, second = third / 2;                                         \
        for (size_t x = 0; x < pixels; x++) {                                                      \
            word pixel;                                                                            \
            memcpy(&pixel, row + x * sizeof pixel, sizeof pixel);                                  \
            word color = pt_weight##size(&gaps, 0, false, pixel >> shift);                         \
            pixel = pt_weight##size(&gaps, 1, false, pixel >> shift) << shift | color |            \
                    color << second | color << third;                                              \
            memcpy(weights + x * sizeof pixel, &pixel, sizeof pixel);                              \
        }                                                                                          \
    }                                                                                              \
    PT_VECTORIZE(weigh_words##size,                                                                \
                 (const pt_gaps *gaps, void *weights, const void *row, size_t pixels),             \
                 (gaps, weights, row, pixels))
/* NOLINTEND(bugprone-macro-parentheses) */

WORD_LOOP(32, uint32_t)
WORD_LOOP(64, uint64_t)

LOOPS(8, uint8_t)
LOOPS(16, uint16_t)
LOOPS(32, uint32_t)
LOOPS(64, uint64_t)

#define OF_SIZE(name, bytes, ...)                                                                  \
    ((bytes) == 1   ? name##8(__VA_ARGS__)                                                         \
     : (bytes) == 2 ? name##16(__VA_ARGS__)                                                        \
     : (bytes) == 4 ? name##32(__VA_ARGS__)                                                        \
                    : name##64(__VA_ARGS__))

void pt_gaps_weigh(const pt_gaps *gaps, size_t bytes, void *weights, const void *row,
                   size_t pixels) {
    bool takes_words = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
                       (has_layout(gaps, 2, PT_GAPS_ALPHA) || has_layout(gaps, 4, PT_GAPS_ALPHA));
    if (takes_words && gaps->channels * bytes == sizeof(uint32_t))
        weigh_words32(gaps, weights, row, pixels);
    else if (takes_words && gaps->channels * bytes == sizeof(uint64_t))
        weigh_words64(gaps, weights, row, pixels);
    else
        OF_SIZE(weigh, bytes, gaps, weights, row, pixels);
}

void pt_gaps_settle(const pt_gaps *gaps, size_t bytes, void *row, const uint8_t *statuses,
                    size_t pixels) {
    OF_SIZE(settle, bytes, gaps, row, statuses, pixels);
}

bool pt_gaps_find_nodata(const pt_gaps *gaps, size_t bytes, const void *samples, size_t count) {
    bool found;
    OF_SIZE(find_nodata, bytes, gaps, samples, count, &found);
    return found;
}

/* Stores the bits that all words have, and then those that any has. */
PT_INLINE void fold_words_body(uint64_t folded[2], const uint8_t *row, size_t words) {
    uint64_t all = UINT64_MAX, any = 0;
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, row + i * sizeof word, sizeof word);
        all &= word;
        any |= word;
    }
    folded[0] = all;
    folded[1] = any;
}
PT_VECTORIZE(fold_words, (uint64_t folded[2], const uint8_t *row, size_t words),
             (folded, row, words))

bool pt_gaps_alpha_is(const pt_gaps *gaps, size_t bytes, const void *row, size_t pixels,
                      uint64_t alpha) {
    size_t channels = gaps->channels, pixel_bytes = channels * bytes;
    size_t words = sizeof(uint64_t) % pixel_bytes ? 0 : pixels * pixel_bytes / sizeof(uint64_t);
    size_t in_word = sizeof(uint64_t) / pixel_bytes;
    uint64_t folded[2];
    fold_words(folded, row, words);
    const void *rest = (const uint8_t *)row + words * sizeof(uint64_t);
    return (!words || OF_SIZE(alpha_is, bytes, folded, 2 * in_word, channels, alpha)) &&
           OF_SIZE(alpha_is, bytes, rest, pixels - words * in_word, channels, alpha);
}

typedef struct search {
    const pt_gaps *gaps;
    const pt_band *band;
    atomic_bool found;
} search;

static void search_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    search *job = user;
    const pt_format *format = &job->band->format;
    for (size_t y = first; y < end && !job->found; y++)
        if (!pt_gaps_alpha_is(job->gaps, pt_type_size(format->type),
                              pt_band_row(job->band, job->band->top + y), format->width,
                              job->gaps->opaque))
            job->found = true;
}

bool pt_gaps_may_lie_in(pt_queue *queue, const pt_gaps *gaps, const pt_band *band) {
    if (!pt_gaps_are_possible(gaps) || pt_queue_failed(queue))
        return false;
    if (gaps->flags & PT_GAPS_NODATA || pt_queue_device(queue))
        return true;
    search job = {gaps, band, false};
    pt_parallel_ranges(pt_queue_context(queue), band->rows, pt_format_row_bytes(&band->format),
                       search_rows, &job);
    return job.found;
}
