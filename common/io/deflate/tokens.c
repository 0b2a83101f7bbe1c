#include "io/deflate/tokens.h"

#include "io/deflate/copies.h"

/* The first three bits of a block that has its own codes and is not the last. */
enum { INNER_DYNAMIC_BLOCK = PT_BLOCK_DYNAMIC << 1 };

/* Room for one turn of a loop, for the last token, and for what copies touch past their end. */
enum { RESERVE = PT_MAX_MATCH + 3 * PT_COPY_MARGIN };

/* Tokens being made. */
typedef struct token_writer {
    uint8_t *literal;
    const uint8_t *run_start; /* of the literals that are in no token yet */
    pt_token *token;
    const uint8_t *history;
} token_writer;

/* All 64 bits are the stream's after a refill, of which `count` has 56 or more. */
typedef struct bit_reader {
    const uint8_t *next;
    uint64_t bits;
    unsigned count; /* only its low six bits mean anything */
} bit_reader;

/* At least 57 bits. */
PT_INLINE uint64_t peek(const uint8_t *input, size_t position) {
    return load_word(input + position / 8) >> position % 8;
}

static unsigned take(pt_tokenizer *self, const uint8_t *input, unsigned count) {
    unsigned value = peek(input, self->position) & ((1u << count) - 1);
    self->position += count;
    return value;
}

static pt_stream_state read_zlib_header(pt_tokenizer *self, const uint8_t *input) {
    enum { DEFLATE = 8, MAX_WINDOW = 7, HAS_DICTIONARY = 0x20 };
    unsigned method = take(self, input, 8), flags = take(self, input, 8);
    return (method << 8 | flags) % 31 == 0 && (method & 15) == DEFLATE &&
                   method >> 4 <= MAX_WINDOW && !(flags & HAS_DICTIONARY)
               ? PT_STREAM_BLOCK_START
               : PT_STREAM_BAD_HEADER;
}

static bool read_code_lengths(pt_tokenizer *self, const uint8_t *input, uint8_t *lengths,
                              size_t total) {
    uint8_t own_lengths[PT_LENGTH_SYMBOLS] = {0};
    for (size_t i = 0, sent = take(self, input, 4) + 4; i < sent; i++)
        own_lengths[pt_length_order[i]] = take(self, input, 3);
    pt_code code;
    pt_entry table[1 << PT_LENGTH_TABLE_BITS];
    if (!pt_code_init(&code, own_lengths, PT_LENGTH_SYMBOLS, PT_CODE_LENGTHS))
        return false;
    pt_code_fill_table(&code, table, PT_LENGTH_TABLE_BITS);
    for (size_t i = 0; i < total;) {
        pt_entry entry = table[peek(input, self->position) % PT_COUNT(table)];
        unsigned symbol = entry >> PT_ENTRY_VALUE_SHIFT;
        self->position += entry & PT_ENTRY_BITS;
        if (entry & PT_ENTRY_RARE)
            return false;
        if (symbol < PT_REPEAT) {
            lengths[i++] = symbol;
            continue;
        }
        size_t run = (symbol == PT_MANY_ZEROS ? 11 : 3) + take(self, input, pt_run_bits[symbol]);
        if (run > total - i || (symbol == PT_REPEAT && !i))
            return false;
        memset(lengths + i, symbol == PT_REPEAT ? lengths[i - 1] : 0, run);
        i += run;
    }
    return true;
}

static bool set_codes(pt_tokenizer *self, const uint8_t *lengths, size_t literals,
                      size_t distances) {
    return lengths[PT_END_OF_BLOCK] &&
           pt_code_init(&self->literal_code, lengths, literals, PT_LITERALS) &&
           pt_code_init(&self->distance_code, lengths + literals, distances, PT_DISTANCES);
}

static bool read_codes(pt_tokenizer *self, const uint8_t *input) {
    uint8_t lengths[PT_LITERAL_SYMBOLS + PT_DISTANCE_SYMBOLS] = {0};
    size_t literals = take(self, input, 5) + 257, distances = take(self, input, 5) + 1;
    return literals <= PT_LITERAL_SYMBOLS && distances <= PT_DISTANCE_SYMBOLS &&
           read_code_lengths(self, input, lengths, literals + distances) &&
           set_codes(self, lengths, literals, distances);
}

static bool set_fixed_codes(pt_tokenizer *self) {
    uint8_t lengths[PT_MAX_SYMBOLS + PT_DISTANCE_SYMBOLS];
    for (size_t i = 0; i < sizeof lengths; i++)
        lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < PT_MAX_SYMBOLS ? 8 : 5;
    return set_codes(self, lengths, PT_MAX_SYMBOLS, PT_DISTANCE_SYMBOLS);
}

