#include "jobs/task.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "io/reader.h"
#include "jobs/destination.h"
#include "jobs/journal.h"
#include "jobs/paths.h"
#include "jobs/side_inputs.h"
#include "jobs/targets.h"

typedef struct task {
    pt_job *job;
    pt_task_order order;
    size_t files; /* how many of its inputs are images */
    pt_sequence *sequence;
    pt_pairing pairing;
    pt_destination destination;
    pt_rowset **own_rows; /* for each target that is a table for one input */
} task;

static const pt_named_input *input_of(const task *self, size_t file) {
    return pt_inputs_at(&self->job->inputs, self->order.first + file);
}

static const char *name_file(void *self, size_t file) {
    return input_of(self, file)->path;
}

/* Inks are kept for the filters that take them. */
static bool convert_inks(const pt_job *job, pt_reader *reader, pt_error **error) {
    pt_page_info page = {.size = sizeof page};
    pt_format result;
    if (!pt_reader_codec(reader)->reads_cmyk)
        return true;
    if (!pt_reader_describe(reader, 0, &page, error))
        return false;
    if (page.format.color != PT_CMYK)
        return true;
    if (!pt_chain_plan(job->chain, &page.format, &result, NULL))
        return pt_reader_set(reader, "rgb", "true", error);
    return result.color == PT_CMYK || pt_reader_set(reader, "keep-inks", "true", error);
}

/* A writer sets up the reader that it inherits from for what its format can hold. */
static bool suit_output(const task *self, size_t file, pt_reader *reader, pt_error **error) {
    const pt_job *job = self->job;
    bool apart = job->image && pt_destination_is_apart(job, self->files);
    if (!job->image || (!apart && !job->folds && !job->joins))
        return true;
    if (apart && !pt_target_check_replaceable(job, input_of(self, file), error))
        return false;
    pt_writer *writer =
        pt_target_open_writer(job, apart ? input_of(self, file) : NULL, 0, reader, error);
    bool suits = writer != NULL;
    pt_writer_close(&writer);
    return suits;
}

static pt_reader *open_file(void *user, size_t file, pt_error **error) {
    const task *self = user;
    const pt_job *job = self->job;
    bool several = self->files > 1;
    /* One result cannot carry the different tags of its inputs. */
    bool upright =
        job->upright || (several && !(job->image && pt_destination_is_apart(job, self->files)));
    g_autofree char *path = pt_journal_original(job, input_of(self, file));
    pt_reader *reader =
        pt_input_check_format(input_of(self, file), error)
            ? pt_open_image(job->context, path, (const char *const *)job->reading->pdata, error)
            : NULL;
    if (reader && (!several || pt_reader_set(reader, "reread", "true", error)) &&
        (!upright || pt_reader_set(reader, "upright", "true", error)) &&
        convert_inks(job, reader, error) && suit_output(self, file, reader, error))
        return reader;
    pt_reader_close(&reader);
    return NULL;
}

/* Whether the chain has folded its inputs into one result by the end of this step. */
static bool is_folded_by(const pt_job *job, size_t step) {
    for (size_t i = 0; job->folds && i <= step; i++)
        if (pt_job_filter(job, i)->flags & (PT_FILTER_FOLDS | PT_FILTER_GENERATES))
            return true;
    return false;
}

static pt_table_origin origin_of(const task *self, uint64_t frame, bool folded) {
    const pt_job *job = self->job;
    if (frame == PT_ALL_FRAMES || folded || !self->sequence) {
        uint64_t page = frame == PT_ALL_FRAMES ? 0 : frame;
        bool alone = self->files == 1 && !(job->together && job->inputs.several);
        return (pt_table_origin){self->order.first, alone ? input_of(self, 0)->path : NULL, page,
                                 page > 0};
    }
    const pt_sequence_file *file = pt_sequence_find(self->sequence, frame);
    return (pt_table_origin){self->order.first + file->index, file->name, frame - file->first,
                             file->frames > 1};
}

static bool show_progress(void *user, double done) {
    pt_job *job = ((task *)user)->job;
    if (job->observer.progress)
        return job->observer.progress(job->observer.user, done);
    return done >= 1 || pt_progress_within(&job->reporter, done);
}

static bool take_table(void *user, const pt_table *part, pt_error **error) {
    const task *self = user;
    const pt_job *job = self->job;
    pt_table_origin origin = origin_of(self, part->frame, is_folded_by(job, part->step));
    for (size_t i = 0; i < job->targets->len; i++) {
        const pt_target *target = pt_job_target(job, i);
        pt_rowset *rows = target->rows ? target->rows : self->own_rows[i];
        if (!rows || target->step != part->step || strcmp(target->table, part->name) != 0)
            continue;
        if (!pt_rowset_add(rows, &origin, part, error) ||
            (target->rows && !pt_journal_add_rows(job, i, &origin, part, error)))
            return false;
    }
    return !job->observer.table || job->observer.table(job->observer.user, part, error);
}

static bool take_document(void *user, const void *bytes, size_t size, pt_error **error) {
    const task *self = user;
    const pt_job *job = self->job;
    for (size_t i = 0; i < job->targets->len; i++)
        if (pt_job_target(job, i)->is_document &&
            !pt_target_write_document(job, pt_job_target(job, i), bytes, size,
                                      self->files ? input_of(self, 0) : NULL, error))
            return false;
    return !job->observer.document ||
           job->observer.document(job->observer.user, bytes, size, error);
}

