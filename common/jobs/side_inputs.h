/* The files behind filters' parameters, such as masks: one for all inputs, or one for each. */
#ifndef PT_JOBS_SIDE_INPUTS_H
#define PT_JOBS_SIDE_INPUTS_H

#include "jobs/job.h"
#include "jobs/sequence.h"

/* Fills in the job's `sides`, without opening them. */
bool pt_side_inputs_list(pt_job *job, pt_error **error);

/* Opens the images that all inputs share, and gives them to the job's chain. */
bool pt_side_inputs_attach(pt_job *job, pt_error **error);

/* The file that goes with an input; its extension may differ. The caller frees it with g_free. */
char *pt_side_input_path(const pt_side_input *side, const pt_named_input *input, pt_error **error);

/* The side inputs of one task. Starts zeroed. */
typedef struct pt_pairing {
    pt_chain *chain; /* the job's with them attached; NULL if that serves as it is */
    GPtrArray *images;
} pt_pairing;

/* For the job's inputs from `first` on, which `sequence` holds. Clear `pairing` whatever the
 * result. */
bool pt_pairing_open(pt_pairing *pairing, const pt_job *job, size_t first, size_t count,
                     const pt_sequence *sequence, pt_error **error);
void pt_pairing_clear(pt_pairing *pairing);

#endif
