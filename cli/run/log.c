#include "run/log.h"

#include <errno.h>
#include <string.h>

#include "escape.h"
#include "places.h"

FILE *cli_log_open(const char *path, pt_error **error) {
    if (!cli_make_parents(path, error))
        return NULL;
    FILE *log = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!log)
        pt_fail(error, PT_ERROR_IO, "%s: cannot create the log: %s", path, g_strerror(errno));
    return log;
}

void cli_log_write(FILE *log, const cli_log_entry *entry) {
    g_autoptr(GString) line = g_string_new(NULL);
    cli_append_json(g_string_append(line, "{\"file\": "), entry->file);
    cli_append_json(g_string_append(line, ", \"output\": "), entry->output);
    cli_append_json(g_string_append(line, ", \"status\": "), entry->status);
    g_string_append_printf(line, ", \"seconds\": %.6f", entry->seconds);
    if (entry->error)
        cli_append_json(g_string_append(line, ", \"error\": "), entry->error);
    for (size_t i = 0; i < entry->notes->len; i++)
        cli_append_json(g_string_append(line, i ? ", " : ", \"notes\": ["), entry->notes->pdata[i]);
    g_string_append(line, entry->notes->len ? "]}\n" : "}\n");
    fputs(line->str, log);
    fflush(log);
}

bool cli_log_close(FILE *log, const char *path, pt_error **error) {
    bool whole = !ferror(log);
    whole &= log == stdout || fclose(log) == 0;
    return whole ||
           pt_fail(error, PT_ERROR_IO, "%s: cannot write the log; is the disk full?", path);
}