/* What goes before a message about the frame. */
static char *frame_label(const task *self, uint64_t frame, bool folded) {
    pt_table_origin origin = origin_of(self, frame, folded);
    GString *label = g_string_new(NULL);
    if (origin.file)
        g_string_append_printf(label, "%s: ", origin.file);
    if (origin.paged)
        g_string_append_printf(label, "page %" PRIu64 ": ", origin.page);
    return g_string_free(label, false);
}

static void take_note(void *user, uint64_t frame, const char *message) {
    const task *self = user;
    pt_job *job = self->job;
    g_autofree char *label = frame_label(self, frame, false);
    pt_report(&job->reporter, PT_REPORT_NOTE, "%s%s", label, message);
    g_ptr_array_add(self->order.notes, g_strdup(message));
    if (job->observer.note)
        job->observer.note(job->observer.user, frame, message);
}

static void take_timing(void *user, const pt_timing *timing) {
    const task *self = user;
    pt_job *job = self->job;
    if (job->observer.timing)
        job->observer.timing(job->observer.user, timing);
    g_autofree char *label = frame_label(self, timing->frame, job->folds);
    double compute = 0;
    for (uint32_t step = 0; step < timing->steps; step++) {
        pt_report(&job->reporter, PT_REPORT_DETAIL, "%s%s on %s: %.2f ms", label,
                  pt_job_filter(job, step)->name, timing->device, 1e3 * timing->compute[step]);
        compute += timing->compute[step];
    }
    pt_report(
        &job->reporter, PT_REPORT_DETAIL,
        "%sstart-up %.2f ms, decode %.2f ms, transfer %.2f ms, compute %.2f ms, encode %.2f ms",
        label, 1e3 * timing->start_up, 1e3 * timing->decode, 1e3 * timing->transfer, 1e3 * compute,
        1e3 * timing->encode);
}

static bool open_inputs(task *self, pt_error **error) {
    const pt_job *job = self->job;
    if (!self->files)
        return true;
    self->sequence = pt_sequence_open(
        &(pt_sequence_files){self->files, self, name_file, open_file, NULL}, error);
    return self->sequence && (!job->folds || pt_sequence_check_foldable(self->sequence, error)) &&
           pt_pairing_open(&self->pairing, job, self->order.first, self->files, self->sequence,
                           error);
}

static bool run_chain(task *self, pt_error **error) {
    const pt_job *job = self->job;
    pt_observer observer = {
        .size = sizeof observer,
        .user = self,
        .progress = show_progress,
        .table = take_table,
        .note = take_note,
        .timing = job->reporter.observer.details || job->observer.timing ? take_timing : NULL,
        .document = take_document,
    };
    pt_input input = self->sequence ? *pt_sequence_input(self->sequence) : (pt_input){0};
    input.expected_frames = job->inputs.list->len;
    pt_destination_init(&self->destination, job, self->sequence, self->order.first, self->files);
    return pt_run(job->context, self->pairing.chain ? self->pairing.chain : job->chain,
                  self->sequence ? &input : NULL,
                  job->image && !self->order.rows_only ? &self->destination.output : NULL,
                  &observer, error);
}

/* The image comes last, so that whoever finds it knows that the rest is there. */
static bool write_results(task *self, pt_error **error) {
    for (size_t i = 0; i < self->job->targets->len; i++)
        if (self->own_rows[i] &&
            !pt_target_write_table(self->job, pt_job_target(self->job, i), self->own_rows[i],
                                   input_of(self, 0), error))
            return false;
    return pt_destination_commit(&self->destination, error);
}

/* An error that is about no input, such as an output's, gets the name of the one in hand. */
static void name_input(const task *self, pt_error **error) {
    for (size_t i = 0; i < self->files; i++)
        if (pt_error_is_about(*error, input_of(self, i)->path))
            return;
    const char *path = self->files == 1 ? input_of(self, 0)->path
                       : self->sequence ? pt_sequence_latest(self->sequence)
                                        : NULL;
    if (path && !pt_path_is_standard(path))
        pt_error_name_file(error, path);
}

bool pt_job_run_task(pt_job *job, const pt_task_order *order, pt_error **error) {
    size_t targets = job->targets->len;
    task self = {job, *order, job->generates ? 0 : order->count,
                 .own_rows = g_new0(pt_rowset *, targets)};
    for (size_t i = 0; i < targets && !order->rows_only; i++) {
        const pt_target *target = pt_job_target(job, i);
        if (target->table && !target->rows && !target->is_document)
            self.own_rows[i] = pt_rowset_new(job->context);
    }
    bool done = open_inputs(&self, error) && run_chain(&self, error) && write_results(&self, error);
    if (!done)
        name_input(&self, error);
    for (size_t i = 0; i < targets; i++) {
        pt_rowset_free(self.own_rows[i]);
        if (!done && pt_job_target(job, i)->rows)
            pt_rowset_drop(pt_job_target(job, i)->rows, order->first);
    }
    if (!done && pt_error_status(*error) != PT_ERROR_CANCELLED)
        pt_destination_withdraw_pages(&self.destination);
    pt_destination_close(&self.destination);
    pt_pairing_clear(&self.pairing);
    pt_sequence_close(self.sequence);
    g_free(self.own_rows);
    return done;
}
