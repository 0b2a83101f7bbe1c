#include "jobs/destination.h"

#include <string.h>
#include <unistd.h>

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

/* Among several inputs or pages that are run together, some may have their results already. */
static bool is_done(const pt_destination *self, const char *path) {
    const pt_job *job = self->job;
    if (!job->image->pattern.has_page && (!self->input || self->count < 2))
        return false;
    return pt_journal_has_replaced(job, self->input) ||
           (pt_setting_flag(job->settings, "skip-existing") &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

static void release_model(pt_destination *self) {
    if (self->model)
        pt_sequence_release(self->sequence, self->model->index);
    self->model = NULL;
}

/* Stores NULL for no model. */
static bool hold_model(pt_destination *self, const pt_sequence_file *model, pt_reader **reader,
                       pt_error **error) {
    release_model(self);
    *reader = model ? pt_sequence_acquire(self->sequence, model->index, error) : NULL;
    self->model = *reader ? model : NULL;
    return self->model == model;
}

static bool claim_page(pt_destination *self, const char *path, pt_error **error) {
    self->path = g_strdup(path);
    if (!self->pages)
        self->pages = g_ptr_array_new_with_free_func(g_free);
    return pt_job_guard_page(self->job, path, error) &&
           pt_journal_note_result(self->job, path, error);
}

static bool open_file(pt_destination *self, const pt_sequence_file *model, uint64_t frame,
                      pt_error **error) {
    const pt_job *job = self->job;
    g_autofree char *path = pt_target_page_path(job, job->image, self->input, frame);
    if (is_done(self, path))
        return true;
    pt_reader *reader;
    if (!hold_model(self, model, &reader, error))
        return false;
    self->writer = pt_target_open_writer(job, self->input, frame, reader, error);
    return self->writer && (!job->image->pattern.has_page || claim_page(self, path, error)) &&
           pt_target_make_room(job->image, path, error);
}

/* A joined page keeps the resolution and metadata of its own file. */
static bool change_model(pt_destination *self, const pt_sequence_file *model, pt_error **error) {
    pt_reader *reader;
    return !self->writer || !model || model == self->model ||
           (hold_model(self, model, &reader, error) &&
            pt_writer_inherit(self->writer, reader, error));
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

/* Returns the file whose metadata the page takes, or NULL. */
static const pt_sequence_file *number_page(const pt_destination *self, pt_frame *page,
                                           pt_meaning *meaning) {
    const pt_job *job = self->job;
    const pt_sequence_file *model =
        self->count ? pt_sequence_find(self->sequence, page->origin) : NULL;
    if (self->count < 2)
        return model;
    bool apart = pt_destination_is_apart(job, self->count);
    bool has_files = !job->folds || starts_with_files(meaning);
    if (apart)
        number_within_file(model, page, meaning);
    drop_unnamed_axes(meaning);
    if (apart || !has_files)
        return model;
    /* One stack cannot take its description from several files. */
    if (!job->image->pattern.has_page && (!job->joins || meaning->axis_count))
        return NULL;
    page->origin -= model->first;
    return model;
}

static bool begin_frame(void *user, pt_frame *frame, pt_error **error) {
    pt_destination *self = user;
    const pt_job *job = self->job;
    pt_frame page = *frame;
    pt_meaning meaning = frame->meaning ? *frame->meaning : (pt_meaning){0};
    page.meaning = frame->meaning ? &meaning : NULL;
    const pt_sequence_file *model = number_page(self, &page, &meaning);
    uint64_t number = page.index;
    if (!number) {
        bool apart = pt_destination_is_apart(job, self->count);
        self->input =
            apart && model ? pt_inputs_at(&job->inputs, self->first + model->index) : NULL;
        g_clear_pointer(&self->pages, g_ptr_array_unref);
    }
    if (job->image->pattern.has_page) {
        page.index = 0;
        page.count = 1;
        page.flags &= ~(uint32_t)PT_FRAME_VOLUME;
        meaning.axis_count = 0;
    }
    if (page.index ? !change_model(self, model, error) : !open_file(self, model, number, error))
        return false;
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
    if (done && self->path)
        g_ptr_array_add(self->pages, g_steal_pointer(&self->path));
    pt_writer_close(&self->writer);
    release_model(self);
    return done;
}

void pt_destination_withdraw_pages(pt_destination *self) {
    for (size_t i = 0; self->pages && i < self->pages->len; i++)
        unlink(self->pages->pdata[i]);
}

void pt_destination_close(pt_destination *self) {
    pt_writer_close(&self->writer);
    release_model(self);
    g_clear_pointer(&self->path, g_free);
    g_clear_pointer(&self->pages, g_ptr_array_unref);
}
