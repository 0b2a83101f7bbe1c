/* ImageJ's binary block: notes, labels, display ranges, LUTs and regions. Its first part is a table
 * of kinds and their numbers of parts, and a second field has each part's size. */
#include <pixtally/host.h>

#include <string.h>

#include "io/metadata/draft.h"
#include "io/metadata/stack.h"

#define KIND(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

enum {
    INFO = KIND('i', 'n', 'f', 'o'),
    PROPERTIES = KIND('p', 'r', 'o', 'p'),
    LABELS = KIND('l', 'a', 'b', 'l'),
    RANGES = KIND('r', 'a', 'n', 'g'),
    LUTS = KIND('l', 'u', 't', 's'),
    MAGIC_BYTES = 4,
    ROW_BYTES = 8,
    RANGE_BYTES = 16,
};

/* The parts of one kind. */
typedef struct section {
    uint32_t kind, count;
    const uint32_t *sizes;
    const size_t *offsets;
    const uint8_t *block;
} section;

static uint32_t load_word(const uint8_t *from) {
    return (uint32_t)pt_load(from, 4, PT_HOST_IS_BIG);
}

/* Whether the parts fit the block. It follows the file's byte order, and we write the host's. */
static bool settle(uint8_t *block, size_t bytes, const uint32_t *sizes, size_t parts, bool swaps) {
    if (sizes[0] > bytes || sizes[0] < MAGIC_BYTES)
        return false;
    if (swaps)
        pt_swap_bytes(block, sizes[0] / 4, 4);
    size_t at = sizes[0], part = 1;
    for (size_t row = MAGIC_BYTES; row + ROW_BYTES <= sizes[0]; row += ROW_BYTES) {
        uint32_t kind = load_word(block + row);
        bool is_text = kind == INFO || kind == LABELS || kind == PROPERTIES;
        size_t item = kind == RANGES ? sizeof(double) : is_text ? 2 : 1;
        for (uint32_t left = load_word(block + row + 4); left; left--) {
            if (part == parts || sizes[part] > bytes - at)
                return false;
            if (swaps)
                pt_swap_bytes(block + at, sizes[part] / item, item);
            at += sizes[part++];
        }
    }
    return true;
}

bool pt_imagej_read_block(pt_fields *to, const pt_metadata *first, pt_error **error) {
    size_t parts, bytes;
    const pt_fields *from = &first->fields;
    const uint32_t *sizes = pt_fields_get(from, PT_TAG_IMAGEJ_COUNTS, PT_FIELD_LONG, &parts);
    const uint8_t *block = pt_fields_get(from, PT_TAG_IMAGEJ_DATA, PT_FIELD_BYTE, &bytes);
    if (!sizes || !block)
        return true;
    uint8_t *copy = pt_fields_set(to, PT_TAG_IMAGEJ_DATA, PT_FIELD_BYTE, bytes, block, error);
    return copy && (!settle(copy, bytes, sizes, parts, first->big_endian != PT_HOST_IS_BIG) ||
                    pt_fields_set(to, PT_TAG_IMAGEJ_COUNTS, PT_FIELD_LONG, parts, sizes, error));
}

typedef struct builder {
    pt_draft table, sizes, parts;
} builder;

static void add_row(builder *to, uint32_t kind, uint64_t count) {
    pt_draft_add(&to->table, (const uint32_t[]){kind, (uint32_t)count}, ROW_BYTES);
}

static void add_part(builder *to, const section *from, uint64_t part) {
    pt_draft_add(&to->sizes, &from->sizes[part], sizeof *from->sizes);
    pt_draft_add(&to->parts, from->block + from->offsets[part], from->sizes[part]);
}

/* The result's number of channels, or 0 unless each comes from one of the first `known`. */
static uint64_t count_channels(const pt_stack_result *result, uint64_t known) {
    uint64_t channels = pt_stack_axis_of(result, 'C').length;
    for (uint64_t channel = 0; channel < channels; channel++)
        if (pt_stack_source_channel(result, 0, channel) >= known)
            return 0;
    return channels;
}

static void add_luts(builder *to, const section *from, const pt_stack_result *result) {
    uint64_t channels = count_channels(result, from->count);
    if (channels)
        add_row(to, LUTS, channels);
    for (uint64_t channel = 0; channel < channels; channel++)
        add_part(to, from, pt_stack_source_channel(result, 0, channel));
}

