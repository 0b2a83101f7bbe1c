/* The list of the files that a chain's job touches. */
#include <pthread.h>

#include "base/value.h"
#include "io/sidecars/sidecars.h"
#include "jobs/file_list.h"
#include "jobs/journal.h"
#include "jobs/paths.h"
#include "jobs/side_inputs.h"
#include "jobs/targets.h"
#include "jobs/walk.h"

static void list_sidecars(pt_file_list *files, pt_file_use use, const char *image) {
    pt_sidecars sidecars = {0};
    if (image)
        (use == PT_DELETES ? pt_sidecars_find : pt_sidecars_find_read)(&sidecars, image);
    for (size_t i = 0; i < sidecars.count; i++)
        pt_file_list_add(files, use, sidecars.list[i].path, NULL, false);
    pt_sidecars_clear(&sidecars);
}

/* How many there will be is not known yet, but only those that exist can be lost. */
static void list_pages(const pt_job *job, pt_file_list *files, const pt_named_input *input) {
    for (uint64_t frame = 0;; frame++) {
        g_autofree char *path = pt_target_page_path(job, job->image, input, frame);
        if (frame && !g_file_test(path, G_FILE_TEST_EXISTS))
            return;
        pt_file_list_add(files, PT_REPLACES, path, input ? input->path : NULL, false);
        list_sidecars(files, PT_DELETES, path);
    }
}

static void list_outputs(const pt_job *job, pt_file_list *files) {
    const pt_inputs *inputs = &job->inputs;
    bool has_one_image =
        inputs->list->len == 1 && !job->generates && !pt_inputs_at(inputs, 0)->found;
    for (size_t t = 0; t < job->targets->len; t++) {
        const pt_target *target = pt_job_target(job, t);
        if (target->pattern.has_page) {
            if (target->pattern.kind == PT_ONE_FILE)
                list_pages(job, files, NULL);
            for (size_t i = 0; target->pattern.kind != PT_ONE_FILE && i < inputs->list->len; i++)
                if (!pt_inputs_at(inputs, i)->is_foreign)
                    list_pages(job, files, pt_inputs_at(inputs, i));
            continue;
        }
        if (target->pattern.kind == PT_ONE_FILE && (target->table || !has_one_image)) {
            pt_file_list_add(files, PT_REPLACES, target->pattern.text, NULL, false);
            list_sidecars(files, PT_DELETES, target->table ? NULL : target->pattern.text);
            continue;
        }
        for (size_t i = 0; i < inputs->list->len; i++) {
            const pt_named_input *input = pt_inputs_at(inputs, i);
            g_autofree char *path = input->is_foreign ? NULL : pt_target_path(job, target, input);
            pt_file_list_add(files, PT_REPLACES, path, input->path, !target->table);
            list_sidecars(files, PT_DELETES, target->table ? NULL : path);
        }
    }
    pt_file_list_add(files, PT_OVERWRITES, pt_setting(job->settings, "log"), NULL, false);
}

/* Any text that a chain is given may name a file, such as a model or a profile. */
static void list_named_file(const pt_param *param, const char *text, pt_file_list *files) {
    if (param->type == PT_PARAM_TEXT && text && g_file_test(text, G_FILE_TEST_IS_REGULAR))
        pt_file_list_add(files, PT_READS, text, NULL, false);
}

static void list_named_files(const pt_chain *chain, pt_file_list *files) {
    for (size_t step = 0; step < pt_chain_length(chain); step++) {
        const pt_filter *filter = pt_chain_filter(chain, step);
        for (const pt_param *const *param = pt_filter_descriptor(filter)->params; *param; param++)
            list_named_file(*param, pt_filter_text(filter, (*param)->key), files);
    }
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_SAMPLES); *option; option++)
        list_named_file(*option, pt_chain_get(chain, (*option)->key), files);
}

