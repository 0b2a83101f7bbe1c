#include "io/deflate/block.h"

#include <string.h>

#include "io/deflate/copies.h"

/* Four literals then fit in the writer's 64 bits. */
enum { LITERAL_LIMIT = 14, DISTANCE_LIMIT = 15, TABLE_LIMIT = 7 };

typedef struct tally {
    uint32_t literal[PT_LITERAL_SYMBOLS], distance[PT_DISTANCE_SYMBOLS];
} tally;

/* A code with its extra bits. */
typedef struct length_code {
    uint32_t bits, count;
} length_code;

/* The same is `offset` plus the distance moved up by `shift`. */
typedef struct distance_code {
    uint32_t offset;
    uint8_t shift, count;
} distance_code;

typedef struct codes {
    uint8_t literal_bits[PT_LITERAL_SYMBOLS];
    uint16_t literal[PT_LITERAL_SYMBOLS];
    length_code length[PT_MAX_MATCH + 1];
    distance_code distance[PT_DISTANCE_SYMBOLS];
} codes;

PT_INLINE void add_bits(pt_bit_writer *out, uint64_t bits, unsigned count) {
    out->bits |= bits << out->count;
    out->count += count;
}

PT_INLINE void flush_bits(pt_bit_writer *out) {
    store_word(out->to, out->bits);
    out->to += out->count / 8;
    out->bits >>= out->count & 56;
    out->count %= 8;
}

PT_INLINE void put_bits(pt_bit_writer *out, uint64_t bits, unsigned count) {
    add_bits(out, bits, count);
    flush_bits(out);
}

void pt_block_store(pt_bit_writer *out, const uint8_t *data, size_t bytes, bool last) {
    put_bits(out, PT_BLOCK_STORED << 1 | last, 3);
    put_bits(out, 0, -out->count % 8);
    put_bits(out, bytes | (bytes ^ 0xffff) << 16, 32);
    memcpy(out->to, data, bytes);
    out->to += bytes;
}

/* Of many literals, a seventh gives nearly as good a code. Any byte may then be in the rest. */
static void count_literals(tally *counts, const uint8_t *data, size_t bytes, bool may_sample) {
    /* Separate tables keep equal neighbours from waiting for each other. */
    enum { WAYS = 4, SHARE = 7, WHOLE_PIXELS = 24 };
    uint32_t partial[WAYS][256 + 8] = {0};
    size_t share = may_sample && bytes > PT_MAX_STORED / 2 ? SHARE : 1, at = 0;
    for (; at + WHOLE_PIXELS <= bytes; at += share * WHOLE_PIXELS)
#pragma GCC unroll 24
        for (size_t i = 0; i < WHOLE_PIXELS; i++)
            partial[i % WAYS][data[at + i]]++;
    for (; at < bytes; at++)
        partial[0][data[at]]++;
    for (size_t i = 0; i < 256; i++) {
        counts->literal[i] = share > 1;
        for (size_t way = 0; way < WAYS; way++)
            counts->literal[i] += share * partial[way][i];
    }
    counts->literal[PT_END_OF_BLOCK] = 1;
}

/* Gathering the literals first spares a loop of unforeseeable length between any two matches. */
static void count_symbols(tally *counts, const uint8_t *data, size_t bytes,
                          const pt_sequence *sequence) {
    uint8_t literals[PT_MAX_STORED + STEP], *end = literals;
    uint32_t lengths[PT_MAX_MATCH + 1] = {0};
    for (;; sequence++) {
        size_t i = 0;
        do
            copy_step(end + i, data + i);
        while ((i += STEP) < sequence->literals);
        end += sequence->literals;
        if (!sequence->length)
            break;
        lengths[sequence->length]++;
        counts->distance[sequence->distance_symbol]++;
        data += sequence->literals + sequence->length;
    }
    for (unsigned length = PT_MIN_MATCH; length <= PT_MAX_MATCH; length++)
        counts->literal[pt_length_symbol(length).number] += lengths[length];
    /* A sample may mislead, so the block must be short enough to be stored instead. */
    count_literals(counts, literals, (size_t)(end - literals), bytes <= PT_MAX_STORED);
}

static void make_match_codes(codes *code, const pt_code_lengths *lengths) {
    for (unsigned length = PT_MIN_MATCH; length <= PT_MAX_MATCH; length++) {
        pt_coded_value symbol = pt_length_symbol(length);
        unsigned bits = lengths->literal[symbol.number];
        uint32_t extra = (length - PT_MIN_MATCH) & ((1u << symbol.extra_bits) - 1);
        code->length[length] =
            (length_code){code->literal[symbol.number] | extra << bits, bits + symbol.extra_bits};
    }
    uint16_t plain[PT_DISTANCE_SYMBOLS];
    pt_huffman_codes(plain, lengths->distance, PT_DISTANCE_SYMBOLS);
    for (unsigned i = 0; i < PT_DISTANCE_SYMBOLS; i++) {
        pt_coded_value base = pt_distance_base(i);
        unsigned bits = lengths->distance[i];
        code->distance[i] =
            (distance_code){plain[i] - (base.number << bits), bits, bits + base.extra_bits};
    }
}

static size_t used_symbols(const uint8_t *lengths, size_t symbols) {
    while (!lengths[symbols - 1])
        symbols--;
    return symbols;
}

