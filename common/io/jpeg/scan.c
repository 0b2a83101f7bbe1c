#include "io/jpeg/scan.h"

#include <string.h>

#include "base/simd.h"

#if PT_X86

#include "io/jpeg/jpeg.h"
#include "io/jpeg/transform.h"

enum { LUMA, BLUE, RED };
enum { END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 15, MAX_NUMBER = 2047 };

/* A strip is two blocks wide, and one unit high. No block takes more than 27 bits a coefficient. */
enum { STRIP_PIXELS = 16, STRIP_BYTES = 6 * 64 * 27 / 8 + 8, PENDING_BYTES = 8192 };

/* A Huffman code with room behind it for the bits of its number. */
typedef struct code {
    uint32_t bits, length;
} code;

/* A code stands at 16 times the size of its number, plus the zeros before that. */
typedef struct code_tables {
    code dc[256], ac[256];
} code_tables;

typedef struct coded_number {
    uint16_t first_code, bits;
} coded_number;

struct pt_jpeg_scan_coder {
    pt_jpeg_divisors divisors[2]; /* for brightness and for colour */
    code_tables codes[2];
    /* For each row of a block, from the bits of its coefficients to their bits in zigzag order. */
    uint64_t zigzag_bits[8][256];
    uint8_t places[64];                       /* in a pair of blocks, in zigzag order */
    coded_number numbers[2 * MAX_NUMBER + 1]; /* all that a block can have */
    size_t width, channels, unit_rows;
};

/* Bits gather in `held`, whose last `count` have not been stored for good. */
typedef struct bit_writer {
    uint8_t *at;
    uint64_t held;
    uint32_t count;
} bit_writer;

typedef struct scan {
    bit_writer writer;
    int last_dc[3];
    uint8_t pending[PENDING_BYTES + STRIP_BYTES];
} scan;

static void derive_codes(code codes[256], const JHUFF_TBL *table) {
    uint32_t bits = 0, index = 0;
    for (uint32_t length = 1; length <= 16; length++, bits *= 2)
        for (int i = 0; i < table->bits[length]; i++, bits++) {
            uint32_t symbol = table->huffval[index++], size = symbol % 16;
            codes[16 * size + symbol / 16] = (code){bits << size, length + size};
        }
}

static void derive_zigzag(pt_jpeg_scan_coder *coder) {
    uint8_t ranks[64];
    pt_jpeg_zigzag(coder->places);
    for (int rank = 0; rank < 64; rank++) {
        ranks[coder->places[rank]] = rank;
        coder->places[rank] += coder->places[rank] / 8 * 8;
    }
    for (int row = 0; row < 8; row++)
        for (unsigned bits = 1; bits < 256; bits++)
            coder->zigzag_bits[row][bits] = coder->zigzag_bits[row][bits & (bits - 1)] |
                                            (uint64_t)1 << ranks[8 * row + __builtin_ctz(bits)];
}

/* A number is coded as its size in bits, and then those bits, less 1 if it is negative. */
static void derive_numbers(pt_jpeg_scan_coder *coder) {
    for (int number = 1; number <= MAX_NUMBER; number++) {
        int size = 32 - __builtin_clz(number);
        coder->numbers[MAX_NUMBER + number] = (coded_number){16 * size, number};
        coder->numbers[MAX_NUMBER - number] = (coded_number){16 * size, (1 << size) - 1 - number};
    }
}

pt_jpeg_scan_coder *pt_jpeg_scan_coder_new(const struct jpeg_compress_struct *settings,
                                           pt_error **error) {
    pt_jpeg_scan_coder *coder =
        pt_simd_level() >= PT_SIMD_AVX2 ? pt_alloc_zeroed(1, sizeof *coder, error) : NULL;
    if (!coder)
        return NULL;
    coder->width = settings->image_width;
    coder->channels = settings->input_components;
    coder->unit_rows = (size_t)DCTSIZE * settings->comp_info[0].v_samp_factor;
    derive_zigzag(coder);
    derive_numbers(coder);
    for (int table = 0; table < 2; table++) {
        derive_codes(coder->codes[table].dc, settings->dc_huff_tbl_ptrs[table]);
        derive_codes(coder->codes[table].ac, settings->ac_huff_tbl_ptrs[table]);
        for (int row = 0; row < 8; row++)
            for (int lane = 0; lane < 16; lane++)
                pt_jpeg_set_divisor(&coder->divisors[table], row, lane,
                                    settings->quant_tbl_ptrs[table]->quantval[8 * row + lane % 8]);
    }
    return coder;
}

