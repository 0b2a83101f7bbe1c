/* A call that names filters: everything that can be checked before the work, and then the work. */
#ifndef CLI_RUN_CHAIN_H
#define CLI_RUN_CHAIN_H

#include "arguments.h"

/* False without an error if the causes have been reported already. */
bool cli_run_chain(const cli_call *call, pt_error **error);

#endif
