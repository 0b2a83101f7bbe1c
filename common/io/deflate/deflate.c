#include "io/deflate/deflate.h"

#include "io/deflate/block.h"
#include "io/deflate/drawing.h"
#include "io/deflate/words.h"

enum {
    HASH_BITS = 15,
    /* A match under a word long rarely pays for its distance, unless it is a 16-bit RGB pixel. */
    MIN_MATCH = 6,
    MIN_STRIDE = 2,
    SEGMENT_BYTES = 2048,
    /* Matches are sought in one stretch after another while they save this much. Where they do
     * not, ever more stretches are passed over before the next try. */
    STRETCH_BYTES = 8192,
    LEAST_PERCENT = 3,
    LONGEST_PAUSE = 15,
    /* Guesses for symbols that the last block did not use: */
    NEW_LITERAL_BITS = 12,
    NEW_LENGTH_BITS = 8,
    NEW_DISTANCE_BITS = 6,
};

typedef struct match {
    size_t start, end, distance;
    unsigned distance_symbol;
    int gain; /* in bits */
} match;

typedef struct parser {
    pt_deflate_input input;
    size_t stride;
    unsigned pause, paused; /* in stretches */
    /* The block being parsed: */
    size_t taken, end; /* bytes before `taken` are in sequences */
    pt_sequence *next;
    int64_t gain;
    /* In bits: */
    uint8_t literal_cost[256], length_cost[PT_MAX_MATCH + 1], distance_cost[PT_DISTANCE_SYMBOLS];
    uint16_t seen[1 << HASH_BITS];   /* the low bits of where each hash last occurred */
    uint16_t earlier[SEGMENT_BYTES]; /* what `seen` had for each pixel of a segment, by its byte */
    uint16_t whole_pixels[PT_MAX_MATCH + 1]; /* each length, rounded up to the stride */
    pt_sequence sequences[PT_MAX_STORED / MIN_MATCH + 1];
} parser;

size_t pt_deflate_memory_bytes(void) {
    return pt_round_up(pt_max(sizeof(parser), pt_deflate_drawing_memory_bytes()), 64);
}

/* A block may be written in nearly twice its size before it is stored instead. */
size_t pt_deflate_bound(size_t bytes) {
    return bytes + bytes / 512 + pt_min(bytes, PT_MAX_STORED) + PT_KIB;
}

/* The bytes of a word that a match must have. */
PT_INLINE uint64_t key_of(uint64_t word, size_t stride) {
    return stride == MIN_MATCH ? word << 8 * (WORD - MIN_MATCH) : word;
}

/* Enters every pixel, also those that a match will cover. */
PT_INLINE void hash_segment(parser *self, size_t first, size_t end, size_t stride) {
    const uint8_t *data = self->input.data;
    uint16_t *seen = self->seen, *earlier = self->earlier;
#pragma GCC unroll 4
    for (size_t at = first; at < end; at += stride, earlier += stride) {
        uint16_t *slot = seen + hash_word(key_of(load_word(data + at), stride), HASH_BITS);
        *earlier = *slot;
        *slot = at;
    }
}

/* Grows a candidate both ways, and sets it against the literals that it would replace. */
PT_INLINE match weigh(const parser *self, size_t at, size_t distance) {
    const uint8_t *data = self->input.data, *cost = self->literal_cost;
    size_t limit = pt_min(PT_MAX_MATCH, self->end - at) - MIN_MATCH, back = 0;
    size_t forward = MIN_MATCH + match_length(data + at + MIN_MATCH, distance, limit);
    if (at >= distance + WORD) {
        uint64_t difference = load_word(data + at - WORD) ^ load_word(data + at - WORD - distance);
        back = (size_t)__builtin_ctzll(__builtin_bswap64(difference | 1)) / 8;
        back = pt_min(back, pt_min(at - self->taken, PT_MAX_MATCH - forward));
    }
    size_t length = back + forward;
    /* The first few bytes speak for all. */
    unsigned sample = 0, symbol = pt_distance_symbol(distance).number;
    for (size_t i = 0; i < MIN_MATCH; i++)
        sample += cost[data[at + i]];
    int price = self->length_cost[length] + self->distance_cost[symbol];
    return (match){at - back, at + forward, distance, symbol,
                   (int)(sample * (unsigned)length / MIN_MATCH) - price};
}

/* Returns where it ends. */
PT_INLINE size_t take(parser *self, match best) {
    *self->next++ = (pt_sequence){best.start - self->taken, best.end - best.start, best.distance,
                                  best.distance_symbol};
    self->gain += best.gain;
    return self->taken = best.end;
}

/* Takes the match if it pays, and returns the next pixel to look at. */
PT_INLINE size_t try_match(parser *self, size_t at, size_t distance) {
    const uint8_t *data = self->input.data;
    match best = weigh(self, at, distance);
    if (best.gain <= 0)
        return at + self->stride;
    size_t end = take(self, best);
    if (best.end - best.start < PT_MAX_MATCH)
        return at + self->whole_pixels[end - at];
    /* A match of the greatest length usually goes on. */
    while (best.end - best.start == PT_MAX_MATCH && end + WORD <= self->end &&
           load_word(data + end) == load_word(data + end - distance) &&
           (best = weigh(self, end, distance)).gain > 0)
        end = take(self, best);
    return at + pt_round_up(end - at, self->stride);
}

