/* Inside a run: the input's feed, one step a filter pulling from the one before, and the drain. */
#ifndef PT_ENGINE_RUN_H
#define PT_ENGINE_RUN_H

#include <glib.h>

#include "engine/feed.h"
#include "engine/filter.h"
#include "engine/joined.h"
#include "engine/original.h"
#include "engine/window.h"

typedef struct pt_run_state pt_run_state;

/* An image parameter being read. */
typedef struct pt_side_image {
    struct pt_side_image *next;
    const pt_slot *slot;
    struct pt_reader *reader; /* if the parameter names a file */
    pt_feed feed;
    pt_window window;
    uint64_t last_top;
} pt_side_image;

#define PT_MAX_TABLES 8

/* What the observer has had from a step. A frame is computed again after a device fails, and for
 * each pass of a later step that spans frames; nothing must be reported twice. */
typedef struct pt_reported {
    uint8_t *complete; /* a bit for each frame, as a later step may ask for them in any order */
    size_t complete_bytes;
    struct pt_reported_frame {
        struct {
            char name[48];
            bool announced;
            uint64_t sent, seen; /* rows of the current frame: ever, and in this attempt */
        } tables[PT_MAX_TABLES];
        uint64_t notes_sent, notes_seen;
    } frame;
} pt_reported;

struct pt_step {
    pt_source source; /* its output */
    pt_run_state *run;
    const pt_filter *filter;
    const pt_filter *whole; /* as in pt_stage */
    uint32_t place;
    pt_source *upstream; /* NULL for a generator */
    bool spans;          /* one state serves all of its frames */
    bool all_frames;     /* what it reports is about all of the run's input frames */
    pt_format input;
    pt_format first_input; /* the one that `begin` saw */
    pt_planning planning;
    const pt_plan *plan; /* that one's */
    uint64_t input_rows; /* in a band */
    pt_window window;
    uint64_t last_top; /* of the rows that `apply` was given */
    uint64_t frame, input_frame;
    uint32_t pass, passes;
    bool is_beginning;
    void *state; /* not NULL between `begin` and `end` */
    pt_buffer **buffers;
    size_t buffer_count;
    pt_side_image *side_images;
    pt_original
        *kept_input;       /* its upstream, if this step or a later one reads that as PT_ORIGINAL */
    pt_original *original; /* the one that it reads; borrowed */
    pt_joined *joined;     /* what its input comes through, if its plan joins channels */
    pt_reported reported;
};

struct pt_run_state {
    pt_context *context;
    pt_queue *queue;
    bool retries_on_device; /* the next attempt at the frame only needs smaller work-groups */
    bool has_input;
    pt_feed feed;
    pt_step *steps;
    size_t step_count;
    pt_output output;
    pt_observer observer;

    /* The output frame in hand, which outlives a failed attempt at it. */
    pt_frame frame;
    bool begun;
    uint64_t rows_written;
    bool begins_again; /* pt_apply's output: each attempt starts afresh */

    GHashTable *requirements; /* require.c */

    double work_done, work_total, progress; /* in frames */
    pt_timing timing;
    double *compute_seconds; /* for each filter of the chain */
};

/* pt_run. If `queue` is not NULL, it shows the output's callbacks which queue is in use. */
bool pt_run_showing_queue(pt_context *context, const pt_chain *chain, const pt_input *input,
                          const pt_output *output, const pt_observer *observer, pt_queue **queue,
                          pt_error **error);

/* step.c */
void pt_step_init(pt_step *step, pt_run_state *run, const pt_stage *stage, pt_source *upstream);
bool pt_step_make_plan(pt_step *step, pt_error **error); /* for the upstream's current format */
void pt_step_input_rows(const pt_step *step, uint64_t top, uint64_t end, uint64_t *input_top,
                        uint64_t *input_end);
void pt_step_end(pt_step *step);

/* side_image.c */
const pt_slot *pt_step_image_slot(const pt_step *step, const char *key);
void pt_step_close_side_images(pt_step *step);

/* side_file.c: opens an image parameter that names a file, for a run that no job has done so for.
 */
const pt_input *pt_side_file_open(pt_context *context, const char *path, struct pt_reader **reader,
                                  pt_error **error);
void pt_side_file_close(struct pt_reader **reader);

/* bands.c: the bytes that a band of this run should have, and the heights that follow. */
uint64_t pt_run_band_rows(const pt_run_state *run, const pt_format *format);
void pt_step_size_bands(pt_step *step);

/* Fails the queue if the fewest rows that the steps so far can work with are far past the budget.
 */
bool pt_step_check_memory(pt_step *step);

/* report.c */
void pt_run_advance(pt_run_state *run, uint64_t rows, uint64_t height);
void pt_reported_restart(pt_reported *reported);
void pt_step_mark_reported(pt_step *step);

/* require.c: fails the queue if the output frame ends a file whose requirement is not met. */
void pt_run_check_requirements(pt_run_state *run, const pt_source *source, uint64_t frame);
void pt_run_forget_requirements(pt_run_state *run);

/* drain.c: pulls the source's current frame into the output, which has begun, or into nothing. */
void pt_run_drain(pt_run_state *run, pt_source *source);

/* place.c: a queue on the back end that should run the planned steps. */
pt_queue *pt_run_place(pt_run_state *run, pt_error **error);

/* Whether the failure of the run's queue can be made good on the host, or with smaller work-groups.
 * Logs it, and keeps later runs off a device that has failed. */
bool pt_run_may_fall_back(pt_run_state *run);

#endif
