#include "signals.h"

#include <pixtally/files.h>

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/sizes.h"

enum { WORKING, SIGNALLED, OVER };
static atomic_int state;

static void abandon_and_end(int number) {
    int before = WORKING;
    if (!atomic_compare_exchange_strong(&state, &before, SIGNALLED) && before == OVER)
        return;
    pt_files_abandon();
    raise(number);
}

void cli_handle_signals(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    struct sigaction action = {.sa_handler = abandon_and_end,
                               .sa_flags = SA_RESETHAND | SA_RESTART},
                     before;
    for (size_t i = 0; i < PT_COUNT(endings); i++)
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    /* The write then fails, and is reported like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void cli_stop_heeding_signals(void) {
    int before = WORKING;
    atomic_compare_exchange_strong(&state, &before, OVER);
    while (state == SIGNALLED)
        pause();
}