/* It always stores eight bytes, which spares a branch that could not be predicted. */
PT_JPEG_INLINE void store_bits(bit_writer *writer) {
    uint64_t bytes = __builtin_bswap64(writer->held << (-writer->count & 63));
    memcpy(writer->at, &bytes, sizeof bytes);
    writer->at += writer->count / 8;
    writer->count %= 8;
}

/* Bits are stored after each block, so most blocks never fill the word. */
PT_JPEG_INLINE void put_bits(bit_writer *writer, uint32_t bits, uint32_t length) {
    if (__builtin_expect(writer->count + length >= 64, 0))
        store_bits(writer);
    writer->held = writer->held << length | bits;
    writer->count += length;
}

PT_JPEG_INLINE void put_number(const pt_jpeg_scan_coder *coder, bit_writer *writer,
                               const code *codes, size_t zeros, ptrdiff_t value) {
    const coded_number *number = &coder->numbers[MAX_NUMBER + value];
    const code *found = &codes[number->first_code + zeros];
    put_bits(writer, found->bits | number->bits, found->length);
}

PT_JPEG_INLINE void code_block(const pt_jpeg_scan_coder *coder, scan *state, int component,
                               const pt_jpeg_quantized *pair, size_t half) {
    const code_tables *codes = &coder->codes[component != LUMA];
    const int16_t *coefficients = pair->coefficients + DCTSIZE * half;
    bit_writer writer = state->writer;
    uint64_t present = 0;
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++)
        present |= coder->zigzag_bits[row][pair->present[row / 2][half][row % 2]];
    put_number(coder, &writer, codes->dc, 0, coefficients[0] - state->last_dc[component]);
    state->last_dc[component] = coefficients[0];
    size_t next = 1;
    for (present &= ~(uint64_t)1; present; present &= present - 1) {
        size_t rank = _tzcnt_u64(present), zeros = rank - next;
        for (; __builtin_expect(zeros >= 16, 0); zeros -= 16)
            put_bits(&writer, codes->ac[SIXTEEN_ZEROS].bits, codes->ac[SIXTEEN_ZEROS].length);
        put_number(coder, &writer, codes->ac, zeros, coefficients[coder->places[rank]]);
        next = rank + 1;
    }
    if (next < 64)
        put_bits(&writer, codes->ac[END_OF_BLOCK].bits, codes->ac[END_OF_BLOCK].length);
    store_bits(&writer);
    state->writer = writer;
}

/* Inlined, this would share the registers of the loops around it. */
PT_TARGET_AVX2 __attribute__((noinline)) static void
transform(const pt_block_pair *samples, const pt_jpeg_divisors *divisors, pt_jpeg_quantized *pair) {
    pt_jpeg_transform(samples, divisors, pair);
}

/* The pixels of a strip. `halves` is 1 where the image ends in its left half, and otherwise 2. */
typedef struct strip {
    const uint8_t *pixels;
    size_t pitch;
    int halves;
} strip;

PT_JPEG_INLINE void code_full_strip(const pt_jpeg_scan_coder *coder, scan *state, strip from,
                                    int components) {
    pt_block_pair samples[3];
    pt_jpeg_quantized pairs[3];
    for (size_t row = 0; row < 8; row++) {
        const uint8_t *pixels = from.pixels + row * from.pitch;
        if (components == 1)
            samples[LUMA].rows[row] = pt_jpeg_from_gray(pixels);
        else
            pt_jpeg_to_ycc(pixels, &samples[LUMA].rows[row], &samples[BLUE].rows[row],
                           &samples[RED].rows[row]);
    }
    for (int component = 0; component < components; component++)
        transform(&samples[component], &coder->divisors[component != LUMA], &pairs[component]);
    for (int half = 0; half < from.halves; half++)
        for (int component = 0; component < components; component++)
            code_block(coder, state, component, &pairs[component], half);
}

