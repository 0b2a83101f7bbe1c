/* Telling the observer: progress, tables and notes, each of them once. */
#include "engine/run.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/message.h"
#include "base/sizes.h"

static void ask_to_go_on(pt_run_state *run) {
    const pt_observer *observer = &run->observer;
    if (observer->progress && !run->queue->error &&
        !observer->progress(observer->user, run->progress))
        pt_fail(&run->queue->error, PT_ERROR_CANCELLED, "cancelled");
}

void pt_run_advance(pt_run_state *run, uint64_t rows, uint64_t height) {
    run->work_done += (double)rows / (double)height;
    /* The total is an estimate, and only the end of the run reports 1. */
    run->progress = fmax(run->progress, fmin(run->work_done / run->work_total, 0.999));
    ask_to_go_on(run);
}

bool pt_step_continue(pt_step *step) {
    ask_to_go_on(step->run);
    return !step->run->queue->error;
}

bool pt_step_progress(pt_step *step, double done) {
    pt_run_state *run = step->run;
    double before = fmin(run->work_done / run->work_total, 1);
    run->progress = fmax(run->progress, fmin(before + done * (1 - before), 0.999));
    return pt_step_continue(step);
}

void pt_reported_restart(pt_reported *reported) {
    for (size_t i = 0; i < PT_MAX_TABLES; i++)
        reported->frame.tables[i].seen = 0;
    reported->frame.notes_seen = 0;
}

static bool is_complete(const pt_reported *reported, uint64_t frame) {
    return frame / 8 < reported->complete_bytes && reported->complete[frame / 8] >> frame % 8 & 1;
}

void pt_step_mark_reported(pt_step *step) {
    const pt_observer *observer = &step->run->observer;
    pt_reported *reported = &step->reported;
    size_t byte = step->frame / 8;
    if ((!observer->table && !observer->note) || is_complete(reported, step->frame))
        return;
    if (byte >= reported->complete_bytes) {
        uint8_t *complete = pt_resize(reported->complete, byte + 1, 1, pt_step_error(step));
        if (!complete)
            return;
        memset(complete + reported->complete_bytes, 0, byte + 1 - reported->complete_bytes);
        reported->complete = complete;
        reported->complete_bytes = byte + 1;
    }
    reported->complete[byte] |= 1 << step->frame % 8;
    reported->frame = (struct pt_reported_frame){0};
}

static bool is_news(const pt_step *step) {
    return !step->run->queue->error && !is_complete(&step->reported, step->frame);
}

static uint64_t frame_of(const pt_step *step) {
    if (step->all_frames)
        return step->run->has_input || step->source.frames > 1 ? PT_ALL_FRAMES : 0;
    return step->source.provenance.origin;
}

static void send(pt_step *step, pt_table table, uint64_t skipped) {
    pt_run_state *run = step->run;
    pt_error **error = pt_step_error(step);
    pt_column *rest = NULL;
    if (skipped) {
        rest = pt_alloc(table.column_count, sizeof *rest, error);
        if (!rest)
            return;
        for (uint32_t i = 0; i < table.column_count; i++) {
            rest[i] = table.columns[i];
            rest[i].values = (const char *)rest[i].values + skipped * rest[i].stride;
        }
        table.columns = rest;
        table.rows -= skipped;
    }
    pt_callback_result(run->observer.table(run->observer.user, &table, error), "table", error);
    pt_free(rest);
}

void pt_step_table(pt_step *step, const char *name, const pt_column *columns, uint32_t column_count,
                   uint64_t rows) {
    if (!step->run->observer.table || !is_news(step))
        return;
    __typeof__(&step->reported.frame.tables[0]) record = step->reported.frame.tables;
    const size_t longest = sizeof record->name - 1;
    while (record->announced && strncmp(record->name, name, longest) != 0) {
        if (++record == step->reported.frame.tables + PT_MAX_TABLES) {
            pt_fail(pt_step_error(step), PT_ERROR_LIMIT, "a filter may make up to %d tables",
                    PT_MAX_TABLES);
            return;
        }
    }
    uint64_t skipped = pt_min(record->sent - record->seen, rows);
    record->seen += rows;
    record->sent = pt_max(record->sent, record->seen);
    if (record->announced && skipped == rows)
        return;
    record->announced = true;
    snprintf(record->name, sizeof record->name, "%s", name);
    send(step,
         (pt_table){sizeof(pt_table), name, columns, column_count, rows, step->place,
                    frame_of(step)},
         skipped);
}

void pt_step_document(pt_step *step, const void *bytes, size_t size) {
    const pt_observer *observer = &step->run->observer;
    pt_error **error = pt_step_error(step);
    if (observer->document && is_news(step))
        pt_callback_result(observer->document(observer->user, bytes, size, error), "document",
                           error);
}

void pt_step_note(pt_step *step, const char *format, ...) {
    const pt_observer *observer = &step->run->observer;
    if (!observer->note || !is_news(step) ||
        step->reported.frame.notes_seen++ < step->reported.frame.notes_sent)
        return;
    step->reported.frame.notes_sent++;
    char message[1024];
    va_list values;
    va_start(values, format);
    pt_format_message(message, sizeof message, format, values);
    va_end(values);
    observer->note(observer->user, frame_of(step), message);
}
