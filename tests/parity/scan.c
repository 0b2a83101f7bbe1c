#include "harness/harness.h"

#include <pixtally/scan.h>

#include "base/sizes.h"
#include "primitives/scan/arrays.h"

#include <string.h>

extern const pt_program pt_program_scan;

static const pt_type pairs[][2] = {
    {PT_U32, PT_U64}, {PT_I32, PT_I32}, {PT_I32, PT_I64}, {PT_U64, PT_U64}};

static uint64_t value_at(const uint8_t *bytes, pt_type type, size_t index) {
    uint64_t value = 0;
    memcpy(&value, bytes + index * pt_type_size(type), pt_type_size(type));
    return type == PT_I32 ? (uint64_t)(int32_t)value : value;
}

static uint8_t *random_bytes(check *t, size_t count) {
    uint8_t *bytes = check_alloc(t, count + 8, 1);
    for (size_t at = 0; at < count; at += 8)
        memcpy(bytes + at, &(uint64_t){random_bits(t)}, 8);
    return bytes;
}

static void check_scan(check *t, pt_type from_type, pt_type to_type, size_t most) {
    size_t from_size = pt_type_size(from_type), to_size = pt_type_size(to_type);
    bool in_place = from_size == to_size && random_between(t, 0, 1);
    bool exclusive = random_between(t, 0, 1), stored = random_between(t, 0, 2) == 0;
    size_t from_at = random_between(t, 0, 1) * random_between(t, 1, 5);
    size_t to_at = in_place ? from_at : random_between(t, 0, 1) * random_between(t, 1, 5);
    uint64_t counts[2] = {0, stored ? random_between(t, 0, most + most / 4) : most};
    check_case(t, "%zu of %zu %s at %zu to %s at %zu, in place %d, exclusive %d", (size_t)counts[1],
               most, pt_type_name(from_type), from_at, pt_type_name(to_type), to_at, in_place,
               exclusive);

    size_t from_bytes = (from_at + most + 1) * from_size, to_bytes = (to_at + most + 1) * to_size;
    uint8_t *input = random_bytes(t, from_bytes);
    uint8_t *output = in_place ? input : random_bytes(t, to_bytes);
    uint8_t *expected = memcpy(check_alloc(t, to_bytes, 1), output, to_bytes);
    uint64_t sum = 0;
    for (size_t i = 0; i < pt_min(most, counts[1]); i++) {
        uint64_t next = sum + value_at(input, from_type, from_at + i);
        memcpy(expected + (to_at + i) * to_size, exclusive ? &sum : &next, to_size);
        sum = next;
    }

    pt_buffer *from = pt_buffer_from(t->queue, input, from_bytes);
    pt_buffer *to = in_place ? NULL : pt_buffer_from(t->queue, output, to_bytes);
    pt_buffer *count = stored ? pt_buffer_from(t->queue, counts, sizeof counts) : NULL;
    pt_scan(t->queue, (pt_array){in_place ? from : to, to_at * to_size, to_type},
            (pt_array){from, from_at * from_size, from_type}, (pt_count){most, count, 8},
            exclusive ? PT_SCAN_EXCLUSIVE : PT_SCAN_INCLUSIVE);
    uint8_t *actual = check_alloc(t, to_bytes, 1);
    pt_buffer_read(t->queue, in_place ? from : to, 0, actual, to_bytes);
    check_finish(t);
    EXPECT(memcmp(actual, expected, to_bytes) == 0);
    pt_buffer_free(t->queue, &count);
    pt_buffer_free(t->queue, &to);
    pt_buffer_free(t->queue, &from);
    check_clean_up(t);
}

CHECK(scan_random) {
    static const size_t sizes[] = {1, 1031, 2500, 0, 4, 4096, 65537, 300007};
    for (size_t pair = 0; pair < (t->small ? 2 : PT_COUNT(pairs)); pair++) {
        for (size_t i = 0; i < (t->small ? 3 : PT_COUNT(sizes)); i++)
            check_scan(t, pairs[pair][0], pairs[pair][1], sizes[i]);
        for (unsigned round = 0; !t->small && round < 6 * t->effort; round++)
            check_scan(t, pairs[pair][0], pairs[pair][1], random_between(t, 1, 200000));
    }
}

/* Only long arrays take one pass on a GPU, or give its work-groups several tiles each. */
CHECK(scan_long) {
    const pt_device_info *device = pt_queue_device(t->queue);
    if (t->small || !device || !device->is_gpu)
        check_skip(t, "needs a GPU");
    for (unsigned round = 0; round < 8 * t->effort; round++)
        check_scan(t, PT_U32, PT_U32, random_between(t, 5000000, 6000000));
    check_scan(t, PT_U32, PT_U64, 34000003);
}

