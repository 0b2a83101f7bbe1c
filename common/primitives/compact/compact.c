#include <pixtally/compact.h>

#include "base/sizes.h"
#include "primitives/compact/lanes.h"
#include "primitives/scan/arrays.h"
#include "runtime/queue.h"

extern const pt_program pt_program_compact;

/* Values a task of the C back end; a multiple of 32. */
#define PART 131072

/* Without a buffer in `from`, places are stored. */
typedef struct compaction {
    pt_array to;
    pt_array from;
    pt_selection selection;
    size_t size; /* of a value */
    size_t room; /* for how many */
    pt_count count;
    pt_array kept;
} compaction;

typedef struct shared_compaction {
    const compaction *job;
    size_t count;
    pt_relay relay;
} shared_compaction;

static void compact_part(void *user, size_t index, unsigned worker) {
    (void)worker;
    shared_compaction *shared = user;
    const compaction *job = shared->job;
    size_t first = index * PART, count = pt_min(PART, shared->count - first);
    const uint8_t *selection =
        (const uint8_t *)pt_buffer_host(job->selection.buffer) + job->selection.offset;
    uint32_t packed[PART / 32];
    const uint32_t *words = packed;
    if (job->selection.kind == PT_SELECT_FLAGS)
        pt_pack_flags(packed, selection + first, count);
    else
        words = (const uint32_t *)selection + first / 32;

    size_t selected = pt_count_bits(words, count);
    size_t before = pt_relay_pass(&shared->relay, index, selected);
    if (before >= job->room)
        return;
    char *to = (char *)pt_array_host(job->to) + before * job->size;
    const char *from = pt_array_host(job->from);
    size_t room = pt_min(selected, job->room - before);
    if (from)
        pt_keep_values(to, room, from + first * job->size, job->size, words, count);
    else
        pt_keep_places(to, room, first, job->size, words, count);
}

static void compact_on_host(pt_queue *queue, const compaction *job) {
    shared_compaction shared = {job, pt_count_host(job->count), PT_RELAY_START};
    pt_parallel_for(pt_queue_context(queue), pt_divide_up(shared.count, PART), compact_part,
                    &shared);
    uint64_t total = pt_relay_end(&shared.relay);
    if (job->kept.buffer)
        pt_buffer_write(queue, job->kept.buffer, job->kept.offset, &total, sizeof total);
}

static pt_kernel *compact_kernel(pt_queue *queue, const char *name, size_t size) {
    return pt_kernel_get(queue, &pt_program_compact, name, NULL, "-DVALUE=uint%zu_t", 8 * size);
}

static void compact_on_device(pt_queue *queue, const void *user) {
    const compaction *job = user;
    pt_count count = job->count;
    pt_array kept = job->kept;
    pt_grid grid = pt_share_grid(queue, count.most, 32);
    bool has_flags = job->selection.kind == PT_SELECT_FLAGS;
    pt_buffer *packed =
        has_flags ? pt_buffer_new(queue, (count.most / 32 + 1) * sizeof(uint32_t)) : NULL;
    const pt_buffer *words = has_flags ? packed : job->selection.buffer;
    uint64_t words_at = has_flags ? 0 : job->selection.offset / sizeof(uint32_t);
    pt_buffer *totals = pt_buffer_new(queue, grid.groups[0] * sizeof(uint64_t));
    if (has_flags || grid.groups[0] > 1)
        PT_LAUNCH(queue, compact_kernel(queue, "compact_totals", job->size), grid,
                  PT_BUFFER(has_flags ? job->selection.buffer : NULL),
                  PT_VALUE(uint64_t, job->selection.offset), PT_BUFFER(words),
                  PT_VALUE(uint64_t, words_at), PT_COUNT_ARGUMENTS(count), PT_BUFFER(totals));
    PT_LAUNCH(queue, compact_kernel(queue, "compact_shares", job->size), grid,
              PT_ARRAY_ARGUMENTS(job->to), PT_VALUE(uint64_t, job->room),
              PT_ARRAY_ARGUMENTS(job->from), PT_BUFFER(words), PT_VALUE(uint64_t, words_at),
              PT_COUNT_ARGUMENTS(count), PT_BUFFER(totals), PT_BUFFER(kept.buffer),
              PT_VALUE(uint64_t, kept.offset / sizeof(uint64_t)));
    pt_buffer_free(queue, &totals);
    pt_buffer_free(queue, &packed);
}

static bool check_kept(pt_queue *queue, pt_array kept) {
    if (!kept.buffer)
        return true;
    if (kept.type != PT_U64)
        return pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT, "the kept count must be a u64");
    return pt_array_check(queue, "the kept count", kept.buffer, kept.offset, 1, sizeof(uint64_t));
}

static void compact(pt_queue *queue, pt_array to, pt_array from, pt_selection selection,
                    pt_count count, pt_array kept) {
    size_t size = pt_type_size(to.type);
    bool has_flags = selection.kind == PT_SELECT_FLAGS;
    if (!pt_array_check(queue, "the compaction's output", to.buffer, to.offset, 0, size) ||
        !pt_array_check(queue, "the selection", selection.buffer, selection.offset,
                        has_flags ? count.most : pt_divide_up(count.most, 32),
                        has_flags ? 1 : sizeof(uint32_t)) ||
        !pt_count_check(queue, count) || !check_kept(queue, kept))
        return;
    compaction job = {to,    from, selection, size, (pt_buffer_size(to.buffer) - to.offset) / size,
                      count, kept};
    if (pt_queue_device(queue))
        pt_queue_fit_groups(queue, compact_on_device, &job);
    else
        compact_on_host(queue, &job);
}

void pt_compact(pt_queue *queue, pt_array to, pt_array from, pt_selection selection, pt_count count,
                pt_array kept) {
    if (to.type != from.type || (unsigned)from.type >= PT_TYPE_COUNT)
        pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT,
                "a compaction's input and output must have one sample type");
    else if (pt_array_check(queue, "the compaction's input", from.buffer, from.offset, count.most,
                            pt_type_size(from.type)))
        compact(queue, to, from, selection, count, kept);
}

void pt_compact_indices(pt_queue *queue, pt_array to, pt_selection selection, pt_count count,
                        pt_array kept) {
    if (to.type == PT_U64 || (to.type == PT_U32 && count.most <= (uint64_t)UINT32_MAX + 1))
        compact(queue, to, (pt_array){0}, selection, count, kept);
    else
        pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT,
                "indices must be u64, or u32 for up to 2^32 values");
}
