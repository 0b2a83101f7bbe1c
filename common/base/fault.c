#include "base/fault.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

static int chosen = -1;
static unsigned long first;
static bool lasting;
static atomic_ulong events;

static void read_request(void) {
    static const char *const prefixes[] = {"alloc:", "buffer:", "build:", "launch:"};
    const char *request = getenv("PIXTALLY_FAULT");
    for (size_t kind = 0; request && kind < PT_COUNT(prefixes); kind++) {
        size_t length = strlen(prefixes[kind]);
        if (strncmp(request, prefixes[kind], length) != 0)
            continue;
        char *end;
        first = strtoul(request + length, &end, 10);
        lasting = *end == '+';
        chosen = (int)kind;
    }
}

bool pt_fault_strikes(pt_fault kind) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_request);
    if (chosen != (int)kind)
        return false;
    unsigned long event = ++events;
    return lasting ? event >= first : event == first;
}