PT_INLINE void parse_segment(parser *self, size_t first, size_t end, size_t stride) {
    const uint8_t *data = self->input.data;
    hash_segment(self, first, end, stride);
    for (size_t at = first; at < end;) {
        const uint16_t *earlier = self->earlier + (at - first);
        size_t gap; /* one less than the distance */
        for (;; earlier += stride) {
            gap = (at - 1 - *earlier) % PT_MAX_DISTANCE;
            if (!key_of(load_word(data + at) ^ load_word(data + at - 1 - gap), stride))
                break;
            if ((at += stride) >= end)
                return;
        }
        at = try_match(self, at, gap + 1);
    }
}

/* Matches are sought at the starts of pixels only. */
PT_INLINE void parse_body(parser *self, size_t first, size_t end) {
    size_t line = self->input.line_bytes;
    for (size_t at = pt_max(first, 1), stop; at + WORD < end; at = pt_max(stop, self->taken)) {
        size_t row = at / line * line, pixels = row + self->input.first_pixel;
        at = at <= pixels ? pixels : pixels + pt_round_up(at - pixels, self->stride);
        stop = pt_min(pt_min(at + SEGMENT_BYTES, row + line), end - WORD);
        /* A constant leaves the loops their registers. */
        if (self->stride == 3)
            parse_segment(self, at, stop, 3);
        else if (self->stride == MIN_MATCH)
            parse_segment(self, at, stop, MIN_MATCH);
        else
            parse_segment(self, at, stop, self->stride);
    }
}

PT_VECTORIZE(parse, (parser * self, size_t first, size_t end), (self, first, end))

static int64_t estimate_literal_bits(const parser *self, size_t first, size_t bytes) {
    enum { SAMPLES = 61 };
    size_t bits = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        bits += self->literal_cost[self->input.data[first + bytes * i / SAMPLES]];
    return (int64_t)(bits * bytes / SAMPLES);
}

static void parse_stretch(parser *self, size_t first, size_t end) {
    if (self->paused++ < self->pause)
        return;
    pt_sequence *next = self->next;
    size_t taken = self->taken;
    self->gain = 0;
    parse(self, pt_max(first, taken), end);
    bool pays = taken > first ||
                self->gain * 100 >= estimate_literal_bits(self, first, end - first) * LEAST_PERCENT;
    /* A block without any match is the quickest to write. */
    if (!pays) {
        self->next = next;
        self->taken = taken;
    }
    /* Until the window has filled, there is little to match. */
    self->pause = pays || end < PT_MAX_DISTANCE ? 0 : pt_min(4 * self->pause + 3, LONGEST_PAUSE);
    self->paused = 0;
}

static void set_costs(parser *self, const pt_code_lengths *lengths) {
    for (size_t i = 0; i < 256; i++)
        self->literal_cost[i] = lengths->literal[i] ? lengths->literal[i] : NEW_LITERAL_BITS;
    for (unsigned length = MIN_MATCH; length <= PT_MAX_MATCH; length++) {
        pt_coded_value symbol = pt_length_symbol(length);
        unsigned bits = lengths->literal[symbol.number];
        /* The cap lets matches win their way back after a block with few. */
        bits = bits && bits < NEW_LENGTH_BITS ? bits : NEW_LENGTH_BITS;
        self->length_cost[length] = bits + symbol.extra_bits;
    }
    for (unsigned i = 0; i < PT_DISTANCE_SYMBOLS; i++)
        self->distance_cost[i] = (lengths->distance[i] ? lengths->distance[i] : NEW_DISTANCE_BITS) +
                                 pt_distance_base(i).extra_bits;
}

static void guess_lengths(const pt_deflate_input *input, pt_code_lengths *lengths) {
    enum { SAMPLE_STEP = 29 };
    uint32_t counts[256] = {0};
    for (size_t i = 0; i < pt_min(input->bytes, PT_MAX_STORED); i += SAMPLE_STEP)
        counts[input->data[i]]++;
    *lengths = (pt_code_lengths){0};
    pt_huffman_lengths(lengths->literal, counts, 256, NEW_LITERAL_BITS);
}

size_t pt_deflate(uint8_t *to, const pt_deflate_input *input, void *memory) {
    parser *self = memory;
    self->input = *input;
    self->stride = pt_max(input->pixel_bytes, MIN_STRIDE);
    for (size_t length = 0; length <= PT_MAX_MATCH; length++)
        self->whole_pixels[length] = pt_round_up(length, self->stride);
    self->pause = self->paused = 0;
    memset(self->seen, 0, sizeof self->seen);
    pt_code_lengths lengths;
    guess_lengths(input, &lengths);
    pt_bit_writer out = {.to = to};
    size_t size = pt_divide_up(input->bytes, input->bytes / PT_MAX_STORED + 1);
    for (size_t first = 0; first < input->bytes; first = self->end) {
        self->taken = first;
        self->end = pt_min(first + size, input->bytes);
        self->next = self->sequences;
        set_costs(self, &lengths);
        for (size_t at = first; at < self->end; at += STRETCH_BYTES)
            parse_stretch(self, at, pt_min(at + STRETCH_BYTES, self->end));
        *self->next = (pt_sequence){self->end - self->taken, 0, 0, 0};
        pt_block_write(&out, input->data + first, self->end - first, self->sequences,
                       input->last && self->end == input->bytes, &lengths);
    }
    if (!input->last)
        pt_block_store(&out, input->data, 0, false);
    return (size_t)(out.to - to);
}