PT_JPEG_INLINE void code_subsampled_strip(const pt_jpeg_scan_coder *coder, scan *state,
                                          strip from) {
    pt_block_pair luma[2], colors;
    pt_jpeg_quantized pairs[3];
    for (size_t row = 0; row < 16; row += 2) {
        __m256i blue[2], red[2];
        for (size_t i = 0; i < 2; i++)
            pt_jpeg_to_ycc(from.pixels + (row + i) * from.pitch, &luma[row / 8].rows[row % 8 + i],
                           &blue[i], &red[i]);
        colors.rows[row / 2] = pt_jpeg_subsample(blue, red);
    }
    for (int i = 0; i < 3; i++)
        transform(i < 2 ? &luma[i] : &colors, &coder->divisors[i == 2], &pairs[i]);
    for (int i = 0; i < 2; i++) {
        /* A block past the image only repeats the level of its neighbour. */
        if (from.halves == 1) {
            pairs[i].coefficients[DCTSIZE] = pairs[i].coefficients[0];
            for (int rows = 0; rows < 4; rows++)
                memset(pairs[i].present[rows][1], 0, 2);
        }
        code_block(coder, state, LUMA, &pairs[i], 0);
        code_block(coder, state, LUMA, &pairs[i], 1);
    }
    code_block(coder, state, BLUE, &pairs[2], 0);
    code_block(coder, state, RED, &pairs[2], 1);
}

/* Moves the whole bytes to the output, where each 0xff takes a 0 after it. */
static bool flush(scan *state, pt_bytes *output, pt_error **error) {
    const uint8_t *from = state->pending, *end = state->writer.at;
    uint8_t *to = pt_bytes_extend(output, 2 * (end - from) + 1, error);
    if (!to)
        return false;
    for (const uint8_t *found; (found = memchr(from, 0xff, end - from)); from = found + 1) {
        to = mempcpy(to, from, found + 1 - from);
        *to++ = 0;
    }
    output->size = (uint8_t *)mempcpy(to, from, end - from) - output->data;
    state->writer.at = state->pending;
    return true;
}

/* Copies a strip at the right edge, and repeats its last column. */
static strip extend_strip(const pt_jpeg_scan_coder *coder, strip from, size_t pixels,
                          uint8_t copy[][PT_JPEG_RGB_READ]) {
    size_t bytes = pt_min(pixels, STRIP_PIXELS) * coder->channels;
    for (size_t row = 0; row < coder->unit_rows; row++) {
        memcpy(copy[row], from.pixels + row * from.pitch, bytes);
        for (size_t i = bytes; i < PT_JPEG_RGB_READ; i++)
            copy[row][i] = copy[row][i - coder->channels];
    }
    return (strip){copy[0], PT_JPEG_RGB_READ, pixels > DCTSIZE ? 2 : 1};
}

PT_TARGET_AVX2 bool pt_jpeg_code_scan(const pt_jpeg_scan_coder *coder, pt_piece *piece,
                                      pt_error **error) {
    scan state = {0};
    uint8_t edge[2 * DCTSIZE][PT_JPEG_RGB_READ];
    state.writer.at = state.pending;
    for (size_t y = 0; y < piece->rows; y += coder->unit_rows)
        for (size_t x = 0; x < coder->width; x += STRIP_PIXELS) {
            strip from = {piece->pixels + y * piece->pitch + x * coder->channels, piece->pitch, 2};
            if (coder->width - x < STRIP_PIXELS + 2)
                from = extend_strip(coder, from, coder->width - x, edge);
            if (coder->channels == 1)
                code_full_strip(coder, &state, from, 1);
            else if (coder->unit_rows == DCTSIZE)
                code_full_strip(coder, &state, from, 3);
            else
                code_subsampled_strip(coder, &state, from);
            if (state.writer.at - state.pending > PENDING_BYTES &&
                !flush(&state, &piece->encoded, error))
                return false;
        }
    /* Ones fill the last byte. */
    put_bits(&state.writer, 0x7f, 7);
    store_bits(&state.writer);
    return flush(&state, &piece->encoded, error);
}

#else

pt_jpeg_scan_coder *pt_jpeg_scan_coder_new(const struct jpeg_compress_struct *settings,
                                           pt_error **error) {
    (void)settings;
    (void)error;
    return NULL;
}

bool pt_jpeg_code_scan(const pt_jpeg_scan_coder *coder, pt_piece *piece, pt_error **error) {
    (void)coder;
    (void)piece;
    return pt_fail(error, PT_ERROR_UNSUPPORTED, "this processor has no AVX2");
}

#endif