/* Turns the code lengths into the symbols that send them, each with its extra bits above it. */
static size_t shorten_runs(uint16_t *to, const uint8_t *lengths, size_t total) {
    size_t count = 0;
    for (size_t i = 0, run; i < total; i += run) {
        bool repeats = lengths[i] && i && lengths[i] == lengths[i - 1];
        size_t longest = !lengths[i] ? 138 : repeats ? 6 : 1;
        for (run = 1; run < longest && i + run < total && lengths[i + run] == lengths[i];)
            run++;
        run = run < 3 ? 1 : run;
        to[count++] = run == 1   ? lengths[i]
                      : repeats  ? PT_REPEAT | (run - 3) << 8
                      : run < 11 ? PT_FEW_ZEROS | (run - 3) << 8
                                 : PT_MANY_ZEROS | (run - 11) << 8;
    }
    return count;
}

static void write_tables(pt_bit_writer *out, const pt_code_lengths *lengths, bool last) {
    size_t literals = used_symbols(lengths->literal, PT_LITERAL_SYMBOLS);
    size_t distances = used_symbols(lengths->distance, PT_DISTANCE_SYMBOLS);
    uint8_t all[sizeof *lengths], table_lengths[PT_LENGTH_SYMBOLS];
    memcpy(all, lengths->literal, literals);
    memcpy(all + literals, lengths->distance, distances);
    uint16_t items[sizeof all], table_codes[PT_LENGTH_SYMBOLS];
    size_t count = shorten_runs(items, all, literals + distances), sent = PT_LENGTH_SYMBOLS;
    uint32_t counts[PT_LENGTH_SYMBOLS] = {0};
    for (size_t i = 0; i < count; i++)
        counts[items[i] & 0xff]++;
    pt_huffman_lengths(table_lengths, counts, PT_LENGTH_SYMBOLS, TABLE_LIMIT);
    pt_huffman_codes(table_codes, table_lengths, PT_LENGTH_SYMBOLS);
    while (sent > 4 && !table_lengths[pt_length_order[sent - 1]])
        sent--;
    add_bits(out, PT_BLOCK_DYNAMIC << 1 | last, 3);
    add_bits(out, literals - 257, 5);
    add_bits(out, distances - 1, 5);
    put_bits(out, sent - 4, 4);
    for (size_t i = 0; i < sent; i++)
        put_bits(out, table_lengths[pt_length_order[i]], 3);
    for (size_t i = 0; i < count; i++) {
        unsigned symbol = items[i] & 0xff;
        add_bits(out, table_codes[symbol], table_lengths[symbol]);
        put_bits(out, items[i] >> 8, pt_run_bits[symbol]);
    }
}

PT_INLINE void write_symbols_body(pt_bit_writer *writer, const codes *code, const uint8_t *data,
                                  const pt_sequence *sequence) {
    pt_bit_writer out = *writer;
    const uint8_t *bits = code->literal_bits;
    const uint16_t *literal = code->literal;
    for (;; sequence++) {
        const uint8_t *end = data + sequence->literals;
        /* Joining four first keeps them out of the chain through the writer's count. */
        for (;; data += 4) {
            unsigned one = bits[data[0]], two = one + bits[data[1]], three = two + bits[data[2]];
            uint64_t joined = literal[data[0]] | (uint64_t)literal[data[1]] << one |
                              (uint64_t)literal[data[2]] << two |
                              (uint64_t)literal[data[3]] << three;
            if (data + 4 > end) {
                unsigned count = (one << 8 | two << 16 | three << 24) >> 8 * (end - data) & 0xff;
                put_bits(&out, joined & (((uint64_t)1 << count) - 1), count);
                break;
            }
            put_bits(&out, joined, three + bits[data[3]]);
        }
        unsigned length = sequence->length;
        if (!length)
            break;
        const distance_code *distance = &code->distance[sequence->distance_symbol];
        add_bits(&out, code->length[length].bits, code->length[length].count);
        put_bits(&out, distance->offset + ((uint32_t)sequence->distance << distance->shift),
                 distance->count);
        data = end + length;
    }
    put_bits(&out, literal[PT_END_OF_BLOCK], bits[PT_END_OF_BLOCK]);
    *writer = out;
}

PT_VECTORIZE(write_symbols,
             (pt_bit_writer * writer, const codes *code, const uint8_t *data,
              const pt_sequence *sequence),
             (writer, code, data, sequence))

void pt_block_write(pt_bit_writer *out, const uint8_t *data, size_t bytes,
                    const pt_sequence *sequences, bool last, pt_code_lengths *lengths) {
    tally counts = {0};
    if (sequences->length)
        count_symbols(&counts, data, bytes, sequences);
    else
        count_literals(&counts, data, bytes, true);
    pt_huffman_lengths(lengths->literal, counts.literal, PT_LITERAL_SYMBOLS, LITERAL_LIMIT);
    pt_huffman_lengths(lengths->distance, counts.distance, PT_DISTANCE_SYMBOLS, DISTANCE_LIMIT);
    codes code;
    memcpy(code.literal_bits, lengths->literal, PT_LITERAL_SYMBOLS);
    pt_huffman_codes(code.literal, lengths->literal, PT_LITERAL_SYMBOLS);
    if (sequences->length)
        make_match_codes(&code, lengths);
    pt_bit_writer before = *out;
    write_tables(out, lengths, last);
    write_symbols(out, &code, data, sequences);
    if (bytes <= PT_MAX_STORED && (size_t)(out->to - before.to) > bytes + 4) {
        *out = before;
        pt_block_store(out, data, bytes, last);
    } else if (last) {
        put_bits(out, 0, -out->count % 8);
    }
}
