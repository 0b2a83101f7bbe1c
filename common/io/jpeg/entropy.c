#include "io/jpeg/entropy.h"

#include <string.h>

#include "base/simd.h"

#define MAX_CHUNK_BYTES (32 * PT_KIB)

enum {
    LOOKUP_BITS = 10,
    MAX_CODE_BITS = 16,
    NOISY_BLOCK_BITS = 360,
    UNIT_COEFFICIENTS = PT_JPEG_MAX_UNIT_BLOCKS * DCTSIZE2,
    /* No coefficient takes more than 32 bits, and 8 bytes are loaded at once. */
    MAX_UNIT_BYTES = 4 * UNIT_COEFFICIENTS + 8,
    /* libjpeg's verdict on more stray bits after the last unit depends on what they are. */
    MAX_STRAY_BITS = 39,
};

/* Values of `advance` that leave the block. Only damage leads to a rank with the bit of 64 set. */
enum { NO_SUCH_CODE = 64, END_OF_BLOCK = 128 };

typedef struct symbol {
    uint8_t bits; /* of the code and the number behind it; 0 if the code is too long to look up */
    uint8_t advance; /* in zigzag order */
    uint16_t mask;   /* of the number */
} symbol;

/* The one or two AC symbols that lie, with their numbers, within the bits that are looked up. */
typedef struct shortcut {
    uint8_t bits, advance, count; /* of both; the end of a block is no coefficient */
    uint8_t reach;                /* it applies only if the block goes on for more than this */
} shortcut;

typedef struct code_table {
    symbol by_prefix[1 << LOOKUP_BITS], in_order[256];
    shortcut shortcuts[1 << LOOKUP_BITS];
    pt_jpeg_coefficient shortcut_coefficients[1 << LOOKUP_BITS][2];
    /* For each length: the code after the last, and what leads from a code to its symbol. */
    int32_t ends[MAX_CODE_BITS + 1], offsets[MAX_CODE_BITS + 1];
} code_table;

/* A unit of a chunk, which may be the result of a wrong guess. */
typedef struct guess {
    uint32_t end_bit;
    uint16_t count;
    int16_t dc_sums[3];
    bool ends_interval, is_damaged;
} guess;

typedef struct chunk {
    _Alignas(64) size_t bit; /* the next to decode */
    size_t end_bit, marker_bit;
    pt_jpeg_coefficient *coefficients;
    guess *guesses;
    size_t coefficient_count, guess_count;
} chunk;

struct pt_jpeg_entropy {
    const struct jpeg_decompress_struct *header;
    const pt_contents *contents;
    code_table dc_tables[3], ac_tables[3];
    const code_table *tables[PT_JPEG_MAX_UNIT_BLOCKS][2]; /* DC and AC, for each block */

    /* A window on the data, without stuffed bytes and markers. */
    uint8_t *data;
    bool *follows_marker; /* for each byte */
    size_t size, capacity;
    uint64_t offset; /* of the file's next byte */
    unsigned restarts;
    bool has_ended;

    /* Where the proved units end. */
    size_t bit;
    uint64_t units_left;
    unsigned in_interval;
    int16_t last_dc[3];
    pt_jpeg_unit *units;
    size_t unit_count;

    size_t chunk_bytes, max_coefficients, max_guesses; /* of a chunk */
    size_t max_chunks;
    bool guessed_in_vain;
    chunk chunks[];
};

/* libjpeg has checked that the codes fit their lengths. */
static void derive_table(code_table *table, const JHUFF_TBL *from) {
    int32_t code = 0, index = 0;
    for (int length = 1; length <= MAX_CODE_BITS; length++, code *= 2) {
        table->offsets[length] = index - code;
        for (int i = 0; i < from->bits[length]; i++, code++, index++) {
            int zeros = from->huffval[index] / 16, size = from->huffval[index] % 16;
            symbol found = {length + size, size || zeros == 15 ? zeros + 1 : END_OF_BLOCK,
                            (1 << size) - 1};
            table->in_order[index] = found;
            int spare = LOOKUP_BITS - length;
            for (int rest = 0; spare >= 0 && rest < 1 << spare; rest++)
                table->by_prefix[code << spare | rest] = found;
        }
        table->ends[length] = code;
    }
}

