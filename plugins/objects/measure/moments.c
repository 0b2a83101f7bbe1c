#include "objects/measure/moments.h"

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86
#include <immintrin.h>
#endif

__extension__ typedef unsigned __int128 wide;

/* For the square of a sum of doubles. */
enum { MOST_LIMBS = 68 };

enum { LANES = 16 };

pt_moment_rule pt_moment_rule_of(const pt_format *format, const pt_meaning *meaning) {
    pt_type type = format->type;
    size_t bytes = pt_type_size(type);
    pt_moment_rule rule = {pt_pixel_rule_of(format, meaning), .type = type};
    /* A mask is no measurement. */
    rule.channels = format->channels - ((rule.pixels.gaps.flags & PT_GAPS_MASK) != 0);
    rule.sum_limbs = type == PT_F64 ? 34 : type == PT_F32 ? 5 : bytes > 2 ? 2 : 1;
    rule.square_limbs = type == PT_F64 ? 67 : type == PT_F32 ? 10 : bytes > 4 ? 3 : 2;
    rule.words = sizeof(pt_moments) / sizeof(uint64_t) + rule.sum_limbs + rule.square_limbs;
    rule.sign_bit = (uint64_t)pt_type_is_signed(type) << (8 * bytes - 1);
    if (format->channels == 1 && bytes <= 2 && !pt_gaps_are_possible(&rule.pixels.gaps) &&
        pt_simd_level() >= PT_SIMD_AVX2)
        rule.lanes_end = format->width - pt_min(format->width, LANES);
    return rule;
}

/* Adds or subtracts `value` times two to the `position`, in two's complement. */
PT_INLINE void add_at(uint64_t *limbs, uint32_t count, wide value, uint32_t position,
                      bool subtracts) {
    uint64_t piece = (uint64_t)value << position % 64;
    value >>= 64 - position % 64;
    for (uint32_t at = position / 64; at < count && (piece || value); at++) {
        value += subtracts ? __builtin_sub_overflow(limbs[at], piece, &limbs[at])
                           : __builtin_add_overflow(limbs[at], piece, &limbs[at]);
        piece = (uint64_t)value;
        value >>= 64;
    }
}

static void add_limbs(uint64_t *to, const uint64_t *from, uint32_t count) {
    wide carry = 0;
    for (uint32_t at = 0; at < count; at++, carry >>= 64)
        to[at] = (uint64_t)(carry += (wide)to[at] + from[at]);
}

PT_INLINE void extend(pt_moments *moments, uint64_t least, uint64_t greatest) {
    moments->least = pt_max(moments->least, ~least);
    moments->greatest = pt_max(moments->greatest, greatest);
}

PT_INLINE void add_short_sums(pt_moments *moments, size_t count, uint64_t sum, uint64_t squares) {
    moments->count += count;
    moments->limbs[0] += sum;
    moments->limbs[2] += __builtin_add_overflow(moments->limbs[1], squares, &moments->limbs[1]);
}

/* For samples of up to 16 bits, without gaps. */
PT_INLINE void add_short_samples(pt_moments *moments, const void *row, uint32_t bytes,
                                 uint32_t sign_bit, size_t first, size_t stride, size_t count) {
    uint64_t sum = 0, squares = 0, least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t sample = pt_sample_bits(row, first + i * stride, bytes) ^ sign_bit;
        sum += sample;
        squares += sample * sample;
        least = pt_min(least, sample);
        greatest = pt_max(greatest, sample);
    }
    extend(moments, least, greatest);
    add_short_sums(moments, count, sum, squares);
}

#if PT_X86
PT_TARGET_AVX2 PT_INLINE uint64_t least_lane(__m256i lanes) {
    __m128i half = _mm_min_epu16(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(half));
}