/* As if the groups with the first tiles never ran: the next one must not wait for ever. */
CHECK(scan_outlives_stalled_groups) {
    const pt_device_info *device = pt_queue_device(t->queue);
    if (t->small || !device || !(device->features & PT_FEATURE_INT64_ATOMICS))
        check_skip(t, "needs a real device with 64-bit atomics");
    enum { STALLED = 35 };
    size_t tile = 4 * device->group_size, count = (STALLED + 1) * tile;
    uint32_t *values = (uint32_t *)random_bytes(t, 4 * count), sum = 0, last = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    uint64_t states[STALLED + 2] = {STALLED};
    pt_buffer *buffers[] = {pt_buffer_new(t->queue, 4 * count),
                            pt_buffer_from(t->queue, values, 4 * count),
                            pt_buffer_from(t->queue, states, sizeof states)};
    PT_LAUNCH(t->queue,
              pt_kernel_get(t->queue, &pt_program_scan, "scan_chained", NULL,
                            "-DFROM=uint -DBITS=32 -DROWS=1"),
              ((pt_grid){{1}, {device->group_size}}), PT_BUFFER(buffers[0]), PT_VALUE(uint64_t, 0),
              PT_BUFFER(buffers[1]), PT_VALUE(uint64_t, 0),
              PT_COUNT_ARGUMENTS((pt_count){.most = count}), PT_BUFFER(buffers[2]),
              PT_VALUE(uint32_t, 0));
    pt_buffer_read(t->queue, buffers[0], 4 * (count - 1), &last, sizeof last);
    check_finish(t);
    EXPECT(last == sum);
    for (size_t i = 0; i < PT_COUNT(buffers); i++)
        pt_buffer_free(t->queue, &buffers[i]);
}

static void check_known(check *t, const uint32_t *values, const uint64_t *expected, size_t count) {
    uint64_t actual[8];
    pt_buffer *from = pt_buffer_from(t->queue, values, count * sizeof *values);
    pt_buffer *to = pt_buffer_new(t->queue, sizeof actual);
    pt_scan(t->queue, (pt_array){to, 0, PT_U64}, (pt_array){from, 0, PT_U32},
            (pt_count){.most = count}, PT_SCAN_INCLUSIVE);
    pt_buffer_read(t->queue, to, 0, actual, count * sizeof *actual);
    check_finish(t);
    EXPECT(memcmp(actual, expected, count * sizeof *actual) == 0);
    pt_buffer_free(t->queue, &to);
    pt_buffer_free(t->queue, &from);
}

CHECK(scan_known_values) {
    check_known(t, (uint32_t[]){2, 6, 1, 3, 7}, (uint64_t[]){2, 8, 9, 12, 19}, 5);
    check_known(t, (uint32_t[]){UINT32_MAX, 2}, (uint64_t[]){4294967295, 4294967297}, 2);
}

UNIT(scan_refuses_bad_arrays) {
    static const struct {
        pt_type to, from;
        size_t offset, count;
        const char *cause;
    } cases[] = {{PT_U32, PT_U64, 0, 1, "at least as wide"},
                 {PT_F32, PT_F32, 0, 1, "integers"},
                 {PT_U32, PT_U32, 2, 1, "multiple of 4"},
                 {PT_U32, PT_U32, 4, 16, "needs 68 bytes"}};
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        pt_queue *queue = pt_queue_open(t->context, NULL);
        pt_buffer *buffer = pt_buffer_new(queue, 64);
        pt_scan(queue, (pt_array){buffer, cases[i].offset, cases[i].to},
                (pt_array){buffer, cases[i].offset, cases[i].from},
                (pt_count){.most = cases[i].count}, PT_SCAN_INCLUSIVE);
        EXPECT(strstr(pt_error_message(*pt_queue_error(queue)), cases[i].cause));
        pt_buffer_free(queue, &buffer);
        pt_queue_close(&queue);
    }
}

typedef struct scan_bench {
    pt_buffer *from[BENCH_COPIES], *to[BENCH_COPIES];
    size_t count;
} scan_bench;

static void scan_once(check *t, void *user, unsigned copy) {
    const scan_bench *bench = user;
    pt_scan(t->queue, (pt_array){bench->to[copy], 0, PT_I32},
            (pt_array){bench->from[copy], 0, PT_I32}, (pt_count){.most = bench->count},
            PT_SCAN_INCLUSIVE);
}

BENCH(scan) {
    if (pt_type_size(input->format.type) != sizeof(int32_t))
        check_fail(t, "the scan benchmark takes i32 samples");
    size_t bytes = pt_format_row_bytes(&input->format) * input->format.height;
    scan_bench bench = {.count = bytes / sizeof(int32_t)};
    for (unsigned copy = 0; copy < BENCH_COPIES; copy++) {
        bench.from[copy] = pt_buffer_new(t->queue, bytes);
        bench.to[copy] = pt_buffer_new(t->queue, bytes);
        pt_buffer_write(t->queue, bench.from[copy], 0, input->pixels, bytes);
    }
    scan_once(t, &bench, 0);
    uint32_t *sums = check_alloc(t, bytes, 1), sum = 0;
    pt_buffer_read(t->queue, bench.to[0], 0, sums, bytes);
    check_finish(t);
    for (size_t i = 0; i < bench.count; i++) {
        sum += ((const uint32_t *)input->pixels)[i];
        EXPECT(sums[i] == sum);
    }
    bench_result(t, sums, bytes);
    bench_measure(t, 2 * bytes, scan_once, &bench);
    for (unsigned copy = 0; copy < BENCH_COPIES; copy++) {
        pt_buffer_free(t->queue, &bench.from[copy]);
        pt_buffer_free(t->queue, &bench.to[copy]);
    }
}
