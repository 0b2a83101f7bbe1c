/* Results on standard output; messages and progress on standard error. All thread-safe. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <pixtally/error.h>

typedef enum cli_level {
    CLI_ERROR,  /* always shown */
    CLI_NOTE,   /* not with --quiet */
    CLI_DETAIL, /* only with --verbose */
} cli_level;

/* Call before other threads start. */
void cli_console_show(cli_level most);
bool cli_console_shows(cli_level level);

/* One line on standard error, after the program's name. Control characters are replaced. */
void cli_say(cli_level level, const char *format, ...) PT_PRINTF(2, 3);

/* Writes a whole result. A `path` of "-" or NULL is standard output; a file is replaced at once. */
bool cli_write(const char *path, const void *data, size_t bytes, pt_error **error);

/* A line with rate and time left, on a terminal only. `done` counts files, and may be fractional.
 */
void cli_progress_begin(size_t files);
void cli_progress(double done);
void cli_progress_skip(void); /* one of the files took no work, so it does not count in the rate */
void cli_progress_end(void);

#endif
