#include "jobs/destination.h"

#include <string.h>

#include "base/meaning.h"
#include "base/value.h"
#include "jobs/journal.h"
#include "jobs/targets.h"

bool pt_destination_is_apart(const pt_job *job, size_t count) {
    return count == 1 || (count && job->image->pattern.kind != PT_ONE_FILE);
}

static bool starts_with_files(const pt_meaning *meaning) {
    return meaning->axis_count && meaning->axes->letter == 'F';
}

/* Among several inputs that are run together, some may have their results already. */
static bool is_done(const pt_destination *self) {
    const pt_job *job = self->job;
    return self->input && self->count > 1 &&
           (pt_journal_has_replaced(job, self->input) ||
            (pt_setting_flag(job->settings, "skip-existing") &&
             pt_target_exists(job, job->image, self->input)));
}

static bool open_file(pt_destination *self, const pt_sequence_file *model, pt_error **error) {
    const pt_job *job = self->job;
    if (is_done(self))
        return true;
    pt_reader *reader = model ? pt_sequence_acquire(self->sequence, model->index, error) : NULL;
    if (model && !reader)
        return false;
    self->model = model;
    self->writer = pt_target_open_writer(job, self->input, reader, error);
    g_autofree char *path = pt_target_path(job, job->image, self->input);
    return self->writer && pt_target_make_room(job->image, path, error);
}

/* Turns a frame of all inputs into a page of its own file. */
static void number_within_file(const pt_sequence_file *file, pt_frame *page, pt_meaning *meaning) {
    page->origin -= file->first;
    meaning->flags &= ~(uint32_t)PT_MEANING_RAGGED;
    if (starts_with_files(meaning)) {
        page->count /= meaning->axes->length;
        page->index %= page->count;
        pt_meaning_remove_axis(meaning, 0);
        return;
    }
    page->count = file->frames;
    page->index -= file->first;
    for (meaning->axis_count = 0; meaning->axis_count < file->axis_count; meaning->axis_count++)
        meaning->axes[meaning->axis_count] = file->axes[meaning->axis_count];
}

/* The axes that only joining the files has made are nothing to write down. */
static void drop_unnamed_axes(pt_meaning *meaning) {
    for (uint32_t axis = 0; axis < meaning->axis_count; axis++)
        if (!strchr("FQ", meaning->axes[axis].letter))
            return;
    meaning->axis_count = 0;
}

static bool begin_frame(void *user, pt_frame *frame, pt_error **error) {
    pt_destination *self = user;
    const pt_sequence_file *model =
        self->count ? pt_sequence_find(self->sequence, frame->origin) : NULL;
    bool apart = pt_destination_is_apart(self->job, self->count);
    pt_frame page = *frame;
    pt_meaning meaning;
    if (self->count > 1) {
        meaning = *frame->meaning;
        page.meaning = &meaning;
        if (apart)
            number_within_file(model, &page, &meaning);
        else if (!self->job->folds || starts_with_files(&meaning))
            model = NULL; /* pages of several files cannot all take their metadata from one */
        drop_unnamed_axes(&meaning);
    }
    if (!page.index) {
        self->input =
            apart && model ? pt_inputs_at(&self->job->inputs, self->first + model->index) : NULL;
        if (!open_file(self, model, error))
            return false;
    }
    self->ends_file = page.index + 1 == page.count && frame->index + 1 < frame->count;
    const pt_output *sink = self->writer ? pt_writer_output(self->writer) : NULL;
    if (sink && !sink->begin(sink->user, &page, error))
        return false;
    frame->pixels = page.pixels;
    frame->pitch = page.pitch;
    return true;
}

static bool write_rows(void *user, uint64_t top, uint64_t rows, const void *pixels, size_t pitch,
                       pt_error **error) {
    const pt_destination *self = user;
    const pt_output *sink = self->writer ? pt_writer_output(self->writer) : NULL;
    return !sink || sink->write(sink->user, top, rows, pixels, pitch, error);
}

static bool end_frame(void *user, pt_error **error) {
    pt_destination *self = user;
    const pt_output *sink = self->writer ? pt_writer_output(self->writer) : NULL;
    return (!sink || sink->end(sink->user, error)) &&
           (!self->ends_file || pt_destination_commit(self, error));
}

void pt_destination_init(pt_destination *self, const pt_job *job, pt_sequence *sequence,
                         size_t first, size_t count) {
    *self =
        (pt_destination){job, sequence, first, count,
                         .output = {sizeof(pt_output), self, begin_frame, write_rows, end_frame}};
}

bool pt_destination_commit(pt_destination *self, pt_error **error) {
    bool done = !self->writer || (pt_journal_before_replacing(self->job, self->input, error) &&
                                  pt_writer_commit(self->writer, error) &&
                                  pt_journal_after_replacing(self->job, self->input, error));
    pt_destination_close(self);
    return done;
}

void pt_destination_close(pt_destination *self) {
    pt_writer_close(&self->writer);
    if (self->model)
        pt_sequence_release(self->sequence, self->model->index);
    self->model = NULL;
}
