/* A trained cascade's C back end. Each thread takes a tile through the stages, and after each keeps
 * a list of the cells that still have an undecided pixel. */
#ifndef PT_CASCADE_TRAINED_CPU_H
#define PT_CASCADE_TRAINED_CPU_H

#include <pixtally/queue.h>

#include "cascade/trained/fit.h"

typedef struct trained_cpu trained_cpu;

/* With `direct`, every tree runs on every pixel. NULL if the queue has failed. */
trained_cpu *trained_cpu_new(pt_queue *queue, const trained_fit *fit, double sensitivity,
                             bool direct);
void trained_cpu_apply(trained_cpu *cpu, const pt_band *input, const pt_band *mask);
void trained_cpu_tally(const trained_cpu *cpu, trained_tally *tally);
void trained_cpu_free(trained_cpu *cpu);

#endif