/* `bits` start with the symbol. A number that starts with a 0 is negative. */
PT_INLINE int16_t value_of(const symbol *found, uint64_t bits) {
    unsigned mask = found->mask, number = bits >> (-found->bits & 63) & mask;
    return (int16_t)(number - (mask & -(unsigned)(2 * number < mask)));
}

static void derive_shortcuts(code_table *table) {
    for (size_t prefix = 0; prefix < PT_COUNT(table->shortcuts); prefix++) {
        shortcut found = {.reach = DCTSIZE2};
        for (int i = 0; i < 2 && found.advance < END_OF_BLOCK; i++) {
            uint64_t bits = (uint64_t)prefix << (64 - LOOKUP_BITS) << found.bits;
            const symbol *next = &table->by_prefix[bits >> (64 - LOOKUP_BITS)];
            if (!next->bits || found.bits + next->bits > LOOKUP_BITS)
                break;
            found = (shortcut){found.bits + next->bits, found.advance + next->advance,
                               found.count + (next->advance != END_OF_BLOCK), found.advance};
            table->shortcut_coefficients[prefix][i] =
                (pt_jpeg_coefficient){found.advance, value_of(next, bits)};
        }
        table->shortcuts[prefix] = found;
    }
}

/* Components mostly share tables, and fewer tables leave more room in the cache. */
static void derive_tables(pt_jpeg_entropy *self) {
    const struct jpeg_decompress_struct *header = self->header;
    for (int block = 0, owner = -1; block < header->blocks_in_MCU; block++) {
        const jpeg_component_info *part = &header->comp_info[header->MCU_membership[block]];
        if (owner < 0 || part->dc_tbl_no != header->comp_info[owner].dc_tbl_no ||
            part->ac_tbl_no != header->comp_info[owner].ac_tbl_no) {
            owner = header->MCU_membership[block];
            derive_table(&self->dc_tables[owner], header->dc_huff_tbl_ptrs[part->dc_tbl_no]);
            derive_table(&self->ac_tables[owner], header->ac_huff_tbl_ptrs[part->ac_tbl_no]);
            derive_shortcuts(&self->ac_tables[owner]);
        }
        self->tables[block][0] = &self->dc_tables[owner];
        self->tables[block][1] = &self->ac_tables[owner];
    }
}

/* At least 57 bits, with the first at the top. */
PT_INLINE uint64_t load_bits(const uint8_t *data, size_t bit) {
    uint64_t bytes;
    memcpy(&bytes, data + bit / 8, sizeof bytes);
    return (PT_HOST_IS_BIG ? bytes : __builtin_bswap64(bytes)) << bit % 8;
}

PT_INLINE const symbol *find_long_code(const code_table *table, uint64_t bits) {
    static const symbol none = {1, NO_SUCH_CODE, 0};
    for (int length = LOOKUP_BITS + 1; length <= MAX_CODE_BITS; length++) {
        int32_t code = (int32_t)(bits >> (64 - length));
        if (code < table->ends[length])
            return &table->in_order[code + table->offsets[length]];
    }
    return &none;
}

/* `ahead` is what the last symbol left of its bits. The next lookup need not wait for a load. */
typedef struct bit_reader {
    const uint8_t *data;
    size_t bit;
    uint64_t ahead;
    size_t last_block; /* the bit at which it began */
} bit_reader;

PT_INLINE void skip_bits(bit_reader *reader, unsigned count) {
    reader->ahead = load_bits(reader->data, reader->bit) << count;
    reader->bit += count;
}

/* Returns the symbol's advance. */
PT_INLINE unsigned take_symbol(bit_reader *reader, const code_table *table, int16_t *value) {
    const symbol *found = &table->by_prefix[reader->ahead >> (64 - LOOKUP_BITS)];
    uint64_t bits = load_bits(reader->data, reader->bit);
    if (__builtin_expect(!found->bits, 0))
        found = find_long_code(table, bits);
    unsigned advance = found->advance;
    skip_bits(reader, found->bits);
    *value = value_of(found, bits);
    return advance;
}

/* Decodes the AC coefficients that follow the DC one at `first`, and returns the rank it stops at.
 */