/* The same for one channel. It reads up to 15 samples past the run. */
PT_TARGET_AVX2 static void add_lanes(const pt_moment_rule *rule, pt_moments *moments,
                                     const uint8_t *row, size_t start, size_t end) {
    const __m256i places = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m256i ones = _mm256_set1_epi16(-1);
    __m256i least = ones, least_complement = ones, sums = {0}, squares = {0};
    for (size_t x = start; x < end; x += LANES) {
        __m256i samples = rule->pixels.sample_bytes == 1
                              ? _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(row + x)))
                              : _mm256_loadu_si256((const __m256i *)(row + 2 * x));
        __m256i is_past =
            _mm256_cmpgt_epi16(places, _mm256_set1_epi16((short)(pt_min(end - x, LANES) - 1)));
        samples = (samples ^ _mm256_set1_epi16((short)rule->sign_bit)) & ~is_past;
        least = _mm256_min_epu16(least, samples | is_past);
        least_complement = _mm256_min_epu16(least_complement, ~samples);
        for (int shift = 0; shift < 64; shift += 16) {
            __m256i some = _mm256_srli_epi64(samples, shift) & UINT16_MAX;
            sums += some;
            squares += _mm256_mul_epu32(some, some);
        }
    }
    __m256i both = _mm256_unpacklo_epi64(sums, squares) + _mm256_unpackhi_epi64(sums, squares);
    __m128i totals = _mm256_castsi256_si128(both) + _mm256_extracti128_si256(both, 1);
    extend(moments, least_lane(least), UINT16_MAX - least_lane(least_complement));
    add_short_sums(moments, end - start, (uint64_t)totals[0], (uint64_t)totals[1]);
}
#endif

static uint32_t fraction_bits(pt_type type) {
    return type == PT_F32 ? 23 : 52;
}

static void add_sample(const pt_moment_rule *rule, pt_moments *moments, uint64_t bits) {
    uint64_t key = bits ^ rule->sign_bit, magnitude = key;
    uint32_t position = 0;
    bool is_negative = false;
    if (rule->type == PT_F32 || rule->type == PT_F64) {
        uint64_t size = bits & ~rule->sign_bit;
        uint32_t exponent = (uint32_t)(size >> fraction_bits(rule->type));
        is_negative = bits & rule->sign_bit;
        key = is_negative ? rule->sign_bit - 1 - size : key;
        position = exponent - (exponent > 0);
        /* An infinity shows in the extremes alone. */
        magnitude = size == rule->pixels.largest
                        ? 0
                        : size - ((uint64_t)position << fraction_bits(rule->type));
    }
    moments->count++;
    extend(moments, key, key);
    add_at(moments->limbs, rule->sum_limbs, magnitude, position, is_negative);
    add_at(moments->limbs + rule->sum_limbs, rule->square_limbs, (wide)magnitude * magnitude,
           2 * position, false);
}

/* Out of line, so that the quick way has no registers to save. */
__attribute__((noinline)) static void add_channels(const pt_moment_rule *rule, uint64_t *words,
                                                   const void *row, size_t start, size_t end) {
    uint32_t bytes = rule->pixels.sample_bytes, sign_bit = (uint32_t)rule->sign_bit;
    size_t stride = rule->pixels.gaps.channels;
    bool has_gaps = pt_gaps_are_possible(&rule->pixels.gaps);
    for (uint32_t c = 0; c < rule->channels; c++, words += rule->words) {
        pt_moments *moments = (pt_moments *)words;
        if (bytes == 1 && !has_gaps)
            add_short_samples(moments, row, 1, sign_bit, start * stride + c, stride, end - start);
        else if (bytes == 2 && !has_gaps)
            add_short_samples(moments, row, 2, sign_bit, start * stride + c, stride, end - start);
        else
            for (size_t x = start; x < end; x++)
                if (pt_sample_is_present(&rule->pixels, row, x, c))
                    add_sample(rule, moments, pt_sample_bits(row, x * stride + c, bytes));
    }
}

void pt_moments_add(const pt_moment_rule *rule, uint64_t *words, const void *row, size_t start,
                    size_t end) {
#if PT_X86
    if (end <= rule->lanes_end) {
        add_lanes(rule, (pt_moments *)words, row, start, end);
        return;
    }
#endif
    add_channels(rule, words, row, start, end);
}

void pt_moments_merge(const pt_moment_rule *rule, pt_moments *to, const pt_moments *from) {
    to->count += from->count;
    extend(to, ~from->least, from->greatest);
    add_limbs(to->limbs, from->limbs, rule->sum_limbs);
    add_limbs(to->limbs + rule->sum_limbs, from->limbs + rule->sum_limbs, rule->square_limbs);
}

