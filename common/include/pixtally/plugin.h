/* Writing a filter. The built-in filters use this interface too.
 *
 * The engine calls a descriptor's functions in this order:
 *
 *   prepare     once for a set of values: check them together, load a model
 *   plan        any number of times, without side effects: format, meaning, passes, halo, cost
 *   begin       once a frame
 *   accumulate  for each band of input, top to bottom  \  `passes` times; over all frames if
 *   finalize    after the last band                    /  the filter spans or folds them
 *   plan        once more, with the state, if the plan has `plans_again`
 *   apply       for each band of output, top to bottom, if it makes an image
 *   finish      after the last band of output, or else the last pass
 *   end         always, if `begin` was called: free what the state holds
 *
 * A filter that spans frames has one `begin` and one `end` for them all, and one that folds groups
 * of frames has them for each group. Calls for one step come on one thread. They fail by storing an
 * error in pt_step_error, and the engine then goes on to `end`. Bands have any height: the result
 * must not depend on it. */
#ifndef PIXTALLY_PLUGIN_H
#define PIXTALLY_PLUGIN_H

#include <pixtally/chain.h>
#include <pixtally/host.h>
#include <pixtally/kernel.h>
#include <pixtally/store.h>

PT_BEGIN_DECLS

/* Made by the engine, for a filter that works pixel by pixel; `plan` changes what differs. */
struct pt_plan {
    size_t size;
    pt_format output;
    uint32_t passes;
    /* Input bands hold this many more rows above and below, where the image has them. In
     * `accumulate` there is none. */
    uint64_t halo;
    uint64_t align;   /* bands start at a multiple of this input row */
    uint64_t shrink;  /* output row y comes from the `shrink` input rows from y * shrink on */
    bool detached;    /* `apply` works from the state alone, and gets no input band */
    uint64_t frames;  /* how many images it makes, if it generates or has `input_frame` */
    uint32_t flags;   /* PT_FRAME_* for the output */
    uint32_t needs;   /* PT_FEATURE_*: on a device without them, the chain runs on the host */
    bool device_only; /* there is no C back end, so a device without `needs` is an error */
    /* Bytes of scratch that `apply` and `accumulate` use per input pixel, to size the bands. */
    uint32_t scratch;
    /* Rough seconds for the frame on one core, and on a large GPU without transfers: for `auto`. */
    double cpu_seconds;
    double gpu_seconds;

    const pt_meaning *input_meaning; /* never NULL */
    uint64_t input_frames;
    /* The output's, which starts as the input's. After `plan`, the engine moves `to_world` along
     * with the pixels, and forgets what the new format and `flags` put in doubt. A new profile must
     * live as long as what was prepared. */
    pt_meaning *meaning;
    bool keeps_levels; /* `plan` has made the no-data value, white level and classes true itself */
    pt_transform
        to_input;  /* from output to input pixel coordinates; unknown leaves it to `shrink` */
    uint64_t fold; /* with `input_frame` and PT_FILTER_FOLDS: input frames for each of the output */

    /* For a filter that takes one frame at a time, and whose passes decide its geometry. The first
     * plan gives the largest output. After the passes `plan` is called again with the step's state,
     * and the rest of the chain follows that plan. */
    bool plans_again;
    const void *state; /* NULL but in that call */
    /* The filter will read the image PT_ORIGINAL, which the engine must therefore keep. */
    bool reads_original;

    /* For a filter with `input_rows` that would do with an input up to this many times smaller
     * along each side. If a codec can make one, the engine sets the next two, and the step's input
     * is that draft. The plan stays as it was made for the full size. */
    uint32_t draft;
    pt_format full_input;
    pt_transform to_draft; /* from the full input's pixel coordinates; unknown without a draft */

    /* The filter wants the frames along its input's C axis as the bands of one frame. The engine
     * then joins them and plans again, so the rest of this plan does not count. */
    bool joins_channels;
};

/* A key for pt_step_image_format and the like: the chain's own input with all its channels, or else
 * the output of the last filter before this one that folded frames or may have moved pixels. If a
 * channel of a stack was picked since, the stack's channels are this image's. */
#define PT_ORIGINAL "(original)"

/* Parameter values, already checked. An unknown key or unset value gives 0 or NULL. Pure; results
 * are borrowed from the filter. */