static void list_inputs(const pt_job *job, pt_file_list *files) {
    const pt_inputs *inputs = &job->inputs;
    for (size_t i = 0; i < inputs->list->len; i++) {
        const char *path = pt_inputs_at(inputs, i)->path;
        pt_file_list_add(files, PT_READS, path, path, true);
        /* Looking for them takes a dozen system calls, and new files cannot harm them. */
        if (pt_file_list_changes_a_file(files))
            list_sidecars(files, PT_CONSULTS, path);
    }
    for (size_t s = 0; s < job->sides->len; s++) {
        const pt_side_input *side = &g_array_index(job->sides, pt_side_input, s);
        if (side->pattern.kind == PT_ONE_FILE)
            pt_file_list_add(files, PT_READS, side->pattern.text, NULL, false);
        for (size_t i = 0; side->pattern.kind != PT_ONE_FILE && i < inputs->list->len; i++) {
            g_autofree char *path = pt_side_input_path(side, pt_inputs_at(inputs, i), NULL);
            pt_file_list_add(files, PT_READS, path, NULL, false);
        }
    }
    list_named_files(job->given, files);
    pt_file_list_add(files, PT_READS, pt_setting(job->settings, "files-from"), NULL, false);
}

static bool is_no_result(void *files, const pt_named_input *input) {
    return !input->found || !pt_file_list_writes_for_other(files, input->path, input->path);
}

/* A file in a folder that is another input's output was made by an earlier run. */
static void leave_out_earlier_results(pt_job *job) {
    g_autoptr(pt_file_list) outputs = pt_file_list_new();
    list_outputs(job, outputs);
    pt_inputs_keep(&job->inputs, is_no_result, outputs);
}

/* With skip-existing, an input that is its own output would pass for done. */
static bool mark_in_place(pt_job *job, pt_file_list *files, bool skips, pt_error **error) {
    const char *example = NULL;
    size_t count = 0;
    for (size_t i = 0; job->image && i < job->inputs.list->len; i++) {
        pt_named_input *input = pt_inputs_at(&job->inputs, i);
        input->in_place = pt_file_list_writes_for(files, input->path, input->path);
        if (input->in_place && !count++)
            example = input->path;
    }
    if (count && job->inputs.others && pt_chain_get(job->given, "drop"))
        pt_report(&job->reporter, PT_REPORT_NOTE,
                  "{{drop}} cleans only images: videos and other files here keep their metadata");
    if (!count || !skips)
        return true;
    if (count == job->inputs.list->len)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s is its own output, so {{skip-existing}} would always pass over it; "
                       "leave that out, as repeating "
                       "an interrupted batch in place finishes it",
                       example);
    pt_report(&job->reporter, PT_REPORT_NOTE,
              "inputs that are their own output, such as %s, count as done", example);
    return true;
}

/* `histogram --log a.png b.png` looks as if it asked for a logarithmic scale. */
static bool check_log_name(const char *log, pt_error **error) {
    return !log || !(pt_codec_find(pt_path_extension(log)) || pt_is_foreign_image(log)) ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s: {{log}} names a file for lines of JSON, but this is an image's name", log);
}

bool pt_job_guard_files(pt_job *job, pt_error **error) {
    bool skips = pt_setting_flag(job->settings, "skip-existing");
    if (!pt_journal_find(job, error))
        return false;
    if (skips)
        leave_out_earlier_results(job);
    g_autoptr(pt_file_list) files = pt_file_list_new();
    list_outputs(job, files);
    list_inputs(job, files);
    if (!pt_file_list_check(files, error) ||
        !check_log_name(pt_setting(job->settings, "log"), error) ||
        !mark_in_place(job, files, skips, error))
        return false;
    if (job->image && job->image->pattern.has_page)
        job->guarded = g_steal_pointer(&files);
    return true;
}

bool pt_job_guard_page(const pt_job *job, const char *path, pt_error **error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool is_read = pt_file_list_reads(job->guarded, path);
    pthread_mutex_unlock(&lock);
    return !is_read ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s is an input, but a page would replace it; choose another output", path);
}
