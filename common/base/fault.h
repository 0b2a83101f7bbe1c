/* Failures on request, so that tests can reach the paths that handle them.
 *
 * PIXTALLY_FAULT=KIND:N fails the Nth event of that kind, and KIND:N+ all from the Nth on. */
#ifndef PT_BASE_FAULT_H
#define PT_BASE_FAULT_H

#include <stdbool.h>

typedef enum pt_fault {
    PT_FAULT_ALLOC,  /* "alloc": host memory */
    PT_FAULT_BUFFER, /* "buffer": device memory */
    PT_FAULT_BUILD,  /* "build" */
    PT_FAULT_LAUNCH, /* "launch" */
} pt_fault;

/* Counts one event, and says whether it must fail. Thread-safe. */
bool pt_fault_strikes(pt_fault kind);

#endif
