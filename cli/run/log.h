/* The file of --log: a line of JSON for each input, written as it ends so that a kill loses none.
 */
#ifndef CLI_RUN_LOG_H
#define CLI_RUN_LOG_H

#include <glib.h>
#include <pixtally/error.h>
#include <stdio.h>

typedef struct cli_log_entry {
    const char *file;
    const char *output; /* or NULL */
    const char *status;
    const char *error; /* or NULL */
    const GPtrArray *notes;
    double seconds;
} cli_log_entry;

FILE *cli_log_open(const char *path, pt_error **error);

/* Thread-safe. A failure shows on closing. */
void cli_log_write(FILE *log, const cli_log_entry *entry);

bool cli_log_close(FILE *log, const char *path, pt_error **error);

#endif
