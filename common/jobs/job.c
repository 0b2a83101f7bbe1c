/* Setting a job up, from its settings to its tasks. */
#include "jobs/job.h"

#include <pixtally/image.h>

#include "base/adopt.h"
#include "base/float_mode.h"
#include "base/value.h"
#include "jobs/file_list.h"
#include "jobs/journal.h"
#include "jobs/side_inputs.h"
#include "jobs/targets.h"

bool pt_job_has(const pt_job *job, uint32_t flags) {
    for (size_t step = 0; step < pt_chain_length(job->given); step++)
        if (pt_job_filter(job, step)->flags & flags)
            return true;
    return false;
}

static bool folds_inputs(const pt_filter *filter) {
    const pt_descriptor *about = pt_filter_descriptor(filter);
    for (const pt_param *const *param = about->params; *param; param++)
        if ((*param)->flags & PT_PARAM_EACH_INPUT && pt_filter_bool(filter, (*param)->key))
            return false;
    return about->flags & (PT_FILTER_FOLDS | PT_FILTER_GENERATES);
}

static void start(pt_job *job, pt_context *context, const pt_chain *chain,
                  const char *const *settings, const pt_job_observer *observer) {
    *job = (pt_job){.context = context,
                    .given = chain,
                    .settings = settings,
                    .reading = g_ptr_array_new(),
                    .targets = g_array_new(false, false, sizeof(pt_target)),
                    .sides = g_array_new(false, false, sizeof(pt_side_input))};
    pt_reporter_init(&job->reporter, observer);
    pt_inputs_init(&job->inputs, &job->reporter);
    for (size_t step = 0; step < pt_chain_length(chain); step++) {
        job->upright |= !(pt_job_filter(job, step)->flags & PT_FILTER_ANY_ORIENTATION);
        job->folds |= folds_inputs(pt_chain_filter(chain, step));
    }
    job->generates = pt_job_has(job, PT_FILTER_GENERATES);
    job->joins = pt_setting_flag(settings, "join");
    job->together = job->folds || job->joins || pt_chain_spans_frames(chain);
}

static void end(pt_job *job, bool finished) {
    const pt_job_observer *observer = &job->reporter.observer;
    if (finished && observer->finishing)
        observer->finishing(observer->user);
    pt_journal_close(job, finished);
    pt_chain_free(&job->chain);
    g_clear_pointer(&job->guarded, pt_file_list_free);
    pt_point_reader_close(&job->points);
    for (size_t i = 0; i < job->sides->len; i++)
        pt_reader_close(&g_array_index(job->sides, pt_side_input, i).reader);
    for (size_t i = 0; i < job->targets->len; i++)
        pt_rowset_free(pt_job_target(job, i)->rows);
    g_array_unref(job->sides);
    g_array_unref(job->targets);
    g_ptr_array_unref(job->reading);
    pt_inputs_free(&job->inputs);
    pt_reporter_destroy(&job->reporter);
}

static bool check_inputs(const pt_job *job, pt_error **error) {
    size_t length = pt_chain_length(job->given);
    if (job->together && job->inputs.unreadable)
        return pt_fail(error, PT_ERROR_IO,
                       "the result depends on all inputs, and some cannot be listed");
    return job->inputs.list->len || job->generates ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s needs an input: a file, a folder, or - for standard input",
                   length ? pt_job_filter(job, length - 1)->name : "the chain");
}

static bool take_shard(pt_job *job, pt_error **error) {
    const char *shard = pt_setting(job->settings, "shard");
    if (job->together && shard)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{shard}} cannot split this work, as its result depends on all inputs");
    return pt_inputs_shard(&job->inputs, shard, error);
}

/* Whether `prepare` can succeed only once a task has said which files the filters read. */
static bool awaits_files(const pt_job *job) {
    for (size_t i = 0; i < job->sides->len; i++) {
        const pt_side_input *side = &g_array_index(job->sides, pt_side_input, i);
        if (side->param->type != PT_PARAM_IMAGE && side->pattern.kind != PT_ONE_FILE)
            return true;
    }
    return false;
}

/* The caller's chain is prepared first, so that it keeps its models for its next job. The reading
 * options move from the copy to the readers. */
