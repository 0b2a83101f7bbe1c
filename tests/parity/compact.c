#include "harness/harness.h"

#include <pixtally/compact.h>

#include "base/sizes.h"
#include "primitives/compact/lanes.h"

#include <string.h>

static const double shares[] = {0.5, 0.02, 1, 0, 0.97};

/* Bytes or bits from `offset` on, with more set past the count. */
static uint8_t *random_selection(check *t, size_t offset, size_t bytes, bool bits, double share) {
    uint8_t *selection = check_alloc(t, offset + bytes, 1);
    for (size_t i = 0; i < (bits ? 8 * bytes : bytes); i++)
        if (random_unit(t) < share)
            selection[offset + (bits ? i / 8 : i)] |= 1U
                                                      << (bits ? i % 8 : random_between(t, 0, 7));
    return selection;
}

static void check_compaction(check *t, pt_type type, size_t most, double share) {
    size_t size = pt_type_size(type);
    bool bits = random_between(t, 0, 1), places = size >= 4 && random_between(t, 0, 1);
    bool stored = random_between(t, 0, 2) == 0;
    size_t skip = random_between(t, 0, 1) * random_between(t, 1, 5);
    size_t room = random_between(t, 0, 3) ? most + 1 : random_between(t, 1, most / 2 + 1);
    uint64_t counts[2] = {stored ? random_between(t, 0, most + most / 4) : most, 77};
    check_case(t, "%zu of %zu %s at %zu into %zu, share %g, bits %d, places %d", (size_t)counts[0],
               most, pt_type_name(type), skip, room, share, bits, places);

    size_t selection_at = bits ? 4 * skip : skip;
    size_t selection_bytes = bits ? 4 * (most / 32 + 1) : most + 1;
    uint8_t *selection = random_selection(t, selection_at, selection_bytes, bits, share);
    picture input = picture_random(t, pt_format_make(skip + most + 1, 1, 1, type), TEXTURE_NOISE);
    picture output = picture_random(t, pt_format_make(skip + room, 1, 1, type), TEXTURE_NOISE);
    picture expected = picture_new(t, output.format), actual = picture_new(t, output.format);
    size_t to_bytes = (skip + room) * size, kept = 0;
    memcpy(expected.pixels, output.pixels, to_bytes);
    for (uint64_t i = 0; i < pt_min(most, counts[0]); i++) {
        if (!(bits ? selection[selection_at + i / 8] >> i % 8 & 1 : selection[selection_at + i]))
            continue;
        if (kept < room)
            memcpy((char *)expected.pixels + (skip + kept) * size,
                   places ? (void *)&i : (char *)input.pixels + (skip + i) * size, size);
        kept++;
    }

    pt_buffer *buffers[] = {pt_buffer_from(t->queue, output.pixels, to_bytes),
                            pt_buffer_from(t->queue, input.pixels, (skip + most + 1) * size),
                            pt_buffer_from(t->queue, selection, selection_at + selection_bytes),
                            pt_buffer_from(t->queue, counts, sizeof counts)};
    pt_array to = {buffers[0], skip * size, type}, total = {buffers[3], 8, PT_U64};
    pt_selection chosen = {buffers[2], selection_at, bits ? PT_SELECT_BITS : PT_SELECT_FLAGS};
    pt_count count = {most, stored ? buffers[3] : NULL, 0};
    if (places)
        pt_compact_indices(t->queue, to, chosen, count, total);
    else
        pt_compact(t->queue, to, (pt_array){buffers[1], skip * size, type}, chosen, count, total);
    uint64_t reported = 0;
    pt_buffer_read(t->queue, buffers[0], 0, actual.pixels, to_bytes);
    pt_buffer_read(t->queue, total.buffer, total.offset, &reported, sizeof reported);
    check_finish(t);
    EXPECT(reported == kept);
    check_same(t, &actual, &expected);
    for (size_t i = 0; i < PT_COUNT(buffers); i++)
        pt_buffer_free(t->queue, &buffers[i]);
    check_clean_up(t);
}

