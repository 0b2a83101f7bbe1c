/* Changing a sample's type, in double. For integers of up to 32 bits the result is the exactly
 * rounded one: every type's maximum is odd, so no quotient comes near enough to a tie. */
#ifndef PT_SHARED_CONVERT_H
#define PT_SHARED_CONVERT_H

#include "shared/any_sample.h"
#include "shared/luma.h"

typedef struct pt_conversion {
    double white, new_white;   /* of the input and of the output */
    double ratio;              /* the second over the first */
    double lowest, highest;    /* the doubles that an integer output can hold */
    double opaque, new_opaque; /* the types' maxima, whatever white is */
    double nodata, new_nodata;
    double instead; /* for a valid sample that would come out as no-data */
    uint32_t from, to, colors;
    uint32_t has_alpha, keeps_alpha, has_nodata;
    uint32_t keeps_nodata;
    uint32_t group;          /* so many channels are no-data together or not at all */
    uint32_t mask_is_lost;   /* so pixels that it hides become no-data */
    uint32_t rescales_alpha; /* by another ratio than the colours */
    uint32_t fills_type;     /* a depth was asked for */
    uint32_t has_codes;      /* of classes, rather than shades */
} pt_conversion;

/* How a conversion to integers suits the valid samples. It starts as zeros. */
typedef struct pt_census {
    uint64_t counted, clamped;
    /* The bits that are 1 in some sample, and those that are 0 in some: the samples differ if a bit
     * is in both. `results` has the same two sets for the low 16 bits of what they become. */
    uint64_t ones, zeros, results;
} pt_census;

PT_SHARED double pt_convert_over_white(const pt_conversion *rule, double sample, double alpha) {
    double opacity = alpha / rule->opaque;
    if (!(opacity > 0))
        return rule->white;
    return opacity >= 1 ? sample : sample * opacity + rule->white * (1 - opacity);
}

/* NaN becomes 0. */
PT_SHARED double pt_convert_to_whole(const pt_conversion *rule, double sample) {
    double value = sample * rule->ratio;
    value = value == value ? value : 0;
    value = value > rule->lowest ? value : rule->lowest;
    return rint(value < rule->highest ? value : rule->highest);
}

PT_SHARED float pt_convert_to_float(const pt_conversion *rule, double sample) {
    return sample == sample ? (float)(sample * rule->ratio) : pt_bits_float(PT_NAN_BITS);
}

/* Only a flattened f64 image stays f64. */
PT_SHARED double pt_convert_to_double(double sample) {
    return sample == sample ? sample : (double)pt_bits_float(PT_NAN_BITS);
}

/* Whether the `group` of samples from `at` on is no-data. Integers have no other way to say NaN. */
PT_SHARED bool pt_convert_is_nodata(const pt_conversion *rule, PT_GLOBAL const void *row,
                                    size_t at) {
    bool takes_nan = rule->to < PT_FIRST_FLOAT_TYPE || rule->nodata != rule->nodata;
    bool is_nodata = rule->has_nodata;
    for (uint32_t c = 0; is_nodata && c < rule->group; c++) {
        double sample = pt_sample_load(row, rule->from, at + c);
        is_nodata = sample == rule->nodata || (takes_nan && sample != sample);
    }
    return is_nodata;
}

/* Corrects a converted pixel: no-data stays no-data, and nothing else becomes it. */
PT_SHARED void pt_convert_amend(const pt_conversion *rule, PT_GLOBAL const void *in,
                                PT_GLOBAL void *out, size_t x) {
    size_t from = x * (rule->colors + rule->has_alpha), to = x * (rule->colors + rule->keeps_alpha);
    double alpha = rule->has_alpha ? pt_sample_load(in, rule->from, from + rule->colors) : 1;
    if (rule->rescales_alpha) {
        double level = (alpha > 0 ? fmin(alpha / rule->opaque, 1.0) : 0) * rule->new_opaque;
        pt_sample_store(out, rule->to, to + rule->colors,
                        rule->to < PT_FIRST_FLOAT_TYPE ? rint(level) : level);
    }
    for (uint32_t first = 0; rule->keeps_nodata && first < rule->colors; first += rule->group) {
        bool is_nodata =
            (rule->mask_is_lost && alpha == 0) || pt_convert_is_nodata(rule, in, from + first);
        bool looks_so = true;
        for (uint32_t c = first; looks_so && c < first + rule->group; c++)
            looks_so = pt_sample_load(out, rule->to, to + c) == rule->new_nodata;
        for (uint32_t c = first; is_nodata != looks_so && c < first + rule->group; c++)
            pt_sample_store(out, rule->to, to + c, is_nodata ? rule->new_nodata : rule->instead);
    }
}

