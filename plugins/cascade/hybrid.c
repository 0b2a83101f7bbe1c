/* The late stages on the CPU. The device gathers the samples that the survivors still need, in runs
 * with one plane for each distinct tap, so the CPU sees them as neighbours. */
#include "cascade/device.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "cascade/sieve.h"
#include "primitives/compact/lanes.h"

#include <stdlib.h>

extern const pt_program pt_program_cascade;

/* In samples: what one thread takes at a time, and what comes back at a time. */
#define RUN_SAMPLES 65536
#define BATCH_SAMPLES (4 * PT_MIB)

typedef struct late_stages {
    uint32_t stage;
    cascade_program *program;
    int32_t *offsets; /* distinct, in the device's planes */
    size_t distinct;
    size_t run, batch; /* in survivors */
    cascade_sieve *sieves;
    uint32_t *samples;
    uint8_t *verdicts;
    size_t count; /* in this batch */
} late_stages;

static int lowest_first(const void *left, const void *right) {
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

static void point_taps_at_runs(late_stages *late) {
    cascade_tap *taps = (cascade_tap *)cascade_taps(late->program);
    size_t first = cascade_stages(late->program)[late->stage].first;
    size_t count = late->program->tap_count - first;
    for (size_t i = 0; i < count; i++)
        late->offsets[i] = taps[first + i].offset;
    qsort(late->offsets, count, sizeof *late->offsets, lowest_first);
    late->distinct = 1;
    for (size_t i = 1; i < count; i++)
        if (late->offsets[i] != late->offsets[late->distinct - 1])
            late->offsets[late->distinct++] = late->offsets[i];
    late->run = pt_round_up(pt_divide_up(RUN_SAMPLES, late->distinct), CASCADE_BLOCK);
    for (cascade_tap *tap = taps + first; tap < taps + first + count; tap++) {
        const int32_t *found = bsearch(&tap->offset, late->offsets, late->distinct,
                                       sizeof *late->offsets, lowest_first);
        tap->offset = (int32_t)((size_t)(found - late->offsets) * late->run);
    }
}

static bool set_up(late_stages *late, const cascade_device *device, uint64_t count) {
    pt_error **error = pt_queue_error(device->queue);
    size_t bytes = cascade_program_bytes(device->program);
    late->program = pt_alloc(bytes, 1, error);
    late->offsets = pt_alloc(device->program->tap_count, sizeof *late->offsets, error);
    if (!late->program || !late->offsets)
        return false;
    memcpy(late->program, device->program, bytes);
    point_taps_at_runs(late);
    late->batch = pt_round_up(pt_clamp(BATCH_SAMPLES / late->distinct, 1, count), late->run);
    cascade_sieve like = {.program = late->program,
                          .float_samples = device->fit->format.type == PT_F32,
                          .compacts = true};
    late->sieves = cascade_sieves_new(like, pt_context_threads(pt_queue_context(device->queue)),
                                      late->run, 0, error);
    late->samples = pt_alloc(late->batch * late->distinct, sizeof *late->samples, error);
    late->verdicts = pt_alloc(late->batch, 1, error);
    return late->sieves && late->samples && late->verdicts;
}

static void sieve_run(void *user, size_t index, unsigned worker) {
    const late_stages *late = user;
    const cascade_sieve *sieve = &late->sieves[worker];
    size_t first = index * late->run, count = pt_min(late->run, late->count - first);
    cascade_sieve_enter(sieve, 0, count, late->run);
    cascade_sieve_run(sieve, late->samples + first * late->distinct, late->run, late->stage);
    pt_unpack_flags(late->verdicts + first, sieve->words, count);
}

static void run_batches(late_stages *late, const cascade_device *device, const pt_buffer *planes,
                        const pt_buffer *list, uint64_t count, const pt_band *mask) {
    pt_queue *queue = device->queue;
    pt_context *context = pt_queue_context(queue);
    pt_buffer *offsets = pt_buffer_from(queue, late->offsets, late->distinct * sizeof(int32_t));
    pt_buffer *samples = pt_buffer_new(queue, late->batch * late->distinct * sizeof(uint32_t));
    pt_buffer *verdicts = pt_buffer_new(queue, count);
    for (uint64_t first = 0; first < count; first += late->batch) {
        late->count = pt_min(late->batch, count - first);
        size_t whole = pt_round_up(late->count, late->run);
        PT_LAUNCH(queue, cascade_kernel(device, &pt_program_cascade, "cascade_gather", ""),
                  cascade_list_grid(device, whole), PT_STRUCT(&device->slice), PT_BUFFER(planes),
                  PT_BUFFER(list), PT_VALUE(uint32_t, first), PT_VALUE(uint32_t, late->count),
                  PT_BUFFER(offsets), PT_VALUE(uint32_t, late->distinct),
                  PT_VALUE(uint32_t, late->run), PT_BUFFER(samples));
        if (!pt_buffer_read(queue, samples, 0, late->samples,
                            whole * late->distinct * sizeof(uint32_t)))
            break;
        pt_parallel_for(context, whole / late->run, sieve_run, late);
        pt_buffer_write(queue, verdicts, first, late->verdicts, late->count);
    }
    PT_LAUNCH(queue, cascade_kernel(device, &pt_program_cascade, "cascade_mark", ""),
              cascade_list_grid(device, count), PT_STRUCT(&device->slice), PT_BUFFER(list),
              PT_VALUE(uint32_t, count), PT_BUFFER(verdicts), PT_BAND(mask));
    cascade_sieves_tally(late->sieves, pt_context_threads(context), device->host_tally);
    pt_buffer_free(queue, &verdicts);
    pt_buffer_free(queue, &samples);
    pt_buffer_free(queue, &offsets);
}

void cascade_finish_on_cpu(const cascade_device *device, const pt_buffer *planes,
                           const pt_buffer *list, uint64_t count, uint32_t stage,
                           const pt_band *mask) {
    late_stages late = {.stage = stage};
    if (set_up(&late, device, count))
        run_batches(&late, device, planes, list, count, mask);
    pt_free(late.verdicts);
    pt_free(late.samples);
    pt_free(late.sieves);
    pt_free(late.offsets);
    pt_free(late.program);
}
