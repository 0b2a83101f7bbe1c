/* The cascade's C back end: each thread lays out the planes of a tile, and sieves them. */
#ifndef PT_CASCADE_CPU_H
#define PT_CASCADE_CPU_H

#include <pixtally/queue.h>

#include "cascade/program.h"
#include "cascade/sieve.h"

typedef struct cascade_cpu {
    pt_context *context;
    const cascade_fit *fit;
    size_t columns, rows; /* of a tile */
    size_t left, pitch, plane_step;
    unsigned workers; /* as many threads as the memory budget has tiles for */
    cascade_program *program;
    cascade_sieve *sieves;
} cascade_cpu;

/* `cpu` starts zeroed, and is closed even if this fails the queue. */
void cascade_cpu_open(cascade_cpu *cpu, pt_queue *queue, const cascade_fit *fit, bool compacts);
void cascade_cpu_apply(const cascade_cpu *cpu, const pt_band *input, const pt_band *mask);
void cascade_cpu_tally(const cascade_cpu *cpu, uint64_t *survivors);
void cascade_cpu_close(cascade_cpu *cpu);

#endif