PT_INLINE unsigned take_block(bit_reader *reader, const code_table *table, unsigned first,
                              pt_jpeg_coefficient **next) {
    unsigned index = first, last = first + DCTSIZE2 - 1;
    /* In heavy noise shortcuts apply too seldom to be predicted, so none is tried. */
    unsigned limit = reader->bit - reader->last_block < NOISY_BLOCK_BITS ? last : 0;
    reader->last_block = reader->bit;
    do {
        size_t prefix = reader->ahead >> (64 - LOOKUP_BITS);
        const shortcut *found = &table->shortcuts[prefix];
        if (__builtin_expect(index + found->reach < limit, 1)) {
            /* One addition moves both coefficients to their places. */
            uint64_t both;
            memcpy(&both, table->shortcut_coefficients[prefix], sizeof both);
            both += index * (0x100000001ULL << 16 * PT_HOST_IS_BIG);
            skip_bits(reader, found->bits);
            index += found->advance;
            unsigned count = found->count;
            memcpy(*next, &both, sizeof both);
            *next += count;
        } else {
            index += take_symbol(reader, table, &(*next)->value);
            (*next)->index = index;
            *next += index <= last;
        }
    } while (index < last);
    return index - first;
}

PT_INLINE void decode_unit(const pt_jpeg_entropy *self, bit_reader *reader,
                           pt_jpeg_coefficient *coefficients, guess *unit) {
    pt_jpeg_coefficient *next = coefficients;
    unsigned ranks = 0;
    *unit = (guess){0};
    for (int block = 0, blocks = self->header->blocks_in_MCU; block < blocks; block++) {
        ranks |= take_symbol(reader, self->tables[block][0], &next->value);
        int16_t *sum = &unit->dc_sums[self->header->MCU_membership[block]];
        *sum = (int16_t)(*sum + next->value);
        next++->index = DCTSIZE2 * block;
        ranks |= take_block(reader, self->tables[block][1], DCTSIZE2 * block, &next);
    }
    unit->count = next - coefficients;
    unit->is_damaged = ranks & NO_SUCH_CODE;
}

static size_t find_marker_after(const pt_jpeg_entropy *self, size_t bit) {
    size_t byte = bit / 8 + 1;
    const bool *found = memchr(self->follows_marker + byte, true, self->size + 1 - byte);
    return found ? 8 * (size_t)(found - self->follows_marker) : SIZE_MAX;
}

/* Ones fill the byte before a marker. No code consists of ones alone. */
static bool reaches_marker(const pt_jpeg_entropy *self, size_t bit, size_t marker_bit) {
    return bit >= marker_bit ||
           (marker_bit - bit < 8 && (uint8_t)(self->data[bit / 8] | 0xff00 >> bit % 8) == 0xff);
}

static bool has_room(const pt_jpeg_entropy *self, const chunk *part) {
    return part->guess_count < self->max_guesses &&
           part->coefficient_count < self->max_coefficients;
}

/* Goes on until a unit ends at or after `end_bit`, or the chunk is full. */
PT_INLINE void decode_until_body(const pt_jpeg_entropy *self, chunk *part, size_t end_bit) {
    bit_reader reader = {self->data, part->bit, load_bits(self->data, part->bit), part->bit};
    while (reader.bit < end_bit && has_room(self, part)) {
        guess *unit = &part->guesses[part->guess_count++];
        decode_unit(self, &reader, part->coefficients + part->coefficient_count, unit);
        part->coefficient_count += unit->count;
        if (reaches_marker(self, reader.bit, part->marker_bit)) {
            unit->ends_interval = true;
            unit->is_damaged |= reader.bit > part->marker_bit;
            reader.bit = part->marker_bit;
            reader.ahead = load_bits(reader.data, reader.bit);
            part->marker_bit = find_marker_after(self, reader.bit);
        }
        unit->end_bit = reader.bit;
    }
    part->bit = reader.bit;
}
PT_VECTORIZE(decode_until, (const pt_jpeg_entropy *self, chunk *part, size_t end_bit),
             (self, part, end_bit))

