/* The harness's command line. */
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"

enum { MAX_CHECKS = 512, SKIPPED = 77 };

static const char usage[] =
    "usage: pixtally-check [OPTION]... [NAME-PREFIX]...\n"
    "       pixtally-check bench --help\n"
    "  --device NAME  cpu (the default), opencl, gpu or an index\n"
    "  --threads N    (3, so that work is split unevenly)\n"
    "  --seed N       (1)\n"
    "  --effort N     times as many random rounds (1)\n"
    "  --jobs N       checks at a time (1)\n"
    "  --small        for a simulator\n"
    "  --exact        whole names, not prefixes\n"
    "  --list         print the names, and whether each is a check or a unit test\n";

typedef struct entry {
    const char *name;
    void (*run)(check *t);
    bool on_devices;
} entry;

static entry entries[MAX_CHECKS];
static size_t entry_count;

static struct {
    const char *device, *threads, *seed, *effort, *jobs;
    bool small, exact, list;
    char **names;
} options = {"cpu", "3", "1", "1", "1", false, false, false, NULL};

void harness_add_check(const char *name, void (*run)(check *t), bool on_devices) {
    if (entry_count == MAX_CHECKS)
        abort();
    entries[entry_count++] = (entry){name, run, on_devices};
}

static bool read_options(char **words) {
    static const char *const keys[] = {"--device", "--threads", "--seed", "--effort", "--jobs"};
    const char **values[] = {&options.device, &options.threads, &options.seed, &options.effort,
                             &options.jobs};
    for (; *words && **words == '-'; words++) {
        size_t key = 0;
        while (key < 5 && strcmp(*words, keys[key]) != 0)
            key++;
        if (key < 5 && words[1])
            *values[key] = *++words;
        else if (strcmp(*words, "--small") == 0)
            options.small = true;
        else if (strcmp(*words, "--exact") == 0)
            options.exact = true;
        else if (strcmp(*words, "--list") == 0)
            options.list = true;
        else
            return false;
    }
    options.names = words;
    return true;
}

static bool is_wanted(const entry *each) {
    if (!each->on_devices && strcmp(options.device, "cpu") != 0)
        return false;
    for (char **name = options.names; *name; name++)
        if (strncmp(each->name, *name, strlen(*name) + options.exact) == 0)
            return true;
    return !*options.names;
}

static int run_one(const entry *each) {
    check t = {.small = options.small, .effort = (unsigned)strtoul(options.effort, NULL, 10)};
    double start = pt_os_seconds();
    check_start(each->name, strtoull(options.seed, NULL, 10));
    check_open(&t, options.device, options.threads);
    each->run(&t);
    check_finish(&t);
    check_clean_up(&t);
    printf("ok   %s on %s, %.1f s\n", each->name, check_device_name(&t), pt_os_seconds() - start);
    check_close(&t);
    return 0;
}

typedef struct tally {
    unsigned running, passed, failed, skipped;
    pid_t children[MAX_CHECKS];
} tally;

static void collect(tally *counts) {
    int status;
    pid_t child = wait(&status);
    counts->running--;
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
        counts->passed++;
    else if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
        counts->skipped++;
    else
        counts->failed++;
    for (size_t i = 0; i < entry_count && WIFSIGNALED(status); i++)
        if (counts->children[i] == child)
            printf("FAIL %s: signal %d\n", entries[i].name, WTERMSIG(status));
}

/* Each in its own process, so that one failure does not hide the rest. This one never opens OpenCL.
 */
static int run_all(void) {
    tally counts = {0};
    for (size_t i = 0; i < entry_count; i++) {
        if (!is_wanted(&entries[i]))
            continue;
        fflush(stdout);
        counts.children[i] = fork();
        if (counts.children[i] == 0)
            exit(run_one(&entries[i]));
        if (counts.children[i] < 0)
            return 2;
        if (++counts.running >= strtoul(options.jobs, NULL, 10))
            collect(&counts);
    }
    while (counts.running)
        collect(&counts);
    printf("%u passed, %u failed, %u skipped\n", counts.passed, counts.failed, counts.skipped);
    return counts.failed || !(counts.passed + counts.skipped);
}

int main(int count, char **words) {
    if (count > 1 && strcmp(words[1], "bench") == 0)
        return bench_main(count - 1, words + 1);
    if (!read_options(words + 1)) {
        fputs(usage, stderr);
        return 2;
    }
    size_t wanted = 0, last = 0;
    for (size_t i = 0; i < entry_count; i++) {
        if (!is_wanted(&entries[i]))
            continue;
        wanted++;
        last = i;
        if (options.list)
            printf("%s %s\n", entries[i].name, entries[i].on_devices ? "check" : "unit");
    }
    if (options.list)
        return 0;
    return wanted == 1 ? run_one(&entries[last]) : run_all();
}
