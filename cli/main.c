#include <fcntl.h>
#include <malloc.h>
#include <pixtally/files.h>
#include <stdio.h>
#include <unistd.h>

#include "base/sizes.h"
#include "command.h"
#include "console.h"
#include "help/help.h"
#include "signals.h"

/* A leak checker needs the context freed; anyone else would only wait for the driver to close. */
#if defined(__SANITIZE_ADDRESS__)
#define TIDY_EXIT true
#else
#define TIDY_EXIT false
#endif

/* Otherwise an output file could get a closed stream's number, and messages would land in it. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

/* Each file of a batch would otherwise return its buffers to the system, and fault them in anew. */
static void keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 2 * PT_MIB);
    mallopt(M_TRIM_THRESHOLD, 12 * PT_MIB);
}

/* GLib aborts when one of its own small allocations fails. */
static void end_without_memory(const char *domain, GLogLevelFlags level, const char *message,
                               void *user) {
    (void)domain, (void)level, (void)user;
    pt_files_abandon();
    fputs("pixtally: out of memory or another resource: ", stderr);
    fputs(message, stderr);
    fputs("\n", stderr);
    _exit(CLI_FAILED);
}

static void show_log(void *user, pt_log_level level, const char *message) {
    (void)user;
    if (level == PT_LOG_WARNING)
        cli_say(CLI_NOTE, "warning: %s", message);
    else
        cli_say(CLI_DETAIL, "%s", message);
}

static bool open_context(cli_call *call, pt_error **error) {
    static const char *const keys[] = {"device", "threads", "memory", "limit-pixels"};
    call->context = pt_context_new(error);
    if (!call->context)
        return false;
    pt_context_set_log(call->context, show_log, NULL);
    for (size_t i = 0; i < PT_COUNT(keys); i++) {
        const char *value = cli_value(call, keys[i]);
        if (value && !pt_context_set(call->context, keys[i], value, error))
            return false;
    }
    return true;
}

static int dispatch(cli_call *call, pt_error **error) {
    if (cli_flag(call, "version") || cli_flag(call, "help")) {
        g_autoptr(GString) text = g_string_new(NULL);
        if (cli_flag(call, "help"))
            cli_help(text, call->about);
        else
            g_string_printf(text, "pixtally %s\n", pt_version());
        return cli_print(text, error);
    }
    if (!call->about) {
        g_autoptr(GString) text = g_string_new(NULL);
        cli_help(text, NULL);
        fputs(text->str, stderr);
        return CLI_FAILED;
    }
    if (!open_context(call, error))
        return CLI_FAILED;
    if (!call->chain)
        return cli_command_of(call->about)->run(call, error);
    pt_job_observer observer = cli_job_observer();
    return pt_run_job(call->context, call->chain, cli_strings(call->operands),
                      cli_strings(call->for_library), &observer, error)
               ? CLI_DONE
               : CLI_FAILED;
}

int main(int argc, char **argv) {
    occupy_closed_streams();
    cli_handle_signals();
    keep_freed_memory();
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      end_without_memory, NULL);
    pt_messages_use_flags();

    cli_call call;
    pt_error *error = NULL;
    bool parsed = cli_call_parse(&call, (const char *const *)argv + (argc > 0), &error);
    if (cli_flag(&call, "verbose") || cli_flag(&call, "quiet"))
        cli_console_show(cli_flag(&call, "verbose") ? CLI_DETAIL : CLI_ERROR);
    for (size_t i = 0; pt_plugin_problem(i); i++)
        cli_say(CLI_NOTE, "warning: %s", pt_plugin_problem(i));

    int status = parsed ? dispatch(&call, &error) : CLI_FAILED;
    cli_stop_heeding_signals();
    if (fflush(stdout) != 0 || ferror(stdout))
        pt_fail(&error, PT_ERROR_IO, "cannot write to standard output");
    if (error) {
        cli_say(CLI_ERROR, "%s", pt_error_message(error));
        status = CLI_FAILED;
    }
    if (!TIDY_EXIT)
        _exit(status);
    pt_error_free(&error);
    cli_call_free(&call);
    pt_context_free(&call.context);
    return status;
}