static void decode_chunk(void *user, size_t index, unsigned worker) {
    (void)worker;
    pt_jpeg_entropy *self = user;
    chunk *part = &self->chunks[index];
    part->coefficient_count = part->guess_count = 0;
    part->marker_bit = find_marker_after(self, part->bit);
    decode_until(self, part, part->end_bit);
}

static bool take_marker(pt_jpeg_entropy *self, uint8_t marker) {
    bool is_next_restart = self->header->restart_interval && !self->follows_marker[self->size] &&
                           marker == JPEG_RST0 + self->restarts++ % 8;
    self->follows_marker[self->size] = true;
    self->has_ended = marker == JPEG_EOI;
    return is_next_restart || self->has_ended;
}

/* Closes up the `count` bytes that were read to the window's end. A last 0xff is read again. */
static bool unstuff(pt_jpeg_entropy *self, size_t count) {
    const uint8_t *start = self->data + self->size, *from = start, *end = start + count;
    while (from < end && !self->has_ended) {
        const uint8_t *found = memchr(from, 0xff, end - from);
        size_t plain = (found ? found : end) - from;
        memmove(self->data + self->size, from, plain);
        self->size += plain;
        from += plain;
        if (end - from < 2)
            break;
        if (!from[1])
            self->data[self->size++] = 0xff;
        else if (!take_marker(self, from[1]))
            return false;
        from += 2;
    }
    self->offset += from - start;
    return true;
}

/* Drops the bytes that have been decoded, and reads more. */
static bool slide_window(pt_jpeg_entropy *self) {
    size_t done = self->bit / 8, got = 0;
    self->bit %= 8;
    self->size -= done;
    memmove(self->data, self->data + done, self->size);
    memmove(self->follows_marker, self->follows_marker + done, self->size + 1);
    size_t room = self->capacity - self->size;
    memset(self->follows_marker + self->size + 1, false, room);
    bool is_sound = pt_infile_read_some(self->contents->source, self->offset,
                                        self->data + self->size, room, &got, NULL) &&
                    unstuff(self, got) && (got == room || self->has_ended);
    memset(self->data + self->size, 0, MAX_UNIT_BYTES);
    return is_sound;
}

/* Whether the scan ends with the unit that has just been proved. */
static bool ends_here(const pt_jpeg_entropy *self) {
    size_t stray_bits = self->header->restart_interval ? 0 : MAX_STRAY_BITS;
    return self->has_ended && self->bit + stray_bits >= 8 * self->size;
}

/* Takes a chunk's guesses from `first` on for true units. Fails if they break a rule. */
static bool accept(pt_jpeg_entropy *self, const chunk *part, size_t first) {
    const pt_jpeg_coefficient *coefficients = part->coefficients;
    for (size_t i = 0; i < first; i++)
        coefficients += part->guesses[i].count;
    for (size_t i = first; i < part->guess_count && self->units_left; i++) {
        const guess *from = &part->guesses[i];
        pt_jpeg_unit *unit = &self->units[self->unit_count++];
        unit->coefficients = coefficients;
        unit->count = from->count;
        coefficients += from->count;
        bool restarts = ++self->in_interval == self->header->restart_interval;
        for (int c = 0; c < 3; c++) {
            unit->last_dc[c] = self->last_dc[c];
            self->last_dc[c] = (int16_t)(restarts ? 0 : self->last_dc[c] + from->dc_sums[c]);
        }
        self->in_interval *= !restarts;
        self->bit = from->end_bit;
        if (from->is_damaged ||
            !(--self->units_left ? from->ends_interval == restarts : ends_here(self)))
            return false;
    }
    return true;
}

/* Decodes on in `part` until it stops where a guess of `next` ends. Returns how many of those
 * guesses are to be dropped, or 0 if the two never meet. */
static size_t join(const pt_jpeg_entropy *self, chunk *part, const chunk *next) {
    for (size_t i = 0; i + 1 < next->guess_count; i++) {
        if (next->guesses[i].end_bit >= next->end_bit)
            break;
        decode_until(self, part, next->guesses[i].end_bit);
        if (part->bit == next->guesses[i].end_bit)
            return i + 1;
        if (!has_room(self, part))
            break;
    }
    return 0;
}

