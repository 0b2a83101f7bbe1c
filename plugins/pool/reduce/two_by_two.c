/* Blocks of 2 x 2, the default, in one sweep with AVX2. Tables say which bytes of a vector are the
 * left and right pixels of each block, so one loop serves every layout of up to 16 bytes a pixel.
 */
#include "base/copy.h"
#include "base/simd.h"
#include "base/sizes.h"
#include "pool/reduce/back_ends.h"

#if PT_X86

#include "pool/reduce/vectors.h"

#define PREFETCH_BYTES 1024

/* Samples of 4 bytes move anywhere in a vector by `words`. Narrower ones move within each half by
 * `bytes`, once `words` has dealt the input out to the halves. */
typedef struct tables {
    _Alignas(VECTOR) uint32_t words[2][8], gather[8];
    uint8_t bytes[2][VECTOR], alpha[VECTOR], flip[VECTOR];
    uint8_t nodata[VECTOR], compared[VECTOR]; /* as in shared/gaps.h */
} tables;

typedef struct job {
    tables tables;
    const pt_reducer *reducer;
    const pt_band *input, *output;
    size_t pixel_bytes;
    size_t step; /* bytes of input in one vector */
    bool fill, bypasses_cache;
} job;

/* The kind of loop; constant wherever it is used. */
typedef struct kind {
    size_t bytes;
    bool is_float, is_mean, has_alpha, has_nodata;
} kind;

AVX2_INLINE __m256i side(kind k, const tables *t, __m256i v, int right) {
    v = _mm256_permutevar8x32_epi32(v, load(t->words[k.bytes == 4 && right]));
    return k.bytes == 4 ? v : _mm256_shuffle_epi8(v, load(t->bytes[right]));
}

AVX2_INLINE __m256i largest(kind k, const tables *t, __m256i a, __m256i b) {
    __m256i columns = larger(k.bytes, a, b);
    return larger(k.bytes, side(k, t, columns, 0), side(k, t, columns, 1));
}

AVX2_INLINE __m256i equal(kind k, __m256i a, __m256i b) {
    return k.bytes == 1   ? _mm256_cmpeq_epi8(a, b)
           : k.bytes == 2 ? _mm256_cmpeq_epi16(a, b)
                          : _mm256_cmpeq_epi32(a, b);
}

/* All ones in no-data, or in the colours of transparent pixels. */
AVX2_INLINE __m256i hidden_in(kind k, const tables *t, __m256i v) {
    __m256i zero = _mm256_setzero_si256();
    if (k.has_nodata)
        return equal(k, (v ^ load(t->nodata)) & load(t->compared), zero);
    return _mm256_shuffle_epi8(equal(k, _mm256_slli_epi32(v, k.is_float), zero), load(t->alpha));
}

/* Every other sample is summed in the room of two, and rounded to the nearest even. */
AVX2_INLINE __m256i mean_of(kind k, const __m256i corners[4]) {
    int bits = 8 * (int)k.bytes;
    __m256i one = _mm256_set1_epi32(k.bytes == 1 ? 0x10001 : 1), means[2];
    __m256i mask = _mm256_sub_epi32(_mm256_slli_epi32(one, bits), one);
    for (int odd = 0; odd < 2; odd++) {
        __m256i sum = _mm256_setzero_si256();
        for (int i = 0; i < 4; i++)
            sum = _mm256_add_epi32(sum, _mm256_srli_epi32(corners[i], odd * bits) & mask);
        sum = _mm256_add_epi32(_mm256_add_epi32(sum, one), _mm256_srli_epi32(sum, 2) & one);
        means[odd] = _mm256_srli_epi32(sum, 2) & mask;
    }
    return means[0] | _mm256_slli_epi32(means[1], bits);
}