static bool copy_chain(pt_job *job, pt_error **error) {
    if (!job->generates && !awaits_files(job) && !pt_chain_prepare(job->given, error))
        return false;
    job->chain = pt_chain_copy(job->given, error);
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_READING); job->chain && *option;
         option++) {
        const char *key = (*option)->key, *value = pt_chain_get(job->given, key);
        if (!value)
            continue;
        g_ptr_array_add(job->reading, (void *)key);
        g_ptr_array_add(job->reading, (void *)value);
        pt_chain_set(job->chain, key, NULL, NULL);
    }
    g_ptr_array_add(job->reading, NULL);
    return job->chain != NULL;
}

static bool attach_points(pt_job *job, pt_error **error) {
    size_t count = job->inputs.list->len;
    if (!job->generates || !count)
        return true;
    const pt_descriptor *about = pt_job_filter(job, 0);
    const pt_param *const *param = about->params;
    while (*param && (*param)->type != PT_PARAM_POINTS)
        param++;
    if (!*param)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s reads no input", about->name);
    g_autofree const char **paths = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        paths[i] = pt_inputs_at(&job->inputs, i)->path;
    job->points = pt_point_reader_open(job->context, paths, count, error);
    return job->points && pt_filter_set_points(pt_chain_filter(job->chain, 0), (*param)->key,
                                               pt_point_reader_points(job->points), error);
}

/* A missing device is one error, not one for each file. */
static bool try_device(pt_context *context, pt_error **error) {
    uint8_t pixel = 0;
    pt_format format = pt_format_make(1, 1, 1, PT_U8);
    pt_chain *copy = pt_chain_new(error);
    pt_image *image = copy ? pt_image_wrap(&format, &pixel, 0, error) : NULL, *result = NULL;
    bool works = image && pt_apply(context, copy, pt_image_input(image), &result, NULL, error);
    pt_image_free(&result);
    pt_image_free(&image);
    pt_chain_free(&copy);
    return works;
}

static bool has_encoding_options(const pt_job *job) {
    const pt_param *const *option = pt_chain_options(PT_CHAIN_ENCODING);
    while (*option && !pt_chain_get(job->given, (*option)->key))
        option++;
    return *option != NULL;
}

/* Likewise an option that one of the outputs' formats cannot take. */
static bool try_encoding(const pt_job *job, pt_error **error) {
    size_t count = job->image && has_encoding_options(job) ? job->inputs.list->len : 0;
    for (size_t i = 0; i < count; i++) {
        const pt_named_input *input = pt_inputs_at(&job->inputs, i);
        pt_writer *writer =
            input->is_foreign ? NULL : pt_target_open_writer(job, input, 0, NULL, error);
        if (!writer && !input->is_foreign)
            return false;
        pt_writer_close(&writer);
    }
    return true;
}

static bool run(pt_job *job, pt_error **error) {
    if (!check_inputs(job, error) || !pt_targets_choose(job, error) ||
        !pt_side_inputs_list(job, error) || !pt_job_guard_files(job, error) ||
        !take_shard(job, error))
        return false;
    if (!copy_chain(job, error) || !pt_side_inputs_attach(job, error) ||
        !attach_points(job, error) || (!awaits_files(job) && !pt_chain_prepare(job->chain, error)))
        return false;
    bool is_batch = !job->together && job->inputs.list->len > 1;
    return (!is_batch || (try_encoding(job, error) && try_device(job->context, error))) &&
           pt_journal_start(job, error) && pt_job_run_tasks(job, error);
}

bool pt_run_job(pt_context *context, const pt_chain *chain, const char *const *inputs,
                const char *const *settings, const pt_job_observer *observer, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    const pt_param *const *lists[] = {pt_job_options(PT_JOB_OUTPUT), pt_job_options(PT_JOB_INPUTS),
                                      pt_job_options(PT_JOB_BATCH), NULL};
    if (!pt_settings_check(settings, lists, error))
        return false;
    const char *output = pt_setting(settings, "output");
    g_autofree char *output_folder = output ? pt_pattern_folder(pt_pattern_of(output)) : NULL;
    pt_job job;
    start(&job, context, chain, settings, observer);
    bool done =
        pt_inputs_gather(&job.inputs, inputs, settings, output_folder, error) && run(&job, error);
    end(&job, done);
    return done;
}

bool pt_run_files(pt_context *context, const pt_chain *chain, const char *input, const char *output,
                  const pt_observer *observer, pt_error **error) {
    const char *settings[] = {output ? "output" : NULL, output, NULL};
    pt_job job;
    start(&job, context, chain, settings, NULL);
    job.is_plain = true;
    pt_adopt(&job.observer, sizeof job.observer, observer);
    if (input)
        pt_inputs_add(&job.inputs, input);
    bool done = run(&job, error);
    end(&job, done);
    return done;
}
