#include "io/deflate/codes.h"

enum { MOST_LITERALS = 4 };

/* Symbols in a row, and the bits that stand for them. */
typedef struct run {
    pt_entry entry;
    size_t code;
} run;

/* The runs that a literal can still lead, by their length in bits. No two of one length have the
 * same code, which bounds their number. */
typedef struct run_list {
    run runs[(1 << PT_LITERAL_TABLE_BITS) + PT_MAX_SYMBOLS];
    uint16_t first[PT_LITERAL_TABLE_BITS + 2];
} run_list;

static pt_entry value_entry(pt_entry least, unsigned extra_bits, unsigned length) {
    return least << PT_ENTRY_VALUE_SHIFT | length << PT_ENTRY_EXTRA_SHIFT | PT_ENTRY_VALUE |
           (length + extra_bits);
}

/* Lengths count from the least, so that they fit a byte. */
static pt_entry entry_of(pt_alphabet alphabet, unsigned symbol, unsigned length) {
    if (alphabet == PT_CODE_LENGTHS)
        return value_entry(symbol, 0, length);
    if (alphabet == PT_DISTANCES) {
        pt_coded_value base = pt_distance_base(symbol);
        return value_entry(base.number, base.extra_bits, length);
    }
    if (symbol < PT_END_OF_BLOCK)
        return (pt_entry)symbol << PT_ENTRY_LITERALS_SHIFT | 1 << PT_ENTRY_COUNT_SHIFT | length;
    if (symbol == PT_END_OF_BLOCK)
        return PT_ENTRY_RARE | length;
    if (symbol >= PT_LITERAL_SYMBOLS - 1)
        return symbol < PT_LITERAL_SYMBOLS ? value_entry(PT_MAX_MATCH - PT_MIN_MATCH, 0, length)
                                           : PT_ENTRY_UNKNOWN;
    unsigned rank = symbol - PT_END_OF_BLOCK - 1, extra = rank < 4 ? 0 : rank / 4 - 1;
    return value_entry((rank - 4 * extra) << extra, extra, length);
}

bool pt_code_init(pt_code *code, const uint8_t *lengths, size_t symbols, pt_alphabet alphabet) {
    uint16_t counts[PT_MAX_CODE_BITS + 1] = {0}, next[PT_MAX_CODE_BITS + 1];
    for (size_t i = 0; i < symbols; i++)
        counts[lengths[i]]++;
    code->first_entry[1] = code->first_code[1] = 0;
    for (unsigned length = 1; length <= PT_MAX_CODE_BITS; length++) {
        next[length] = code->first_entry[length];
        code->first_entry[length + 1] = code->first_entry[length] + counts[length];
        code->first_code[length + 1] = (code->first_code[length] + counts[length]) << 1;
    }
    uint32_t used = code->first_code[PT_MAX_CODE_BITS + 1], all = 2u << PT_MAX_CODE_BITS;
    code->is_complete = used == all;
    if (used > all)
        return false;
    for (unsigned i = 0; i < symbols; i++)
        if (lengths[i])
            code->entries[next[lengths[i]]++] = entry_of(alphabet, i, lengths[i]);
    return true;
}

/* Enters each run that a literal at its front makes `width` bits long. Returns the list's size. */
static size_t add_runs(pt_entry *table, run_list *list, size_t count, const uint16_t *literals,
                       unsigned width) {
    for (unsigned length = 1; length < width; length++) {
        const run *front = list->runs + list->first[length];
        for (size_t j = list->first[width - length];
             literals[length] && j < list->first[width - length + 1]; j++) {
            run rest = list->runs[j];
            pt_entry moved = rest.entry >> PT_ENTRY_LITERALS_SHIFT << (PT_ENTRY_LITERALS_SHIFT + 8);
            pt_entry entry = moved + (uint32_t)rest.entry + (length << PT_ENTRY_EXTRA_SHIFT);
            bool can_grow =
                width < PT_LITERAL_TABLE_BITS && pt_entry_literals(entry) + 1 < MOST_LITERALS;
            for (size_t i = 0; i < literals[length]; i++) {
                run joined = {front[i].entry + entry, front[i].code | rest.code << length};
                table[joined.code] = joined.entry;
                list->runs[count] = joined;
                count += can_grow;
            }
        }
    }
    return count;
}

/* The table grows a bit at a time. Doubling it keeps every shorter code right, so each code and
 * each run is written once. */
void pt_code_fill_table(const pt_code *code, pt_entry *table, unsigned bits) {
    run_list list;
    uint16_t literals[PT_LITERAL_TABLE_BITS + 1] = {0}; /* of each length; they lead its runs */
    size_t count = 0;
    table[0] = PT_ENTRY_UNKNOWN;
    for (unsigned width = 1; width <= bits; width++) {
        size_t half = (size_t)1 << (width - 1), first = code->first_entry[width];
        memcpy(table + half, table, half * sizeof *table);
        list.first[width] = count;
        for (size_t i = first; i < code->first_entry[width + 1]; i++) {
            pt_entry entry = code->entries[i];
            uint16_t index = reverse_bits((code->first_code[width] + i - first) << (16 - width));
            table[index] = entry;
            if (!(entry & PT_ENTRY_RARE))
                list.runs[count++] = (run){entry, index};
            if (pt_entry_literals(entry))
                literals[width] = count - list.first[width];
        }
        count = add_runs(table, &list, count, literals, width);
    }
}