size_t pt_jpeg_entropy_next(pt_jpeg_entropy *self, const pt_jpeg_unit **units) {
    /* A unit may start only where the window holds all of it. */
    if (!self->has_ended && !slide_window(self))
        return 0;
    size_t end_bit = 8 * (self->size - (self->has_ended ? 0 : pt_min(MAX_UNIT_BYTES, self->size)));
    if (end_bit <= self->bit)
        return 0;
    /* Codes may never synchronise in a blank area. One thread then goes through a chunk alone. */
    size_t most = self->guessed_in_vain ? 1 : self->max_chunks;
    size_t bits = pt_min(end_bit - self->bit, 8 * most * self->chunk_bytes);
    size_t count = pt_divide_up(bits, 8 * self->chunk_bytes);
    for (size_t i = 0; i < count; i++) {
        self->chunks[i].bit = self->bit + bits * i / count;
        self->chunks[i].end_bit = self->bit + bits * (i + 1) / count;
    }
    pt_parallel_for(self->contents->context, count, decode_chunk, self);
    self->unit_count = 0;
    for (size_t i = 0, first = 0; i == 0 || first; i++) {
        chunk *part = &self->chunks[i];
        size_t dropped = i + 1 < count ? join(self, part, part + 1) : 0;
        if (!accept(self, part, first))
            return 0;
        self->guessed_in_vain = i + 1 < count || !has_room(self, part);
        first = dropped;
    }
    *units = self->units;
    return self->unit_count;
}

static bool allocate_buffers(pt_jpeg_entropy *self, pt_error **error) {
    self->data = pt_alloc(self->capacity + MAX_UNIT_BYTES, 1, error);
    self->follows_marker = pt_alloc(self->capacity + 1, sizeof(bool), error);
    self->units = pt_alloc(self->max_chunks * self->max_guesses, sizeof(pt_jpeg_unit), error);
    bool done = self->data && self->follows_marker && self->units;
    for (chunk *part = self->chunks; done && part < self->chunks + self->max_chunks; part++) {
        part->guesses = pt_alloc(self->max_guesses, sizeof(guess), error);
        part->coefficients = pt_alloc(self->max_coefficients + UNIT_COEFFICIENTS,
                                      sizeof(pt_jpeg_coefficient), error);
        done = part->guesses && part->coefficients;
    }
    return done;
}

pt_jpeg_entropy *pt_jpeg_entropy_new(const struct jpeg_decompress_struct *header,
                                     const pt_contents *contents, uint64_t offset,
                                     pt_error **error) {
    /* Decoded, a chunk takes up to about 16 times its size, and all of them about one band. */
    size_t band_bytes = pt_context_band_bytes(contents->context);
    size_t chunk_bytes = pt_min(band_bytes / 64, MAX_CHUNK_BYTES);
    size_t chunks = pt_min(pt_context_threads(contents->context), band_bytes / 16 / chunk_bytes);
    pt_jpeg_entropy *self = pt_alloc_zeroed(1, sizeof *self + chunks * sizeof(chunk), error);
    if (!self)
        return NULL;
    self->header = header;
    self->contents = contents;
    self->offset = offset;
    self->units_left = (uint64_t)header->MCUs_per_row * header->MCU_rows_in_scan;
    self->chunk_bytes = chunk_bytes;
    self->max_chunks = chunks;
    self->max_coefficients = 3 * chunk_bytes;
    self->max_guesses = chunk_bytes / 4;
    /* Markers and stuffing may take two thirds of what is read. */
    self->capacity = chunks * chunk_bytes + (size_t)3 * MAX_UNIT_BYTES;
    derive_tables(self);
    if (allocate_buffers(self, error))
        self->follows_marker[0] = true;
    else
        pt_jpeg_entropy_free(&self);
    return self;
}

void pt_jpeg_entropy_free(pt_jpeg_entropy **entropy) {
    pt_jpeg_entropy *self = *entropy;
    if (!self)
        return;
    for (size_t i = 0; i < self->max_chunks; i++) {
        pt_free(self->chunks[i].coefficients);
        pt_free(self->chunks[i].guesses);
    }
    pt_free(self->units);
    pt_free(self->follows_marker);
    pt_free(self->data);
    pt_free(self);
    *entropy = NULL;
}