PT_API bool pt_filter_has(const pt_filter *filter, const char *key); /* set, or has a default */
PT_API bool pt_filter_bool(const pt_filter *filter, const char *key);
PT_API int64_t pt_filter_int(const pt_filter *filter, const char *key); /* or a choice's index */
PT_API double pt_filter_real(const pt_filter *filter, const char *key);
PT_API const char *pt_filter_text(const pt_filter *filter, const char *key);
PT_API const pt_points *pt_filter_points(const pt_filter *filter, const char *key);

#define PT_MAX_NUMBERS 6

/* The numbers of a size or range, as written; returns how many. */
PT_API size_t pt_filter_numbers(const pt_filter *filter, const char *key,
                                double numbers[PT_MAX_NUMBERS]);

/* What `prepare` stored. */
PT_API const void *pt_filter_prepared(const pt_filter *filter);

/* Everything from a step is borrowed until `end` returns, and is for that step's thread alone. */
PT_API const pt_filter *pt_step_filter(const pt_step *step);
PT_API pt_queue *pt_step_queue(const pt_step *step);
PT_API pt_error **pt_step_error(const pt_step *step); /* the queue's sticky error */
PT_API void *pt_step_state(const pt_step *step);      /* `state_size` bytes, zero at `begin` */
PT_API const pt_format *pt_step_input(const pt_step *step); /* of the current frame */
PT_API const pt_plan *pt_step_plan(const pt_step *step);
PT_API uint32_t pt_step_pass(const pt_step *step);   /* from 0 */
PT_API uint64_t pt_step_frame(const pt_step *step);  /* from 0; of the output if it has `frames` */
PT_API uint64_t pt_step_frames(const pt_step *step); /* how many it spans or folds; else 1 */

/* From `begin` or `finalize`: the passes that the plan still has are not needed. */
PT_API void pt_step_end_passes(pt_step *step);

/* The name of the current frame's file, or NULL, and its page there. */
PT_API const char *pt_step_input_name(const pt_step *step, uint64_t *page);

/* The `revision` of the current frame, if this step reads the run's own input; otherwise 0. */
PT_API uint64_t pt_step_input_revision(const pt_step *step);

/* A zeroed buffer that the engine frees after `end`. */
PT_API pt_buffer *pt_step_buffer(pt_step *step, size_t bytes);

/* About the frame of an image parameter that goes with the current input; NULL if it is unset or
 * the queue has failed. */
PT_API const pt_format *pt_step_image_format(pt_step *step, const char *key);
PT_API const pt_meaning *pt_step_image_meaning(pt_step *step, const char *key);

/* Rows of an image parameter, valid until the next call with that key. Go from top to bottom, and
 * start again as often as needed. `rows` of 0 asks for as many as suit one band. */
PT_API bool pt_step_image_rows(pt_step *step, const char *key, uint64_t top, uint64_t rows,
                               pt_band *band);

/* Hands rows of a table to the host. The values are in host memory, and are not kept. */
PT_API void pt_step_table(pt_step *step, const char *name, const pt_column *columns,
                          uint32_t column_count, uint64_t rows);

/* From the `finish` of a filter with PT_FILTER_MAKES_DOCUMENT: hands its text to the host. */
PT_API void pt_step_document(pt_step *step, const void *bytes, size_t size);

/* Tells the user something, without failing. */
PT_API void pt_step_note(pt_step *step, const char *format, ...) PT_PRINTF(2, 3);

/* For a filter that must not let a file through untouched; call it before `apply`. Unless some step
 * passes true for some frame of the same file, the run fails with this message before that file's
 * last frame is written. */
PT_API void pt_step_require(pt_step *step, bool met, const char *format, ...) PT_PRINTF(3, 4);

/* For long work inside one call: false once the run has failed or was cancelled. */
PT_API bool pt_step_continue(pt_step *step);

/* Likewise in the last `finalize` of such a filter, of whose work `done` (0 to 1) is behind it. */
PT_API bool pt_step_progress(pt_step *step, double done);

/* Raised only if old plugins could no longer work. */
#define PT_PLUGIN_VERSION 1

/* Grows at the end. */
typedef struct pt_plugin {
    size_t size;
    uint32_t version;
    const pt_descriptor *const *filters; /* ends with NULL */
} pt_plugin;

/* Defines the one symbol that a plugin exports, from pointers to its descriptors. */
#define PT_PLUGIN(...)                                                                             \
    static const pt_descriptor *const pt_plugin_filters[] = {__VA_ARGS__, NULL};                   \
    extern PT_API const pt_plugin pt_plugin_entry;                                                 \
    const pt_plugin pt_plugin_entry = {sizeof(pt_plugin), PT_PLUGIN_VERSION, pt_plugin_filters}

PT_END_DECLS

#endif