CHECK(compact_random) {
    static const pt_type types[] = {PT_U32, PT_U64, PT_U8, PT_U16};
    static const size_t sizes[] = {9001, 1, 1031, 0, 33, 8192, 65537, 300007};
    bool every_type = !pt_queue_device(t->queue) || t->effort > 1;
    for (size_t type = 0; type < (t->small ? 1 : every_type ? PT_COUNT(types) : 2); type++) {
        for (size_t i = 0; i < (t->small ? 4 : PT_COUNT(sizes)); i++)
            check_compaction(t, types[type], sizes[i], shares[0]);
        for (unsigned round = 0; round < (t->small ? 4 : 10) * t->effort; round++)
            check_compaction(t, types[type], random_between(t, 1, t->small ? 3000 : 150000),
                             shares[round % PT_COUNT(shares)]);
    }
    /* Several tiles to each of a GPU's work-groups. */
    if (t->effort > 1 && !t->small)
        check_compaction(t, PT_U32, 68000003, shares[0]);
}

UNIT(compact_lanes_in_place) {
    for (unsigned round = 0; round < 40 * t->effort; round++) {
        size_t count = random_between(t, 0, 700), kept = 0;
        uint8_t *flags = random_selection(t, 0, count + 1, false, shares[round % PT_COUNT(shares)]);
        uint32_t words[32], values[700], expected[700];
        for (size_t i = 0; i < count; i++) {
            values[i] = (uint32_t)random_bits(t);
            if (flags[i])
                expected[kept++] = values[i];
        }
        check_case(t, "%zu of %zu", kept, count);
        pt_pack_flags(words, flags, count);
        EXPECT(pt_keep_values(values, count, values, sizeof *values, words, count) == kept);
        EXPECT(memcmp(values, expected, kept * sizeof *values) == 0);
    }
}

typedef struct compact_bench {
    pt_buffer *from[BENCH_COPIES], *flags[BENCH_COPIES], *to[BENCH_COPIES], *kept;
    size_t count;
} compact_bench;

static void compact_once(check *t, void *user, unsigned copy) {
    const compact_bench *bench = user;
    pt_compact(t->queue, (pt_array){bench->to[copy], 0, PT_I32},
               (pt_array){bench->from[copy], 0, PT_I32},
               (pt_selection){bench->flags[copy], 0, PT_SELECT_FLAGS},
               (pt_count){.most = bench->count}, (pt_array){bench->kept, 0, PT_U64});
}

/* Keeps the odd samples. */
BENCH(compact) {
    if (pt_type_size(input->format.type) != sizeof(int32_t))
        check_fail(t, "the compaction benchmark takes i32 samples");
    size_t bytes = pt_format_row_bytes(&input->format) * input->format.height;
    compact_bench bench = {.kept = pt_buffer_new(t->queue, sizeof(uint64_t)), .count = bytes / 4};
    const uint32_t *samples = input->pixels;
    uint8_t *flags = check_alloc(t, bench.count, 1);
    for (size_t i = 0; i < bench.count; i++)
        flags[i] = samples[i] & 1;
    for (unsigned copy = 0; copy < BENCH_COPIES; copy++) {
        bench.from[copy] = pt_buffer_new(t->queue, bytes);
        bench.to[copy] = pt_buffer_new(t->queue, bytes);
        bench.flags[copy] = pt_buffer_new(t->queue, bench.count);
        pt_buffer_write(t->queue, bench.from[copy], 0, samples, bytes);
        pt_buffer_write(t->queue, bench.flags[copy], 0, flags, bench.count);
    }
    compact_once(t, &bench, 0);
    uint32_t *odd = check_alloc(t, bytes, 1);
    uint64_t kept = 0, seen = 0;
    pt_buffer_read(t->queue, bench.kept, 0, &kept, sizeof kept);
    pt_buffer_read(t->queue, bench.to[0], 0, odd, bytes);
    check_finish(t);
    for (size_t i = 0; i < bench.count; i++)
        if (flags[i])
            EXPECT(odd[seen++] == samples[i]);
    EXPECT(seen == kept);
    bench_result(t, odd, kept * sizeof *odd);
    bench_measure(t, bytes + bench.count + kept * sizeof *odd, compact_once, &bench);
    for (unsigned copy = 0; copy < BENCH_COPIES; copy++) {
        pt_buffer_free(t->queue, &bench.from[copy]);
        pt_buffer_free(t->queue, &bench.to[copy]);
        pt_buffer_free(t->queue, &bench.flags[copy]);
    }
    pt_buffer_free(t->queue, &bench.kept);
}
