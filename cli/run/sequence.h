/* Some input files as one sequence of frames, and the image files that the frames go to. However
 * many there are, only a few are open at a time. */
#ifndef CLI_RUN_SEQUENCE_H
#define CLI_RUN_SEQUENCE_H

#include "run/work.h"

typedef struct cli_sequence cli_sequence;

/* Of `count` inputs from `first` on; none for a chain that generates. */
cli_sequence *cli_sequence_open(const cli_work *work, size_t first, size_t count, pt_error **error);

/* Discards what was not committed. */
void cli_sequence_close(cli_sequence *sequence);

/* For pt_run; either may be NULL. */
const pt_input *cli_sequence_input(cli_sequence *sequence);
const pt_output *cli_sequence_output(cli_sequence *sequence);

/* After the run has succeeded. */
bool cli_sequence_commit(cli_sequence *sequence, pt_error **error);

/* The file and page of a frame, or of PT_ALL_FRAMES. */
cli_origin cli_sequence_origin(const cli_sequence *sequence, uint64_t frame);

/* The file that was opened last, or NULL. */
const char *cli_sequence_latest(const cli_sequence *sequence);

#endif
