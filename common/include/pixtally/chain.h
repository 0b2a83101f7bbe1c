/* Chains of filters, and running them. */
#ifndef PIXTALLY_CHAIN_H
#define PIXTALLY_CHAIN_H

#include <pixtally/descriptor.h>
#include <pixtally/stream.h>

PT_BEGIN_DECLS

/* Build and change a chain from one thread; unchanged, any number of threads may run it at once. An
 * empty chain copies its input. The caller owns the result. */
PT_API pt_chain *pt_chain_new(pt_error **error);

/* From the command line's words, quoted as in a shell: "clahe --clip-limit 3 then max-pool". It
 * takes the filters' options and the chain's own, such as --mask and --depth. The caller owns the
 * result. */
PT_API pt_chain *pt_chain_parse(const char *text, pt_error **error);

/* A chain with the same values, to change for one run. It shares the models that `chain` has
 * loaded, so that must outlive it unchanged. The caller owns the result. Thread-safe. */
PT_API pt_chain *pt_chain_copy(const pt_chain *chain, pt_error **error);

/* Frees its filters too, and nulls the handle. */
PT_API void pt_chain_free(pt_chain **chain);

/* Appends a filter with default values. The chain owns it. */
PT_API pt_filter *pt_chain_add(pt_chain *chain, const char *name, pt_error **error);

/* The options that every chain takes. */
typedef enum pt_chain_group {
    PT_CHAIN_FORMAT,   /* which format is written; these two apply only to files */
    PT_CHAIN_ENCODING, /* the keys of pt_writer_set */
    PT_CHAIN_SAMPLES,  /* how the result is converted, after the last filter */
    PT_CHAIN_READING,  /* keys of pt_reader_set, such as `page` */
} pt_chain_group;

/* Ends with NULL, and is empty for an unknown group. Static. Thread-safe. */
PT_API const pt_param *const *pt_chain_options(pt_chain_group group);

/* Checks and copies the value of such an option. NULL unsets it. */
PT_API bool pt_chain_set(pt_chain *chain, const char *key, const char *value, pt_error **error);

/* Borrowed; NULL if it is unset. */
PT_API const char *pt_chain_get(const pt_chain *chain, const char *key);

PT_API size_t pt_chain_length(const pt_chain *chain);

/* Borrowed; NULL past the end. */
PT_API pt_filter *pt_chain_filter(const pt_chain *chain, size_t index);

PT_API const pt_descriptor *pt_filter_descriptor(const pt_filter *filter);

/* Checks and copies the value, which is read alike in every locale. NULL restores the default. */
PT_API bool pt_filter_set(pt_filter *filter, const char *key, const char *value, pt_error **error);

/* The struct is copied, but what it points to must outlive the runs. NULL unsets it. One frame
 * serves every frame of a run; several go with as many of the run's, one each. */
PT_API bool pt_filter_set_input(pt_filter *filter, const char *key, const pt_input *input,
                                pt_error **error);
PT_API bool pt_filter_set_points(pt_filter *filter, const char *key, const pt_points *points,
                                 pt_error **error);

/* Checks the parameters together and loads models, once until a parameter changes. Runs do so too:
 * call this to report a mistake before any file is opened. Thread-safe. */
PT_API bool pt_chain_prepare(const pt_chain *chain, pt_error **error);

/* Whether a frame's result depends on other inputs' frames, so that they must all go into one run.
 */
PT_API bool pt_chain_spans_frames(const pt_chain *chain);

/* Stores the format that `input` would come out in, or says why it is refused. Where the pixels
 * decide the size, as in trim, this is the largest. Thread-safe. */
PT_API bool pt_chain_plan(const pt_chain *chain, const pt_format *input, pt_format *output,
                          pt_error **error);

/* Streams every frame of `input` through the chain. `input` is NULL if the first filter generates;
 * `output` and `observer` may be NULL. Nothing passed in is used after the return. Thread-safe. */
PT_API bool pt_run(pt_context *context, const pt_chain *chain, const pt_input *input,
                   const pt_output *output, const pt_observer *observer, pt_error **error);

PT_END_DECLS

#endif
