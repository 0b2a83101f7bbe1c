#include "run/job.h"

#include <inttypes.h>
#include <string.h>

#include "console.h"
#include "run/sequence.h"

typedef struct job {
    const cli_work *work;
    cli_sequence *sequence;
    cli_table **tables; /* for each target: the shared one, or this job's own */
    GPtrArray *notes;
} job;

static bool show_progress(void *user, double done) {
    (void)user;
    cli_progress(done);
    return true;
}

static bool take_table(void *user, const pt_table *part, pt_error **error) {
    const job *self = user;
    cli_origin origin = cli_sequence_origin(self->sequence, part->frame);
    for (size_t i = 0; i < self->work->targets.count; i++) {
        const cli_target *target = &self->work->targets.list[i];
        if (target->table && target->step == part->step && strcmp(target->table, part->name) == 0 &&
            !cli_table_add(self->tables[i], &origin, part, error))
            return false;
    }
    return true;
}

/* What goes before a message about the frame. */
static char *frame_label(const job *self, uint64_t frame) {
    cli_origin origin = cli_sequence_origin(self->sequence, frame);
    GString *label = g_string_new(NULL);
    if (origin.file)
        g_string_append_printf(label, "%s: ", origin.file);
    if (origin.paged)
        g_string_append_printf(label, "page %" PRIu64 ": ", origin.page);
    return g_string_free(label, false);
}

static void take_note(void *user, uint64_t frame, const char *message) {
    const job *self = user;
    g_autofree char *label = frame_label(self, frame);
    cli_say(CLI_NOTE, "%s%s", label, message);
    g_ptr_array_add(self->notes, g_strdup(message));
}

static void show_timing(void *user, const pt_timing *timing) {
    const job *self = user;
    bool of_all = self->work->folds && !self->work->generates;
    g_autofree char *label = frame_label(self, of_all ? PT_ALL_FRAMES : timing->frame);
    double compute = 0;
    for (uint32_t step = 0; step < timing->steps; step++) {
        const pt_filter *filter = pt_chain_filter(self->work->call->chain, step);
        cli_say(CLI_DETAIL, "%s%s on %s: %.2f ms", label, pt_filter_descriptor(filter)->name,
                timing->device, 1e3 * timing->compute[step]);
        compute += timing->compute[step];
    }
    cli_say(CLI_DETAIL,
            "%sstart-up %.2f ms, decode %.2f ms, transfer %.2f ms, compute %.2f ms, encode %.2f ms",
            label, 1e3 * timing->start_up, 1e3 * timing->decode, 1e3 * timing->transfer,
            1e3 * compute, 1e3 * timing->encode);
}

static bool run(job *self, size_t first, size_t count, pt_error **error) {
    const cli_work *work = self->work;
    pt_observer observer = {
        .size = sizeof observer,
        .user = self,
        .progress = count == work->inputs.list->len ? show_progress : NULL,
        .table = take_table,
        .note = take_note,
        .timing = cli_console_shows(CLI_DETAIL) ? show_timing : NULL,
    };
    self->sequence = cli_sequence_open(work, first, work->generates ? 0 : count, error);
    if (!self->sequence ||
        !pt_run(work->call->context, work->call->chain, cli_sequence_input(self->sequence),
                cli_sequence_output(self->sequence), &observer, error))
        return false;
    for (size_t i = 0; i < work->targets.count; i++)
        if (self->tables[i] != work->tables[i] &&
            !cli_target_write_table(&work->targets.list[i], work->call, self->tables[i],
                                    cli_input_at(&work->inputs, first), false, error))
            return false;
    return cli_sequence_commit(self->sequence, error);
}

static void name_input(const job *self, size_t first, size_t count, pt_error **error) {
    const char *path = self->sequence ? cli_sequence_latest(self->sequence) : NULL;
    if (count == 1 && !self->work->generates)
        path = cli_input_at(&self->work->inputs, first)->path;
    if (path && strcmp(path, "-") != 0 && !strstr(pt_error_message(*error), path))
        pt_error_prefix(error, "%s: ", path);
}

bool cli_run_job(const cli_work *work, size_t first, size_t count, GPtrArray *notes,
                 pt_error **error) {
    job self = {work, NULL, g_new0(cli_table *, work->targets.count), notes};
    for (size_t i = 0; i < work->targets.count; i++)
        if (work->targets.list[i].table)
            self.tables[i] = work->tables[i] ? work->tables[i] : cli_table_new(work->call->context);
    bool done = run(&self, first, count, error);
    if (!done)
        name_input(&self, first, count, error);
    for (size_t i = 0; i < work->targets.count; i++) {
        if (!work->tables[i])
            cli_table_free(self.tables[i]);
        else if (!done)
            cli_table_drop(work->tables[i], first);
    }
    cli_sequence_close(self.sequence);
    g_free(self.tables);
    return done;
}
