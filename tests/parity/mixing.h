/* The manual's rules for mixing pixels, in long doubles, for the oracles of resize and rotate. */
#ifndef PT_TESTS_PARITY_MIXING_H
#define PT_TESTS_PARITY_MIXING_H

#include "gaps.h"

typedef struct weighed_sum {
    long double total, weight;
    long double size; /* of the largest sample, which scales the rounding errors */
} weighed_sum;

static inline bool has_gaps(const pt_format *format, const pt_meaning *meaning) {
    return meaning->flags & (PT_MEANING_NODATA | PT_MEANING_MASK) ||
           (pt_type_is_float(format->type) && !format->alpha);
}

static inline void add_tap(weighed_sum *sum, const picture *image, const pt_meaning *meaning,
                           size_t index, long double weight) {
    long double value = any_sample(image, index);
    if (is_nodata_at(image, meaning, index) || isnan(value))
        return;
    if (!is_alpha_at(&image->format, index) || meaning->flags & PT_MEANING_MASK)
        weight *= fmaxl(alpha_at(image, index), 0) / opaque_of(image->format.type);
    else
        value = fmaxl(value, 0);
    sum->total += weight * value;
    sum->weight += weight;
    sum->size = fmaxl(sum->size, fabsl(value));
}

/* `all` is by the kernel, and `under` over the pixels right under the result. */
static inline void expect_mixed(check *t, const picture *result, const pt_meaning *meaning,
                                size_t index, weighed_sum all, weighed_sum under) {
    const pt_format *format = &result->format;
    bool is_alpha = is_alpha_at(format, index), is_float = pt_type_is_float(format->type);
    long double actual = any_sample(result, index), top = opaque_of(format->type);
    if (has_gaps(format, meaning)) {
        bool is_missing = is_alpha ? meaning->flags & PT_MEANING_MASK && actual == 0
                          : meaning->flags & PT_MEANING_NODATA
                              ? is_nodata_at(result, meaning, index) || isnan(actual)
                          : format->alpha ? alpha_at(result, index) == 0
                                          : isnan(actual);
        if (is_missing != (under.weight == 0))
            check_fail(t, "sample %zu is wrongly %s", index, is_missing ? "missing" : "valid");
        if (is_missing || fabsl(all.weight - 0.5) < 1e-3)
            return;
        all = all.weight < 0.5 ? under : all;
    } else if (format->alpha && !is_alpha && alpha_at(result, index) == 0) {
        EXPECT(actual == 0);
        return;
    }
    long double expected = all.total / all.weight;
    long double white = meaning->white > 0 && !is_alpha ? meaning->white : top;
    if (!is_float || is_alpha)
        expected = fminl(
            fmaxl(expected, pt_type_is_signed(format->type) && !is_alpha ? -top - 1 : 0), white);
    /* Bytes may take fixed-point weights, and a result steps aside from the no-data value. */
    long double slack = 2e-5 * (all.size + fabsl(expected)) / fminl(fabsl(all.weight), 1);
    if (!is_float)
        slack += meaning->flags & PT_MEANING_NODATA ? 1.01 : format->type == PT_U8 ? 0.6 : 0.5;
    if (!(fabsl(actual - expected) <= slack + 1e-30))
        check_fail(t, "sample %zu is %Lg, not %Lg", index, actual, expected);
}

/* Gives a picture the no-data, mask, NaN or white level that files have, at random. */
static inline pt_meaning random_meaning(check *t, const picture *image) {
    static const uint32_t flags[] = {0, 0, 0, PT_MEANING_NODATA, PT_MEANING_MASK};
    const pt_format *format = &image->format;
    pt_meaning meaning = add_gaps(t, image, flags[random_between(t, 0, 4)]);
    if (!meaning.flags && pt_type_is_float(format->type) && !format->alpha && random_bits(t) & 1)
        for (size_t i = 0; i < sample_count(image); i++)
            if (random_bits(t) % 64 == 0 || i % 2000 < 200)
                set_any_sample(image, i, NAN);
    if (!meaning.flags && format->type == PT_U16 && !format->alpha && random_bits(t) & 1) {
        meaning.white = 4095;
        for (size_t i = 0; i < sample_count(image); i++)
            set_whole_sample(image, i, whole_sample(image, i) % 4096);
    }
    return meaning;
}

/* Runs a chain on the back end under test. The CPU must give the same bits with one thread, other
 * bands, and a budget that sends whole images to disk. */
static inline picture run_both_ways(check *t, const pt_chain *chain, const picture *image,
                                    const pt_meaning *meaning) {
    picture result = *check_run(t, chain, input_with_meanings(t, image, meaning, 1)).frames;
    pt_context *tested = t->context, *plain = pt_context_new(NULL);
    EXPECT(plain && pt_context_set(plain, "device", "cpu", NULL) &&
           pt_context_set(plain, "threads", "1", NULL) &&
           pt_context_set(plain, "memory", "1M", NULL) && pt_context_reserve(plain, 500000));
    t->context = plain;
    outcome other = check_try(t, chain, input_with_meanings(t, image, meaning, 1));
    t->context = tested;
    pt_context_free(&plain);
    if (other.status != PT_OK)
        check_fail(t, "%s", other.message);
    check_same(t, &result, other.frames);
    return result;
}

#endif
