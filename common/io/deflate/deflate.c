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

typedef struct candidate {
    uint16_t offset, distance;
} candidate;

typedef struct match {
    size_t start, length, distance;
    int gain; /* in bits */
} match;

typedef struct parser {
    pt_deflate_input input;
    size_t stride;
    uint64_t key_mask;      /* the bytes of a word that a match must have */
    unsigned pause, paused; /* in stretches */
    /* The block being parsed: */
    size_t taken, end; /* bytes before `taken` are in sequences */
    pt_sequence *next;
    int64_t gain;
    /* In bits: */
    uint8_t literal_cost[256], length_cost[PT_MAX_MATCH + 1], distance_cost[PT_DISTANCE_SYMBOLS];
    uint16_t seen[1 << HASH_BITS]; /* the low bits of where each hash last occurred */
    candidate candidates[SEGMENT_BYTES + 1];
    pt_sequence sequences[PT_MAX_STORED / MIN_MATCH + 1];
} parser;

size_t pt_deflate_memory_bytes(void) {
    return pt_round_up(pt_max(sizeof(parser), pt_deflate_drawing_memory_bytes()), 64);
}

/* A block may be written in nearly twice its size before it is stored instead. */
size_t pt_deflate_bound(size_t bytes) {
    return bytes + bytes / 512 + pt_min(bytes, PT_MAX_STORED) + PT_KIB;
}

/* Free of branches, which on noisy data would be guessed wrong half of the time. */
PT_INLINE size_t find_candidates(parser *self, size_t first, size_t end) {
    const uint8_t *data = self->input.data;
    size_t count = 0, stride = self->stride;
    uint64_t mask = self->key_mask;
    for (size_t at = first; at < end; at += stride) {
        uint64_t key = load_word(data + at) & mask;
        uint16_t *slot = &self->seen[hash_word(key, HASH_BITS)];
        size_t distance = (at - *slot - 1) % PT_MAX_DISTANCE + 1;
        *slot = at;
        self->candidates[count] = (candidate){at - first, distance};
        count += (load_word(data + at - distance) & mask) == key;
    }
    return count;
}

/* Grows a candidate both ways, and sets it against the literals that it would replace. */
PT_INLINE match weigh(const parser *self, size_t at, size_t distance) {
    const uint8_t *data = self->input.data, *cost = self->literal_cost;
    size_t back = 0;
    if (at >= distance + WORD) {
        uint64_t difference = load_word(data + at - WORD) ^ load_word(data + at - WORD - distance);
        back = pt_min((size_t)__builtin_clzll(difference | 1) / 8, at - self->taken);
    }
    size_t limit = pt_min(PT_MAX_MATCH - back, self->end - at) - MIN_MATCH;
    size_t length = back + MIN_MATCH + match_length(data + at + MIN_MATCH, distance, limit);
    /* The first few bytes speak for all. */
    int sample = 0;
    for (size_t i = 0; i < MIN_MATCH; i++)
        sample += cost[data[at + i]];
    int price =
        self->length_cost[length] + self->distance_cost[pt_distance_symbol(distance).number];
    return (match){at - back, length, distance, sample * (int)length / MIN_MATCH - price};
}

PT_INLINE void parse_segment(parser *self, size_t first, size_t end) {
    const uint8_t *data = self->input.data;
    for (size_t i = 0, count = find_candidates(self, first, end); i < count; i++) {
        size_t at = first + self->candidates[i].offset;
        if (at < self->taken)
            continue;
        match best = weigh(self, at, self->candidates[i].distance);
        while (best.gain > 0) {
            *self->next++ = (pt_sequence){best.start - self->taken, best.length, best.distance};
            at = self->taken = best.start + best.length;
            self->gain += best.gain;
            /* A match of the greatest length usually goes on. */
            if (best.length < PT_MAX_MATCH || at + WORD > self->end ||
                load_word(data + at) != load_word(data + at - best.distance))
                break;
            best = weigh(self, at, best.distance);
        }
    }
}

/* Matches are sought at the starts of pixels only. */
PT_INLINE void parse_body(parser *self, size_t first, size_t end) {
    size_t line = self->input.line_bytes;
    for (size_t at = pt_max(first, 1), stop; at + WORD < end; at = pt_max(stop, self->taken)) {
        size_t row = at / line * line, pixels = row + self->input.first_pixel;
        at = at <= pixels ? pixels : pixels + pt_round_up(at - pixels, self->stride);
        stop = pt_min(pt_min(at + SEGMENT_BYTES, row + line), end - WORD);
        parse_segment(self, at, stop);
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
                                 (i < 2 ? 0 : i / 2 - 1);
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
    self->key_mask = UINT64_MAX >> (self->stride == MIN_MATCH ? 8 * (WORD - MIN_MATCH) : 0);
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
        *self->next = (pt_sequence){self->end - self->taken, 0, 0};
        pt_block_write(&out, input->data + first, self->end - first, self->sequences,
                       input->last && self->end == input->bytes, &lengths);
    }
    if (!input->last)
        pt_block_store(&out, input->data, 0, false);
    return (size_t)(out.to - to);
}