AVX2_INLINE __m256i pool_vectors(kind k, const tables *t, __m256i above, __m256i below) {
    __m256i flip = load(t->flip);
    __m256i a = rank_of(k.is_float, flip, above), b = rank_of(k.is_float, flip, below);
    if (k.is_mean)
        return sample_of(k.is_float, flip,
                         mean_of(k, (__m256i[]){side(k, t, a, 0), side(k, t, a, 1),
                                                side(k, t, b, 0), side(k, t, b, 1)}));
    __m256i all = largest(k, t, a, b);
    if (!k.has_alpha && !k.has_nodata)
        return sample_of(k.is_float, flip, all);
    __m256i hide_a = hidden_in(k, t, above), hide_b = hidden_in(k, t, below);
    __m256i both = hide_a & hide_b, empty = side(k, t, both, 0) & side(k, t, both, 1);
    __m256i shown = largest(k, t, ~hide_a & a, ~hide_b & b);
    return k.has_nodata
               ? _mm256_blendv_epi8(sample_of(k.is_float, flip, shown), load(t->nodata), empty)
               : sample_of(k.is_float, flip, shown | (all & empty));
}

/* Reads and writes whole vectors, which may reach past the last step. */
AVX2_INLINE void sweep_as(kind k, const job *work, const uint8_t *const from[2],
                          uint8_t *const to[2], size_t steps) {
    const tables t = work->tables;
    const uint8_t *above = from[0], *below = from[1];
    uint8_t *first = to[0], *second = to[1];
    const size_t step = work->step;
    const bool fill = work->fill;
    const bool bypass =
        work->bypasses_cache && ((uintptr_t)first | (uintptr_t)second) % VECTOR == 0;
    for (size_t at = 0; at < steps * step; at += step) {
        __builtin_prefetch(above + at + PREFETCH_BYTES);
        __builtin_prefetch(below + at + PREFETCH_BYTES);
        __m256i v = pool_vectors(k, &t, load(above + at), load(below + at));
        if (k.bytes < 4 && !fill && step < VECTOR) {
            _mm_storel_epi64((void *)(first + at / 2), _mm256_castsi256_si128(v));
            _mm_storel_epi64((void *)(first + at / 2 + step / 4), _mm256_extracti128_si256(v, 1));
            continue;
        }
        if (k.bytes < 4)
            v = _mm256_permutevar8x32_epi32(v, load(t.gather));
        if (!fill) {
            _mm_storeu_si128((void *)(first + at / 2), _mm256_castsi256_si128(v));
        } else if (bypass) {
            _mm256_stream_si256((void *)(first + at), v);
            _mm256_stream_si256((void *)(second + at), v);
        } else {
            _mm256_storeu_si256((void *)(first + at), v);
            _mm256_storeu_si256((void *)(second + at), v);
        }
    }
}

PT_TARGET_AVX2 static void sweep(const job *work, const uint8_t *const from[2],
                                 uint8_t *const to[2], size_t steps) {
#define SWEEP_IF(size, floats, mean, gap_flags)                                                    \
    if (work->reducer->sample_bytes == (size) && work->reducer->is_float == (floats) &&            \
        work->reducer->is_sum == (mean) && work->reducer->gaps.flags == (gap_flags))               \
    sweep_as(                                                                                      \
        (kind){size, floats, mean, (gap_flags) == PT_GAPS_ALPHA, (gap_flags) == PT_GAPS_NODATA},   \
        work, from, to, steps)
    SWEEP_IF(1, false, false, 0);
    SWEEP_IF(1, false, false, PT_GAPS_ALPHA);
    SWEEP_IF(1, false, false, PT_GAPS_NODATA);
    SWEEP_IF(1, false, true, 0);
    SWEEP_IF(2, false, false, 0);
    SWEEP_IF(2, false, false, PT_GAPS_ALPHA);
    SWEEP_IF(2, false, false, PT_GAPS_NODATA);
    SWEEP_IF(2, false, true, 0);
    SWEEP_IF(4, true, false, 0);
    SWEEP_IF(4, true, false, PT_GAPS_ALPHA);
    SWEEP_IF(4, true, false, PT_GAPS_NODATA);
}

static bool has_a_sweep(const pt_reducer *reducer, const pt_format *format) {
    uint32_t gaps = reducer->gaps.flags;
    if (pt_simd_level() < PT_SIMD_AVX2 || format->channels > 4 ||
        (format->alpha && format->channels == 3) ||
        (gaps && gaps != PT_GAPS_ALPHA && gaps != PT_GAPS_NODATA))
        return false;
    return reducer->is_float ? reducer->sample_bytes == 4 && !reducer->is_sum
                             : reducer->sample_bytes <= 2 && !(reducer->is_sum && gaps);
}

