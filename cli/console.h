/* Messages and progress on standard error. All thread-safe. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <pixtally/jobs.h>

typedef enum cli_level {
    CLI_ERROR,  /* always shown */
    CLI_NOTE,   /* not with --quiet */
    CLI_DETAIL, /* only with --verbose */
} cli_level;

/* Call before other threads start. */
void cli_console_show(cli_level most);

/* One line on standard error, after the program's name. Control characters are replaced. */
void cli_say(cli_level level, const char *format, ...) PT_PRINTF(2, 3);

/* Shows a job's reports, and on a terminal a line with its rate and the time left. */
pt_job_observer cli_job_observer(void);

#endif
