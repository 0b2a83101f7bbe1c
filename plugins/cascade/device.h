/* The cascade on an OpenCL device, by each of the strategies. */
#ifndef PT_CASCADE_DEVICE_H
#define PT_CASCADE_DEVICE_H

#include <pixtally/kernel.h>

#include "cascade/program.h"

/* In the order of the parameter's choices. */
typedef enum cascade_strategy {
    CASCADE_AUTO,
    CASCADE_DIRECT,
    CASCADE_HOST,
    CASCADE_RESIDENT,
    CASCADE_HYBRID,
    CASCADE_NESTED,
    CASCADE_TILED,
} cascade_strategy;

typedef struct cascade_device {
    pt_queue *queue;
    const cascade_fit *fit;
    cascade_strategy strategy; /* never auto */
    cascade_slice slice;
    uint32_t slice_rows; /* at most */
    uint32_t tile_rows;
    cascade_program *program;
    pt_buffer *program_buffer;
    pt_buffer *tally;     /* a uint64_t for each stage that is counted */
    uint64_t *host_tally; /* for each stage: what `hybrid` counted on the CPU */
} cascade_device;

/* `device` starts zeroed, and is closed even if this fails the queue. */
void cascade_device_open(cascade_device *device, pt_queue *queue, const cascade_fit *fit,
                         cascade_strategy strategy, bool count_all);
void cascade_device_apply(cascade_device *device, const pt_band *input, const pt_band *mask);

/* Sets the last stage's survivors, or all if it counts them all. */
void cascade_device_tally(const cascade_device *device, uint64_t *survivors);
void cascade_device_close(cascade_device *device);

/* The rest is for the strategies. */

pt_kernel *cascade_kernel(const cascade_device *device, const pt_program *program, const char *name,
                          const char *options);

/* Work-groups that stride through up to `count` items. */
pt_grid cascade_list_grid(const cascade_device *device, uint64_t count);

size_t cascade_tally_bytes(const cascade_device *device, size_t counter_bytes);

/* What kernels declare as CASCADE_PARAMETERS. */
#define CASCADE_ARGUMENTS(device, mask)                                                            \
    PT_STRUCT(&(device)->slice), PT_BUFFER((device)->program_buffer), PT_BUFFER((device)->tally),  \
        PT_LOCAL(cascade_tally_bytes(device, sizeof(uint32_t))), PT_BAND(mask)

/* Runs `direct`, or a strategy that lists the survivors of the whole slice. */
void cascade_run_rounds(const cascade_device *device, const pt_band *input, const pt_buffer *planes,
                        const pt_band *mask);

/* Takes `count` listed pixels through the stages from `stage` on, on the CPU. */
void cascade_finish_on_cpu(const cascade_device *device, const pt_buffer *planes,
                           const pt_buffer *list, uint64_t count, uint32_t stage,
                           const pt_band *mask);

#endif
