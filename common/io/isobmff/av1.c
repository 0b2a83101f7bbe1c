/* The comments name fields of the AV1 specification, sections 5.5 and 5.9. */
#include "io/isobmff/av1.h"

enum { SEQUENCE_HEADER = 1, FRAME_HEADER = 3, FRAME = 6 };

typedef struct bit_reader {
    pt_span data;
    size_t at;
} bit_reader;

/* Ones follow the end, so that nothing which is cut off seems lossless. */
static uint32_t take(bit_reader *bits, unsigned count) {
    uint32_t value = 0;
    for (; count; count--, bits->at++)
        value = value << 1 | (bits->at / 8 >= bits->data.size ||
                              bits->data.data[bits->at / 8] >> (7 - bits->at % 8) & 1);
    return value;
}

typedef struct sequence {
    uint32_t width, height, superblock;
    bool has_superres;
} sequence;

static bool parse_sequence(bit_reader bits, sequence *found) {
    take(&bits, 4);      /* seq_profile, still_picture */
    if (!take(&bits, 1)) /* reduced_still_picture_header */
        return false;
    take(&bits, 5); /* seq_level_idx */
    unsigned width_bits = take(&bits, 4) + 1, height_bits = take(&bits, 4) + 1;
    found->width = take(&bits, width_bits) + 1;
    found->height = take(&bits, height_bits) + 1;
    found->superblock = take(&bits, 1) ? 128 : 64;
    take(&bits, 2); /* enable_filter_intra, enable_intra_edge_filter */
    found->has_superres = take(&bits, 1);
    return true;
}

static unsigned tile_log2(uint64_t size, uint64_t target) {
    unsigned log2 = 0;
    while (size << log2 < target)
        log2++;
    return log2;
}

static unsigned take_increments(bit_reader *bits, unsigned log2, uint64_t superblocks) {
    while (log2 < tile_log2(1, pt_min(superblocks, 64)) && take(bits, 1))
        log2++;
    return log2;
}

static bool skip_tile_info(bit_reader *bits, const sequence *stream) {
    uint64_t side = stream->superblock;
    uint64_t columns = pt_divide_up(stream->width, side), rows = pt_divide_up(stream->height, side);
    if (!take(bits, 1)) /* uniform_tile_spacing_flag */
        return false;
    unsigned least_columns = tile_log2(4096 / side, columns);
    uint64_t least = pt_max(least_columns, tile_log2(2304 / side * (4096 / side), rows * columns));
    unsigned column_bits = take_increments(bits, least_columns, columns);
    unsigned row_bits = take_increments(bits, (unsigned)(least - pt_min(least, column_bits)), rows);
    if (column_bits + row_bits)
        take(bits, column_bits + row_bits + 2); /* context_update_tile_id, tile_size_bytes */
    return true;
}

static int parse_frame(bit_reader bits, const sequence *stream) {
    take(&bits, 1); /* disable_cdf_update */
    bool has_screen_tools = take(&bits, 1);
    take(&bits, has_screen_tools); /* force_integer_mv */
    if (stream->has_superres && take(&bits, 1))
        return -1;
    if (take(&bits, 1)) /* render_and_frame_size_different */
        take(&bits, 32);
    take(&bits, has_screen_tools); /* allow_intrabc */
    return skip_tile_info(&bits, stream) ? (int)take(&bits, 8) : -1;
}

static uint64_t take_size(pt_span *data) {
    uint64_t size = 0, byte = 0x80;
    for (unsigned shift = 0; shift < 56 && byte & 0x80; shift += 7) {
        byte = pt_span_number(data, 1);
        size |= (byte & 0x7f) << shift;
    }
    return size;
}

int pt_av1_base_quantizer(pt_span data) {
    enum { HAS_SIZE = 2, HAS_EXTENSION = 4 };
    sequence stream = {0};
    while (data.size) {
        uint64_t head = pt_span_number(&data, 1), type = head >> 3 & 15;
        pt_span_take(&data, head & HAS_EXTENSION ? 1 : 0);
        uint64_t size = head & HAS_SIZE ? take_size(&data) : data.size;
        bit_reader bits = {pt_span_take(&data, size), 0};
        if (type == SEQUENCE_HEADER && !parse_sequence(bits, &stream))
            break;
        if (type == FRAME_HEADER || type == FRAME)
            return stream.width ? parse_frame(bits, &stream) : -1;
    }
    return -1;
}
