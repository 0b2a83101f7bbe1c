/* Hash chains and lazy matching, as in zlib. But places inside a run of one colour stay out of the
 * chains, where they would crowd out the rest: a run is looked up by the bytes at its end. */
#include "io/deflate/drawing.h"

#include <stdlib.h>

#include "io/deflate/block.h"
#include "io/deflate/words.h"

enum {
    PROBES = 32,
    HASH_BITS = 14,
    MIN_MATCH = 3,
    KEY_PAST_PIXEL = 4, /* the bytes that a chain's key has beyond one pixel */
    CHAIN_DEPTH = 24,
    LONG_MATCH = 32, /* taken without a look at the next */
    /* Rough prices, in bits: */
    BYTE_BITS = 4,
    WAITING_BITS = 2,
    /* A block within these limits fits pt_deflate_bound even if it is too long to be stored. */
    MAX_SEQUENCES = 8192,
    MAX_LITERALS = 32768,
};

typedef struct match {
    size_t length, distance;
    int gain;
} match;

typedef struct searcher {
    pt_deflate_input input;
    size_t key_bytes, indexed;
    /* The low bits of places. A stale one is just a poor candidate. */
    uint16_t heads[1 << HASH_BITS], short_heads[1 << HASH_BITS];
    uint16_t links[PT_MAX_DISTANCE];
    pt_sequence sequences[MAX_SEQUENCES + 1];
} searcher;

/* Of short stretches from all over the rows. */
typedef struct probes {
    size_t flat;
    size_t repeated; /* not flat, but the same as in a row above, as in a dithered gradient */
} probes;

static probes take_probes(const pt_deflate_rows *rows) {
    enum { FLAT_PIXELS = 8, REPEATED_PIXELS = 48, DITHER_ROWS = 8, SCATTER = 13 };
    size_t step = rows->pixel_bytes, length = pt_min(REPEATED_PIXELS * step, rows->bytes - step);
    size_t room = rows->bytes - step - length;
    probes found = {0};
    for (size_t i = 0; i < PROBES; i++) {
        uint64_t y = rows->count * (2 * i + 1) / PROBES / 2, up = pt_min(y, DITHER_ROWS);
        const uint8_t *at = rows->pixels + y * rows->pitch + i * SCATTER % PROBES * room / PROBES;
        bool is_flat = memcmp(at, at + step, pt_min(FLAT_PIXELS * step, length)) == 0;
        while (!is_flat && up && memcmp(at, at - up * rows->pitch, length) != 0)
            up--;
        found.flat += is_flat;
        found.repeated += !is_flat && up;
    }
    return found;
}

/* An object on a plain backdrop has flat areas too, but few edges for the bytes that vary. */
static bool has_sharp_edges(const pt_deflate_rows *rows) {
    enum { ROW_STEP = 7, SHARP = 16, PIXELS_PER_EDGE = 40, NEARLY_FLAT = 16 };
    size_t step = rows->pixel_bytes, seen = 0, varied = 0, edges = 0;
    for (uint64_t y = rows->count / 2 % ROW_STEP; y < rows->count; y += ROW_STEP) {
        const uint8_t *row = rows->pixels + y * rows->pitch;
        for (size_t at = step, last = 0; at < rows->bytes; at++) {
            while (at + WORD < rows->bytes && load_word(row + at) == load_word(row + at - step))
                at += WORD;
            if (row[at] == row[at - step])
                continue;
            edges += at - last > step + MIN_MATCH && abs(row[at] - row[at - step]) > SHARP;
            varied++;
            last = at;
        }
        seen += rows->bytes;
    }
    return edges * PIXELS_PER_EDGE * step >= varied || varied * NEARLY_FLAT < seen;
}

bool pt_looks_drawn(const pt_deflate_rows *rows) {
    probes found = take_probes(rows);
    return (found.repeated > 1 && 3 * found.repeated >= PROBES - found.flat) ||
           (found.flat >= PROBES / 5 && has_sharp_edges(rows));
}

size_t pt_deflate_drawing_memory_bytes(void) {
    return sizeof(searcher);
}

PT_INLINE size_t hash_at(const uint8_t *at, size_t bytes) {
    return hash_word(load_word(at) << 8 * (WORD - bytes), HASH_BITS);
}