static pt_stream_state read_block_header(pt_tokenizer *self, const uint8_t *input) {
    self->is_last_block = take(self, input, 1);
    unsigned type = take(self, input, 2);
    if (type == PT_BLOCK_STORED) {
        self->position = pt_round_up(self->position, 8);
        self->stored_bytes = take(self, input, 16);
        return (take(self, input, 16) ^ self->stored_bytes) == 0xffff ? PT_STREAM_STORED
                                                                      : PT_STREAM_DAMAGED;
    }
    bool is_fixed = type == PT_BLOCK_FIXED;
    if (is_fixed && self->has_fixed_codes)
        return PT_STREAM_CODED;
    self->has_fixed_codes = is_fixed;
    if (!(is_fixed ? set_fixed_codes(self) : type == PT_BLOCK_DYNAMIC && read_codes(self, input)))
        return PT_STREAM_DAMAGED;
    pt_code_fill_table(&self->literal_code, self->literal_table, PT_LITERAL_TABLE_BITS);
    pt_code_fill_table(&self->distance_code, self->distance_table, PT_DISTANCE_TABLE_BITS);
    return PT_STREAM_CODED;
}

static pt_stream_state after_block(const pt_tokenizer *self) {
    return self->is_last_block ? PT_STREAM_CHECKSUM : PT_STREAM_BLOCK_START;
}

PT_INLINE bool has_room(const token_writer *out) {
    return out->literal + RESERVE < (uint8_t *)out->token;
}

static void copy_stored(pt_tokenizer *self, const uint8_t *input, size_t size, token_writer *out) {
    size_t at = self->position / 8;
    size_t room = (size_t)((uint8_t *)out->token - out->literal) - RESERVE;
    size_t bytes = pt_min(self->stored_bytes, pt_min(size - at, room));
    memcpy(out->literal, input + at, bytes);
    out->literal += bytes;
    self->position += 8 * bytes;
    self->stored_bytes -= bytes;
    if (!self->stored_bytes)
        self->state = after_block(self);
}

PT_INLINE void refill(bit_reader *in) {
    in->bits |= load_word(in->next) << in->count % 64;
    in->next += 7 - in->count / 8 % 8;
    in->count |= 56;
}

PT_INLINE void skip(bit_reader *in, pt_entry entry) {
    in->bits >>= entry & PT_ENTRY_BITS;
    in->count -= entry;
}

PT_INLINE void put_literals(token_writer *out, pt_entry entry) {
    store_word(out->literal, entry >> PT_ENTRY_LITERALS_SHIFT);
    out->literal += pt_entry_literals(entry);
}

PT_INLINE void put_token(token_writer *out, unsigned length, unsigned distance) {
    *out->token-- = (pt_token){out->literal - out->run_start, length, distance};
    out->run_start = out->literal;
}

/* Finishes an entry that is more than literals, which are written. False if the block is over. */
PT_INLINE bool read_other(pt_tokenizer *self, bit_reader *in, token_writer *out, pt_entry entry) {
    if (__builtin_expect(entry & PT_ENTRY_RARE, 0)) {
        if (entry & PT_ENTRY_VALUE)
            entry = pt_code_search(&self->literal_code, in->bits, PT_LITERAL_TABLE_BITS);
        put_literals(out, entry);
        if (entry & PT_ENTRY_RARE)
            self->state = entry & PT_ENTRY_VALUE ? PT_STREAM_DAMAGED : after_block(self);
        if ((entry & PT_ENTRY_UNKNOWN) != PT_ENTRY_VALUE) {
            skip(in, entry);
            return !(entry & PT_ENTRY_RARE);
        }
    }
    unsigned length =
        PT_MIN_MATCH + (uint8_t)(entry >> PT_ENTRY_VALUE_SHIFT) + pt_entry_extra(entry, in->bits);
    skip(in, entry);
    entry = self->distance_table[in->bits % PT_COUNT(self->distance_table)];
    if (__builtin_expect(entry & PT_ENTRY_RARE, 0)) {
        entry = pt_code_search(&self->distance_code, in->bits, PT_DISTANCE_TABLE_BITS);
        if (entry & PT_ENTRY_RARE) {
            self->state = PT_STREAM_DAMAGED;
            return false;
        }
    }
    size_t distance = (entry >> PT_ENTRY_VALUE_SHIFT) + pt_entry_extra(entry, in->bits);
    skip(in, entry);
    if (!out->history) {
        put_token(out, length, distance);
    } else if (distance <= (size_t)(out->literal - out->history)) {
        copy_match(out->literal, length, distance);
        out->literal += length;
    } else {
        self->state = PT_STREAM_DAMAGED;
        return false;
    }
    return true;
}

/* Four lookups take at most 48 bits, as does a match. So the next lookup need not wait for a
 * refill, and the loop is as fast as one load follows another. */