static void add_ranges(builder *to, const section *from, const pt_stack_result *result) {
    uint64_t channels = count_channels(result, from->sizes[0] / RANGE_BYTES);
    if (!channels || result->change.values || result->change.type)
        return;
    add_row(to, RANGES, 1);
    pt_draft_add(&to->sizes, &(uint32_t){channels * RANGE_BYTES}, sizeof(uint32_t));
    for (uint64_t channel = 0; channel < channels; channel++)
        pt_draft_add(&to->parts,
                     from->block + from->offsets[0] +
                         pt_stack_source_channel(result, 0, channel) * RANGE_BYTES,
                     RANGE_BYTES);
}

static void add_labels(builder *to, const section *from, const pt_stack_result *result) {
    if (result->change.folded || from->count != result->source_pages)
        return;
    add_row(to, LABELS, result->count);
    for (uint64_t page = 0; page < result->count; page++)
        add_part(to, from, result->pages[page].origin);
}

static void add_section(builder *to, const section *from, const pt_stack_result *result) {
    const pt_change *change = &result->change;
    bool same_pages = !change->folded && pt_stack_keeps_pages(result);
    bool same_stack = same_pages && pt_stack_keeps_axes(result) && !change->color;
    bool is_whole = from->kind == INFO || from->kind == PROPERTIES ||
                    (from->kind == LABELS   ? same_pages
                     : from->kind == LUTS   ? same_stack
                     : from->kind == RANGES ? same_stack && !change->values && !change->type
                                            : same_pages && !change->moved);
    if (is_whole) {
        add_row(to, from->kind, from->count);
        for (uint32_t part = 0; part < from->count; part++)
            add_part(to, from, part);
    } else if (from->kind == LABELS) {
        add_labels(to, from, result);
    } else if (from->kind == LUTS) {
        add_luts(to, from, result);
    } else if (from->kind == RANGES) {
        add_ranges(to, from, result);
    }
}

static bool store(builder *built, pt_fields *fields, pt_error **error) {
    pt_draft *table = &built->table, *sizes = &built->sizes;
    uint32_t table_bytes = (uint32_t)table->bytes.size;
    pt_draft_add(table, built->parts.bytes.data, built->parts.bytes.size);
    pt_error_move(&table->error, &sizes->error);
    pt_error_move(&table->error, &built->parts.error);
    if (!table->error && table_bytes > MAGIC_BYTES) {
        memcpy(sizes->bytes.data, &table_bytes, sizeof table_bytes);
        if (pt_fields_set(fields, PT_TAG_IMAGEJ_COUNTS, PT_FIELD_LONG, sizes->bytes.size / 4,
                          sizes->bytes.data, &table->error))
            pt_fields_set(fields, PT_TAG_IMAGEJ_DATA, PT_FIELD_BYTE, table->bytes.size,
                          table->bytes.data, &table->error);
    }
    pt_bytes_clear(&sizes->bytes);
    pt_bytes_clear(&built->parts.bytes);
    return pt_draft_end(table, error);
}

bool pt_imagej_write_block(const pt_stack_result *result, pt_fields *fields, pt_error **error) {
    size_t parts;
    const pt_fields *source = &result->source->fields;
    const uint32_t *sizes = pt_fields_get(source, PT_TAG_IMAGEJ_COUNTS, PT_FIELD_LONG, &parts);
    const uint8_t *block = pt_fields_get(source, PT_TAG_IMAGEJ_DATA, PT_FIELD_BYTE, NULL);
    size_t *offsets = sizes ? pt_alloc_zeroed(parts, sizeof *offsets, error) : NULL;
    if (!offsets)
        return !sizes;
    for (size_t part = 1; part < parts; part++)
        offsets[part] = offsets[part - 1] + sizes[part - 1];
    builder built = {0};
    pt_draft_add(&built.table, block, MAGIC_BYTES);
    pt_draft_add(&built.sizes, sizes, sizeof *sizes);
    for (size_t row = MAGIC_BYTES, part = 1; row + ROW_BYTES <= sizes[0]; row += ROW_BYTES) {
        section from = {load_word(block + row), load_word(block + row + 4), sizes + part,
                        offsets + part, block};
        if (from.count)
            add_section(&built, &from, result);
        part += from.count;
    }
    pt_free(offsets);
    return store(&built, fields, error);
}
