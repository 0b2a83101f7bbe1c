#include "run/batch.h"

#include <pixtally/host.h>
#include <stdatomic.h>

#include "base/os.h"
#include "base/sizes.h"
#include "console.h"
#include "run/job.h"
#include "run/log.h"

/* Bands shrink as more files are under way, but each also has its codecs' buffers. */
#define BUDGET_PER_JOB (16 * PT_MIB)

typedef struct batch {
    const cli_work *work;
    size_t jobs, inputs_per_job;
    bool resumes;
    FILE *log;
    atomic_size_t next, ended, skipped, failed;
} batch;

static bool is_done(const cli_work *work, size_t first, size_t count) {
    size_t files = 0;
    for (size_t t = 0; t < work->targets.count; t++) {
        const cli_target *target = &work->targets.list[t];
        size_t paths = target->kind == CLI_TO_FILE ? 1 : count;
        for (size_t i = 0; !target->implied && i < paths; i++, files++)
            if (!cli_target_exists(target, count ? cli_input_at(&work->inputs, first + i) : NULL))
                return false;
    }
    return files;
}

static void log_job(const batch *self, size_t first, cli_log_entry *entry) {
    const cli_work *work = self->work;
    const cli_target *target = work->targets.list;
    for (size_t i = first; i < first + self->inputs_per_job; i++) {
        const cli_input *input = cli_input_at(&work->inputs, i);
        g_autofree char *output = work->targets.count ? cli_target_path(target, input) : NULL;
        entry->file = input->path;
        entry->output = output;
        cli_log_write(self->log, entry);
    }
}

static void run_job(batch *self, size_t index) {
    size_t count = self->inputs_per_job, first = index * count;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    cli_log_entry entry = {.status = "ok", .notes = notes};
    pt_error *error = NULL;
    double start = pt_os_seconds();
    if (self->resumes && is_done(self->work, first, count)) {
        entry.status = "skipped";
        self->skipped++;
        cli_progress_skip();
    } else if (!cli_run_job(self->work, first, count, notes, &error)) {
        entry.status = "failed";
        entry.error = pt_error_message(error);
        self->failed++;
        cli_say(CLI_ERROR, "%s", entry.error);
    }
    entry.seconds = pt_os_seconds() - start;
    if (self->log)
        log_job(self, first, &entry);
    pt_error_free(&error);
    cli_progress((double)++self->ended);
}

/* When a lane runs out of jobs, its thread helps with the loops inside the others. */
static void run_lane(void *user, size_t lane, unsigned worker) {
    (void)lane;
    (void)worker;
    batch *self = user;
    for (size_t index; (index = self->next++) < self->jobs;)
        run_job(self, index);
}

static void run_jobs(batch *self) {
    pt_context *context = self->work->call->context;
    size_t lanes = pt_clamp(pt_context_memory(context) / BUDGET_PER_JOB, 1,
                            pt_min(pt_context_threads(context), self->jobs));
    cli_progress_begin(self->jobs);
    pt_parallel_for(context, lanes, run_lane, self);
    cli_progress_end();
}

/* Without one good input, an old table stays as it is. */
static bool write_shared_tables(const batch *self, pt_error **error) {
    const cli_work *work = self->work;
    if (self->jobs && self->failed + self->skipped == self->jobs)
        return true;
    for (size_t i = 0; i < work->targets.count; i++)
        if (work->tables[i] &&
            !cli_target_write_table(&work->targets.list[i], work->call, work->tables[i], NULL,
                                    work->inputs.several, error))
            return false;
    return true;
}

static void summarize(const batch *self, double seconds) {
    size_t failed = self->failed, skipped = self->skipped, folders = self->work->inputs.unreadable;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%zu of %zu files done in %.2f s", self->jobs - failed - skipped,
                    self->jobs, seconds);
    if (skipped)
        g_string_append_printf(line, ", %zu skipped", skipped);
    if (failed)
        g_string_append_printf(line, ", %zu failed", failed);
    if (folders)
        g_string_append_printf(line, ", %zu folder%s not read", folders, folders > 1 ? "s" : "");
    cli_say(failed || folders ? CLI_ERROR : CLI_DETAIL, "%s", line->str);
}

bool cli_run_batch(const cli_work *work, pt_error **error) {
    size_t inputs = work->inputs.list->len;
    const char *log = cli_value(work->call, "log");
    batch self = {
        .work = work,
        .jobs = work->together ? 1 : inputs,
        .inputs_per_job = work->together ? inputs : 1,
        .resumes = cli_flag(work->call, "skip-existing"),
        .log = log ? cli_log_open(log, error) : NULL,
    };
    if (log && !self.log)
        return false;
    double start = pt_os_seconds();
    run_jobs(&self);
    bool written = write_shared_tables(&self, error);
    written &= !self.log || cli_log_close(self.log, log, error);
    if (work->inputs.several && !work->together)
        summarize(&self, pt_os_seconds() - start);
    return written && !self.failed && !work->inputs.unreadable;
}
