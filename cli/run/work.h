/* What all runs of one call share. Constant while they are under way, but for the tables. */
#ifndef CLI_RUN_WORK_H
#define CLI_RUN_WORK_H

#include "run/targets.h"

typedef struct cli_work {
    const cli_call *call;
    cli_inputs inputs;
    cli_targets targets;
    const cli_target *image; /* NULL if none is written */
    cli_table **tables;      /* for each target: its rows, if all inputs share it */
    bool upright;            /* orientation tags are applied, whatever the output can hold */
    bool generates;          /* the inputs are not images */
    bool folds;              /* one result comes of all inputs */
    bool together;           /* all inputs go into one run */
} cli_work;

#endif
