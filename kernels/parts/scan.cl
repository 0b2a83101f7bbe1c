/* Sums across a work-group of exactly GROUP_SIZE items, in one or two dimensions.
 *
 *   local uint scratch[SCAN_SCRATCH];                   (ulong for the functions ending in 64)
 *   uint before = group_scan32(value, scratch, &total); the sum over the earlier items
 *   uint total = group_sum32(value, scratch);
 *
 * Every item must make the call. It holds barriers on local memory, and `scratch` may be used again
 * straight after it. */

#define SCAN_RUN 16
#define SCAN_SCRATCH (GROUP_SIZE + GROUP_SIZE / SCAN_RUN)

static inline uint group_item(void) {
    return (uint)(get_local_id(1) * get_local_size(0) + get_local_id(0));
}

#if IS_NVIDIA

/* The driver has no subgroup extension, but takes a warp's shuffles as assembly. */
static inline uint from_lane_below32(uint value, uint distance) {
    uint moved;
    __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, 0xffffffff;"
                     : "=r"(moved)
                     : "r"(value), "r"(distance));
    return moved;
}

static inline ulong from_lane_below64(ulong value, uint distance) {
    return upsample(from_lane_below32((uint)(value >> 32), distance),
                    from_lane_below32((uint)value, distance));
}

#define DEFINE_GROUP_SCAN(type, bits)                                                              \
    GROUP_FUNCTION type group_scan##bits(type value, local type *scratch, type *total) {           \
        uint lane = group_item() % 32, warp = group_item() / 32;                                   \
        type through = value;                                                                      \
        for (uint distance = 1; distance < 32; distance *= 2) {                                    \
            type below = from_lane_below##bits(through, distance);                                 \
            through += lane >= distance ? below : 0;                                               \
        }                                                                                          \
        if (lane == 31)                                                                            \
            scratch[warp] = through;                                                               \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        type before = through - value, all = 0;                                                    \
        for (uint other = 0; other < GROUP_SIZE / 32; other++) {                                   \
            before += other < warp ? scratch[other] : 0;                                           \
            all += scratch[other];                                                                 \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        *total = all;                                                                              \
        return before;                                                                             \
    }

#else

/* A few items each scan one run, and then one adds up the runs. */
#define DEFINE_GROUP_SCAN(type, bits)                                                              \
    GROUP_FUNCTION type group_scan##bits(type value, local type *scratch, type *total) {           \
        uint item = group_item();                                                                  \
        local type *runs = scratch + GROUP_SIZE;                                                   \
        scratch[item] = value;                                                                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (item < GROUP_SIZE / SCAN_RUN) {                                                        \
            type sum = 0;                                                                          \
            for (uint i = item * SCAN_RUN; i < (item + 1) * SCAN_RUN; i++)                         \
                scratch[i] = sum += scratch[i];                                                    \
            runs[item] = sum;                                                                      \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (item == 0)                                                                             \
            for (uint run = 1; run < GROUP_SIZE / SCAN_RUN; run++)                                 \
                runs[run] += runs[run - 1];                                                        \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        type before = scratch[item] - value + (item < SCAN_RUN ? 0 : runs[item / SCAN_RUN - 1]);   \
        *total = runs[GROUP_SIZE / SCAN_RUN - 1];                                                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        return before;                                                                             \
    }

#endif

#define DEFINE_GROUP_SUM(type, bits)                                                               \
    GROUP_FUNCTION type group_sum##bits(type value, local type *scratch) {                         \
        type total;                                                                                \
        group_scan##bits(value, scratch, &total);                                                  \
        return total;                                                                              \
    }

DEFINE_GROUP_SCAN(uint, 32)
DEFINE_GROUP_SCAN(ulong, 64)
DEFINE_GROUP_SUM(uint, 32)
DEFINE_GROUP_SUM(ulong, 64)