static double value_of(const pt_moment_rule *rule, uint64_t key) {
    uint64_t sign_bit = rule->sign_bit;
    if (!pt_type_is_float(rule->type))
        return sign_bit ? (double)(int64_t)(key - sign_bit) : (double)key;
    uint64_t bits = key & sign_bit ? key ^ sign_bit : (sign_bit - 1 - key) | sign_bit;
    return rule->type == PT_F32 ? pt_bits_float((uint32_t)bits) : pt_bits_double(bits);
}

/* The number is the result, which is rounded once, times two to the `exponent`. That is even. */
static double leading_part(const uint64_t *limbs, uint32_t count, int *exponent) {
    while (count > 2 && !limbs[count - 1])
        count--;
    *exponent = 64 * ((int)count - 2);
    bool has_more = false;
    for (uint32_t at = 0; at + 2 < count; at++)
        has_more |= limbs[at] != 0;
    wide top = (wide)limbs[count - 1] << 64 | limbs[count - 2] | has_more;
    return top >> 64 ? (double)top : (double)(uint64_t)top;
}

/* Stores the absolute value, and returns whether it was negative. */
static bool take_magnitude(uint64_t *limbs, uint32_t count) {
    if (!(limbs[count - 1] >> 63))
        return false;
    for (uint32_t at = 0; at < count; at++)
        limbs[at] = ~limbs[at];
    add_at(limbs, count, 1, 0, false);
    return true;
}

/* The variance is the count times the squares, less the sum squared, over the count squared. */
static double deviation_of(const pt_moment_rule *rule, const pt_moments *moments,
                           const uint64_t *sum, int unit) {
    uint64_t spread[MOST_LIMBS];
    uint32_t count = (uint32_t)pt_max(rule->square_limbs + 1, 2 * (uint64_t)rule->sum_limbs);
    memset(spread, 0, count * sizeof *spread);
    for (uint32_t i = 0; i < rule->square_limbs; i++)
        add_at(spread, count, (wide)moments->limbs[rule->sum_limbs + i] * moments->count, 64 * i,
               false);
    for (uint32_t i = 0; i < rule->sum_limbs; i++)
        for (uint32_t k = 0; sum[i] && k < rule->sum_limbs; k++)
            add_at(spread, count, (wide)sum[i] * sum[k], 64 * (i + k), true);
    int exponent;
    double root = sqrt(leading_part(spread, count, &exponent));
    return ldexp(root / (double)moments->count, exponent / 2 + unit);
}

bool pt_moments_describe(const pt_moment_rule *rule, const pt_moments *moments,
                         pt_statistics *result) {
    *result = (pt_statistics){NAN, NAN, NAN, NAN, {0}};
    if (!moments->count)
        return true;
    double least = result->least = value_of(rule, ~moments->least);
    double greatest = result->greatest = value_of(rule, moments->greatest);
    if (isinf(least) || isinf(greatest)) {
        bool has_both = least == -INFINITY && greatest == INFINITY;
        result->mean = result->sum.real = has_both ? NAN : isinf(least) ? least : greatest;
        return true;
    }
    bool is_float = pt_type_is_float(rule->type);
    int unit = !is_float ? 0 : rule->type == PT_F32 ? -149 : -1074, exponent;
    uint32_t count = (uint32_t)pt_max(rule->sum_limbs, 2);
    uint64_t sum[MOST_LIMBS / 2];
    sum[1] = 0;
    memcpy(sum, moments->limbs, rule->sum_limbs * sizeof *sum);
    bool is_negative = take_magnitude(sum, count), fits = true;
    result->deviation = deviation_of(rule, moments, sum, unit);
    if (!is_float) {
        add_at(sum, count, (wide)rule->sign_bit * moments->count, 0, true);
        result->sum.whole = sum[0];
        fits = sum[1] == (rule->sign_bit && sum[0] >> 63 ? UINT64_MAX : 0);
        is_negative = take_magnitude(sum, count);
    }
    double leading = leading_part(sum, count, &exponent) * (is_negative ? -1 : 1);
    result->mean = ldexp(leading / (double)moments->count, exponent + unit);
    if (is_float)
        result->sum.real = ldexp(leading, exponent + unit);
    return fits;
}