/* A lone last row or column is paired with itself, which changes no extreme and no mean. */
static void pool_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const job *work = user;
    const pt_band *input = work->input;
    size_t pixel = work->pixel_bytes, bytes = input->format.width * pixel, shift = !work->fill;
    size_t steps = bytes < VECTOR ? 0 : (bytes - VECTOR) / work->step + 1;
    size_t done = steps * work->step, rest = bytes - done, paired = pt_round_up(rest, 2 * pixel);
    for (uint64_t top = input->top + 2 * first; top < input->top + 2 * end; top += 2) {
        uint64_t bottom = pt_min(top + 1, input->top + input->rows - 1);
        const uint8_t *from[] = {pt_band_row(input, top), pt_band_row(input, bottom)};
        uint8_t *to[] = {pt_band_row(work->output, top >> shift),
                         pt_band_row(work->output, bottom >> shift)};
        sweep(work, from, to, steps);
        if (!rest)
            continue;
        /* The odd offset keeps these stores in the cache. */
        _Alignas(VECTOR) uint8_t tails[2][2 * VECTOR] = {{0}}, room[3 * VECTOR];
        uint8_t *result = room + 1;
        for (int i = 0; i < 2; i++) {
            memcpy(tails[i], from[i] + done, rest);
            memcpy(tails[i] + rest, from[i] + bytes - pixel, paired - rest);
        }
        sweep(work, (const uint8_t *[]){tails[0], tails[1]}, (uint8_t *[]){result, result},
              pt_divide_up(rest, work->step));
        for (int i = 0; i <= work->fill; i++)
            memcpy(to[i] + (done >> shift), result, work->fill ? rest : paired / 2);
    }
    _mm_sfence();
}

static void make_tables(job *work) {
    tables *t = &work->tables;
    size_t sample = work->reducer->sample_bytes, pixel = work->pixel_bytes, pair = 2 * pixel;
    size_t reach = sample == 4 ? VECTOR : HALF, used = reach / pair * pair;
    size_t kept_words = pt_max((work->fill ? used : used / 2) / 4, 1);
    work->step = used * VECTOR / reach;
    for (size_t i = 0; i < VECTOR; i++) {
        size_t at = i % reach, left = at / (work->fill ? pair : pixel) * pair + at % pixel;
        for (size_t right = 0; right < 2; right++) {
            t->bytes[right][i] = (left + right * pixel) % HALF;
            t->words[right][i / 4] =
                sample == 4 ? (left + right * pixel) / 4 : (i / HALF * used + at) / 4;
        }
        t->gather[i / 4] = i / 4 / kept_words * 4 + i / 4 % kept_words;
        t->alpha[i] = i % pixel + sample < pixel ? (i - i % pixel + pixel - 1) % HALF : 0x80;
        t->flip[i] = work->reducer->flip >> 8 * (i % sample);
        t->nodata[i] = work->reducer->gaps.nodata >> 8 * (i % sample);
        t->compared[i] = work->reducer->gaps.compared >> 8 * (i % sample);
    }
}

bool pt_pool_two_by_two(pt_queue *queue, const pt_reducer *reducer, bool fill, const pt_band *input,
                        const pt_band *output) {
    if (!has_a_sweep(reducer, &input->format))
        return false;
    size_t row_bytes = pt_format_row_bytes(&input->format);
    job work = {.reducer = reducer, .input = input, .output = output, .fill = fill};
    work.pixel_bytes = pt_format_pixel_bytes(&input->format);
    make_tables(&work);
    work.bypasses_cache = work.step == VECTOR && input->rows * row_bytes >= PT_UNCACHED_BYTES;
    pt_parallel_ranges(pt_queue_context(queue), pt_divide_up(input->rows, 2), 2 * row_bytes,
                       pool_rows, &work);
    return true;
}

#else

bool pt_pool_two_by_two(pt_queue *queue, const pt_reducer *reducer, bool fill, const pt_band *input,
                        const pt_band *output) {
    (void)queue, (void)reducer, (void)fill, (void)input, (void)output;
    return false;
}

#endif