/* How many bytes repeat the pixel before them. */
PT_INLINE size_t run_at(const searcher *self, size_t at, size_t limit) {
    size_t step = self->input.pixel_bytes;
    return at < step ? 0 : match_length(self->input.data + at, step, limit);
}

PT_INLINE void index_up_to(searcher *self, size_t end) {
    const uint8_t *data = self->input.data;
    size_t at = self->indexed, key_bytes = self->key_bytes;
    while (at < end) {
        size_t run = run_at(self, at, self->input.bytes - at);
        if (run >= key_bytes) {
            at += run - key_bytes + 1;
            continue;
        }
        uint16_t *head = &self->heads[hash_at(data + at, key_bytes)];
        self->links[at % PT_MAX_DISTANCE] = *head;
        *head = self->short_heads[hash_at(data + at, MIN_MATCH)] = at;
        at++;
    }
    self->indexed = at;
}

PT_INLINE void consider(const searcher *self, size_t at, size_t distance, size_t limit,
                        match *best) {
    const uint8_t *here = self->input.data + at, *next = here + best->length;
    if (!distance || distance > pt_min(at, PT_MAX_DISTANCE) || best->length == limit ||
        *next != *(next - distance))
        return;
    size_t length = match_length(here, distance, limit);
    int gain = BYTE_BITS * (int)length - (int)pt_distance_symbol(distance).extra_bits - 1;
    if (length >= MIN_MATCH && gain > best->gain)
        *best = (match){length, distance, gain};
}

static match find_match(searcher *self, size_t at) {
    const uint8_t *data = self->input.data;
    size_t limit = pt_min(PT_MAX_MATCH, self->input.bytes - at);
    match best = {0};
    consider(self, at, 1, limit, &best);
    consider(self, at, self->input.pixel_bytes, limit, &best);
    size_t run = best.length;
    if (run == limit)
        return best;
    consider(self, at, self->input.line_bytes, limit, &best);
    index_up_to(self, at);
    if (!best.length)
        consider(self, at, (uint16_t)(at - self->short_heads[hash_at(data + at, MIN_MATCH)]), limit,
                 &best);
    size_t anchor = at + run - pt_min(run, self->key_bytes - 1);
    size_t distance = (uint16_t)(anchor - self->heads[hash_at(data + anchor, self->key_bytes)]);
    for (unsigned depth = CHAIN_DEPTH;
         depth && distance && distance <= PT_MAX_DISTANCE && best.length < limit; depth--) {
        consider(self, at, distance, limit, &best);
        size_t further = (uint16_t)(anchor - self->links[(anchor - distance) % PT_MAX_DISTANCE]);
        distance = further > distance ? further : 0;
    }
    return best;
}

/* Returns where the block ends. */
static size_t parse_block(searcher *self, size_t at) {
    size_t end = self->input.bytes, taken = at, literals = 0, count = 0;
    while (at < end && count < MAX_SEQUENCES && literals < MAX_LITERALS) {
        match best = find_match(self, at);
        while (best.length && best.length < LONG_MATCH) {
            match next = find_match(self, at + 1);
            if (next.gain <= best.gain + WAITING_BITS)
                break;
            best = next;
            at++, literals++;
        }
        if (!best.length) {
            at++, literals++;
            continue;
        }
        self->sequences[count++] = (pt_sequence){at - taken, best.length, best.distance,
                                                 pt_distance_symbol(best.distance).number};
        at = taken = at + best.length;
    }
    self->sequences[count] = (pt_sequence){at - taken, 0, 0, 0};
    return at;
}

size_t pt_deflate_drawing(uint8_t *to, const pt_deflate_input *input, void *memory) {
    searcher *self = memory;
    memset(self, 0, offsetof(searcher, sequences));
    self->input = *input;
    self->key_bytes = pt_min(input->pixel_bytes + KEY_PAST_PIXEL, WORD);
    pt_bit_writer out = {.to = to};
    pt_code_lengths lengths;
    for (size_t first = 0, end; first < input->bytes; first = end) {
        end = parse_block(self, first);
        pt_block_write(&out, input->data + first, end - first, self->sequences,
                       input->last && end == input->bytes, &lengths);
    }
    if (!input->last)
        pt_block_store(&out, input->data, 0, false);
    return (size_t)(out.to - to);
}