PT_SHARED double pt_convert_flat_sample(const pt_conversion *rule, PT_GLOBAL const void *row,
                                        size_t pixel, uint32_t channel) {
    double sample = pt_sample_load(row, rule->from, pixel + channel);
    if (!rule->has_alpha)
        return sample;
    /* Paper has no ink. */
    double alpha = pt_sample_load(row, rule->from, pixel + rule->colors);
    return rule->colors == 4
               ? rule->white - pt_convert_over_white(rule, rule->white - sample, alpha)
               : pt_convert_over_white(rule, sample, alpha);
}

/* For grey, RGB and CMYK: white from half the white level's luma up, and where nothing is shown.
 * Of class codes, all but 0 are white. */
PT_SHARED bool pt_convert_is_white(const pt_conversion *rule, PT_GLOBAL const void *row, size_t x) {
    size_t at = x * (rule->colors + rule->has_alpha);
    if (pt_convert_is_nodata(rule, row, at))
        return !rule->has_codes;
    if (rule->has_codes)
        return pt_sample_load(row, rule->from, at) != 0 &&
               (!rule->has_alpha || pt_sample_load(row, rule->from, at + rule->colors) > 0);
    double luma = pt_convert_flat_sample(rule, row, at, 0);
    if (rule->colors > 1)
        luma = (PT_LUMA_RED * luma + PT_LUMA_GREEN * pt_convert_flat_sample(rule, row, at, 1) +
                PT_LUMA_BLUE * pt_convert_flat_sample(rule, row, at, 2)) /
               (1 << PT_LUMA_SHIFT);
    if (rule->colors == 4)
        luma = (rule->white - luma) * (1 - pt_convert_flat_sample(rule, row, at, 3) / rule->white);
    return !(2 * luma < rule->white);
}

/* Both leave NaN out. */
PT_SHARED void pt_census_count(pt_census *census, const pt_conversion *rule, double sample) {
    double unclamped = rint(sample * rule->ratio);
    census->counted += sample == sample ? 1 : 0;
    census->clamped += ((unclamped < rule->lowest) | (unclamped > rule->highest)) ? 1 : 0;
}

PT_SHARED void pt_census_add(pt_census *census, const pt_conversion *rule, double sample) {
    uint64_t counts = sample == sample ? ~(uint64_t)0 : 0, bits = pt_double_bits(sample + 0.0);
    uint64_t result = pt_double_bits(pt_convert_to_whole(rule, sample) + 0x1p52) & 0xffff;
    pt_census_count(census, rule, sample);
    census->ones |= bits & counts;
    census->zeros |= ~bits & counts;
    census->results |= (result << 16 | (result ^ 0xffff)) & counts;
}

PT_SHARED void pt_census_add_pixel(pt_census *census, const pt_conversion *rule,
                                   PT_GLOBAL const void *row, size_t x) {
    size_t at = x * (rule->colors + rule->has_alpha);
    if (rule->has_alpha && pt_sample_load(row, rule->from, at + rule->colors) == 0)
        return;
    for (uint32_t first = 0; first < rule->colors; first += rule->group)
        if (!pt_convert_is_nodata(rule, row, at + first))
            for (uint32_t c = first; c < first + rule->group; c++)
                pt_census_add(census, rule, pt_sample_load(row, rule->from, at + c));
}

#endif
