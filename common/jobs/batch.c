/* Running a job's tasks side by side, and accounting for them. */
#include <stdatomic.h>
#include <sys/resource.h>

#include "base/os.h"
#include "base/sizes.h"
#include "base/value.h"
#include "jobs/journal.h"
#include "jobs/log.h"
#include "jobs/targets.h"
#include "jobs/task.h"

/* Bands shrink as more files are under way, but each also has its codecs' buffers. */
#define BUDGET_PER_TASK (16 * PT_MIB)
/* The input, the output with its folder, and spill files; and what the process needs besides. */
enum { DESCRIPTORS_PER_TASK = 6, DESCRIPTORS_KEPT = 16 };

typedef struct batch {
    pt_job *job;
    size_t tasks, inputs_per_task;
    bool is_single; /* its one task is all that the job could have had */
    bool skips;
    FILE *log;
    pt_error *failure; /* of a single task */
    atomic_size_t next, skipped, failed, with_rows;
} batch;

/* A table of all inputs is written last, and may lack the rows of a file that failed. So it shows
 * that nothing is left to do only if it is the single task's. */
static bool proves_done(const batch *self, const pt_target *target) {
    return !target->implied &&
           (target->pattern.kind != PT_ONE_FILE || !target->table || self->is_single);
}

static bool outputs_exist(const batch *self, const pt_task_order *order) {
    const pt_job *job = self->job;
    size_t files = 0;
    if (job->image && job->image->pattern.has_page) /* only the run tells how many there are */
        return false;
    for (size_t t = 0; t < job->targets->len; t++) {
        const pt_target *target = pt_job_target(job, t);
        size_t paths = target->pattern.kind == PT_ONE_FILE ? 1 : order->count;
        for (size_t i = 0; proves_done(self, target) && i < paths; i++, files++)
            if (!pt_target_exists(job, target,
                                  order->count ? pt_inputs_at(&job->inputs, order->first + i)
                                               : NULL))
                return false;
    }
    return files;
}

static bool rows_are_wanted(const batch *self) {
    for (size_t t = 0; t < self->job->targets->len; t++)
        if (!proves_done(self, pt_job_target(self->job, t)))
            return true;
    return false;
}

/* An earlier try may even have begun to remove the originals that it kept. */
static bool was_finished_earlier(const pt_job *job, const pt_task_order *order) {
    bool has_originals = job->together;
    for (size_t i = order->first; i < order->first + order->count; i++) {
        if (!pt_journal_has_replaced(job, pt_inputs_at(&job->inputs, i)))
            return false;
        g_autofree char *original = pt_journal_original(job, pt_inputs_at(&job->inputs, i));
        has_originals = has_originals && g_file_test(original, G_FILE_TEST_EXISTS);
    }
    return order->count && !has_originals;
}

static bool do_what_is_left(batch *self, pt_task_order *order, bool *skipped, pt_error **error) {
    pt_job *job = self->job;
    bool replaced = was_finished_earlier(job, order);
    *skipped = replaced || (self->skips && outputs_exist(self, order));
    if (replaced ? job->together : *skipped && !rows_are_wanted(self))
        return true;
    order->rows_only = *skipped;
    if (replaced ? !pt_journal_restore_rows(job, order->first, error)
                 : !pt_job_run_task(job, order, error))
        return false;
    self->with_rows++;
    return true;
}

static void log_task(const batch *self, const pt_task_order *order, pt_log_entry *entry) {
    const pt_job *job = self->job;
    for (size_t i = order->first; i < order->first + order->count; i++) {
        const pt_named_input *input = pt_inputs_at(&job->inputs, i);
        g_autofree char *output = job->targets->len && !input->is_foreign
                                      ? pt_target_path(job, pt_job_target(job, 0), input)
                                      : NULL;
        entry->file = input->path;
        entry->output = output;
        pt_log_write(self->log, entry);
    }
}

static void run_task(batch *self, size_t index) {
    pt_reporter *reporter = &self->job->reporter;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    pt_task_order order = {index * self->inputs_per_task, self->inputs_per_task, false, notes};
    pt_error *error = NULL;
    double start = pt_os_seconds();
    bool skipped, done = do_what_is_left(self, &order, &skipped, &error);
    self->skipped += done && skipped;
    self->failed += !done;
    if (self->log)
        log_task(self, &order,
                 &(pt_log_entry){.status = !done     ? "failed"
                                           : skipped ? "skipped"
                                                     : "ok",
                                 .error = done ? NULL : pt_error_message(error),
                                 .notes = notes,
                                 .seconds = pt_os_seconds() - start});
    if (self->is_single)
        pt_error_move(&self->failure, &error);
    else if (!done && !reporter->cancelled)
        pt_report(reporter, PT_REPORT_FAILURE, "%s", pt_error_message(error));
    pt_error_free(&error);
    pt_progress_file_ended(reporter, skipped && !order.rows_only);
}

/* When a lane runs out of tasks, its thread helps with the loops inside the others. */
static void run_lane(void *user, size_t lane, unsigned worker) {
    (void)lane, (void)worker;
    batch *self = user;
    for (size_t index; !self->job->reporter.cancelled && (index = self->next++) < self->tasks;)
        run_task(self, index);
}

static size_t count_lanes(const batch *self) {
    const pt_job *job = self->job;
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t descriptors = limit.rlim_cur - pt_min(limit.rlim_cur, DESCRIPTORS_KEPT);
    uint64_t affordable =
        pt_min(pt_context_memory(job->context) / BUDGET_PER_TASK,
               descriptors / (DESCRIPTORS_PER_TASK + job->sides->len + job->targets->len));
    return pt_clamp(affordable, 1, pt_min(pt_context_threads(job->context), self->tasks));
}

/* Without one good input, an old table stays as it is. */
static bool write_shared_tables(const batch *self, pt_error **error) {
    const pt_job *job = self->job;
    for (size_t i = 0; (self->with_rows || !self->tasks) && i < job->targets->len; i++) {
        const pt_target *target = pt_job_target(job, i);
        if (target->rows && !pt_target_write_table(job, target, target->rows, NULL, error))
            return false;
    }
    return true;
}

bool pt_job_run_tasks(pt_job *job, pt_error **error) {
    const pt_inputs *inputs = &job->inputs;
    const char *log = pt_setting(job->settings, "log");
    batch self = {
        .job = job,
        .tasks = job->together ? 1 : inputs->list->len,
        .inputs_per_task = job->together ? inputs->list->len : 1,
        .is_single = job->together || !inputs->several,
        .skips = pt_setting_flag(job->settings, "skip-existing"),
    };
    self.log = log ? pt_log_open(log, self.skips || pt_journal_resumes(job), error) : NULL;
    if (log && !self.log)
        return false;
    double start = pt_os_seconds();
    pt_progress_begin(&job->reporter, self.tasks);
    size_t lanes = count_lanes(&self);
    if (lanes == 1)
        run_lane(&self, 0, 0);
    else
        pt_parallel_for(job->context, lanes, run_lane, &self);
    bool done = pt_error_move(error, &self.failure) &&
                (!job->reporter.cancelled || pt_fail(error, PT_ERROR_CANCELLED, "cancelled")) &&
                write_shared_tables(&self, error);
    done &= !self.log || pt_log_close(self.log, log, error);
    return done && (!inputs->several ||
                    pt_inputs_summarize(inputs, self.failed, self.skipped * self.inputs_per_task,
                                        pt_os_seconds() - start, error));
}
