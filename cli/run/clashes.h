/* The check, before any work, that no file would be written twice or lost. */
#ifndef CLI_RUN_CLASHES_H
#define CLI_RUN_CLASHES_H

#include "run/targets.h"

/* An image may replace its own input, and `in_place` says whether one does. With --skip-existing, a
 * file in a folder that is another input's output is an earlier run's result, and is taken off
 * `inputs`. */
bool cli_refuse_clashes(const cli_call *call, const cli_targets *targets, cli_inputs *inputs,
                        bool *in_place, pt_error **error);

#endif