PT_INLINE void read_symbols_body(pt_tokenizer *self, const uint8_t *input, size_t size,
                                 token_writer *writer) {
    enum { LOOKUPS = 4, ENTRIES = 1 << PT_LITERAL_TABLE_BITS };
    const uint8_t *end = input + size + WORD;
    token_writer out = *writer;
    bit_reader in = {.next = input + self->position / 8};
    refill(&in);
    skip(&in, self->position % 8);
    pt_entry entry = self->literal_table[in.bits % ENTRIES];
    for (refill(&in); in.next < end && has_room(&out); refill(&in)) {
        put_literals(&out, entry);
        if (!(entry & PT_ENTRY_UNKNOWN)) {
            int turn = 0;
            do {
                skip(&in, entry);
                entry = self->literal_table[in.bits % ENTRIES];
                if (++turn == LOOKUPS)
                    break;
                put_literals(&out, entry);
            } while (!(entry & PT_ENTRY_UNKNOWN));
            if (turn == LOOKUPS)
                continue;
            refill(&in);
        }
        if (!read_other(self, &in, &out, entry))
            break;
        entry = self->literal_table[in.bits % ENTRIES];
    }
    self->position = 8 * (size_t)(in.next - input) - in.count % 64;
    *writer = out;
}

PT_VECTORIZE(read_symbols,
             (pt_tokenizer * self, const uint8_t *input, size_t size, token_writer *writer),
             (self, input, size, writer))

static void read_checksum(pt_tokenizer *self, const uint8_t *input) {
    size_t at = pt_divide_up(self->position, 8);
    self->checksum = pt_load(input + at, 4, true);
    self->position = 8 * (at + 4);
    self->state = PT_STREAM_ENDED;
}

pt_tokens pt_tokenize(pt_tokenizer *self, const uint8_t *input, size_t size, size_t handover,
                      pt_token_buffer buffer) {
    uint8_t *end = buffer.data + buffer.bytes;
    pt_token *first = (pt_token *)(end - (uintptr_t)end % sizeof(pt_token)) - 1;
    token_writer out = {buffer.data, buffer.data, first, buffer.history};
    while (self->state < PT_STREAM_ENDED && self->position / 8 < size && has_room(&out)) {
        if (self->state == PT_STREAM_CODED)
            read_symbols(self, input, size, &out);
        else if (self->state == PT_STREAM_STORED)
            copy_stored(self, input, size, &out);
        else if (self->state == PT_STREAM_START)
            self->state = read_zlib_header(self, input);
        else if (self->state == PT_STREAM_CHECKSUM)
            read_checksum(self, input);
        else if (self->position / 8 < handover ||
                 peek(input, self->position) % 8 != INNER_DYNAMIC_BLOCK)
            self->state = read_block_header(self, input);
        else
            break;
    }
    put_token(&out, 0, 0);
    return (pt_tokens){buffer.data, first, out.token};
}

/* Marks each bit that starts the right type of block, with counts of symbols that can be. */
PT_INLINE uint64_t possible_starts(uint64_t bits) {
    uint64_t four_ones = bits & bits >> 1 & bits >> 2 & bits >> 3;
    return ~bits & ~(bits >> 1) & bits >> 2 & ~(four_ones >> 4) & ~(four_ones >> 9);
}

/* Whether the code that sends a header's lengths is complete. Few chance bits pass this. */
PT_INLINE bool has_complete_length_code(const uint8_t *input, size_t start) {
    unsigned sent = 4 + peek(input, start + 13) % 16, space = 0;
    uint64_t lengths = peek(input, start + 17);
    uint64_t fields = 0x1249249249249249u & ~(UINT64_MAX << 3 * sent);
#pragma GCC unroll 7
    for (unsigned length = 1; length <= PT_LENGTH_TABLE_BITS; length++) {
        uint64_t equal = ~(lengths ^ 0x1249249249249249u * length);
        space += (unsigned)__builtin_popcountll(equal & equal >> 1 & equal >> 2 & fields)
                 << (PT_LENGTH_TABLE_BITS - length);
    }
    return space == 1u << PT_LENGTH_TABLE_BITS;
}

PT_INLINE void find_block_body(pt_tokenizer *self, const uint8_t *input, size_t first, size_t end) {
    enum { STRIDE = 6 }; /* the rest of a word holds the counts of its last header */
    for (size_t at = first; at < end; at += STRIDE) {
        uint64_t starts = possible_starts(load_word(input + at));
        for (starts &= ~(UINT64_MAX << 8 * pt_min(STRIDE, end - at)); starts;
             starts &= starts - 1) {
            size_t start = 8 * at + (size_t)__builtin_ctzll(starts);
            if (!has_complete_length_code(input, start))
                continue;
            self->position = start + 3;
            if (read_codes(self, input) && self->literal_code.is_complete) {
                self->position = start;
                self->state = PT_STREAM_BLOCK_START;
                return;
            }
        }
    }
}

PT_VECTORIZE(find_block, (pt_tokenizer * self, const uint8_t *input, size_t first, size_t end),
             (self, input, first, end))

bool pt_tokenizer_guess(pt_tokenizer *self, const uint8_t *input, size_t first, size_t end) {
    self->state = PT_STREAM_DAMAGED;
    self->has_fixed_codes = false;
    find_block(self, input, first, end);
    return self->state == PT_STREAM_BLOCK_START;
}
