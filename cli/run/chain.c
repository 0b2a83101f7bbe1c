#include "run/chain.h"

#include <pixtally/image.h>
#include <pixtally/points.h>
#include <string.h>

#include "run/batch.h"
#include "run/clashes.h"

/* The files behind the filters' parameters. */
typedef struct attachments {
    GPtrArray *images; /* of pt_reader */
    pt_point_reader *points;
} attachments;

static void close_reader(void *data) {
    pt_reader *reader = data;
    pt_reader_close(&reader);
}

static bool attach_image(cli_work *work, attachments *files, const cli_setting *setting,
                         pt_error **error) {
    const char *key = setting->option->key;
    pt_reader *reader = pt_reader_open(work->call->context, setting->value, error);
    if (!reader)
        return pt_error_prefix(error, "--%s: ", key);
    g_ptr_array_add(files->images, reader);
    /* A mask is drawn over the picture as it is shown. */
    work->upright |= strcmp(key, "mask") == 0;
    return pt_reader_set(reader, "reread", "true", error) &&
           pt_reader_set(reader, "upright", "true", error) &&
           pt_filter_set_input(pt_chain_filter(work->call->chain, setting->step), key,
                               pt_reader_input(reader), error);
}

static bool attach_settings(cli_work *work, attachments *files, pt_error **error) {
    const cli_call *call = work->call;
    for (size_t i = 0; i < call->settings->len; i++) {
        const cli_setting *setting = &g_array_index(call->settings, cli_setting, i);
        if (setting->option->type == PT_PARAM_IMAGE && !attach_image(work, files, setting, error))
            return false;
        if (setting->option->type == PT_PARAM_TABLE &&
            !pt_filter_set(pt_chain_filter(call->chain, setting->step), setting->option->key,
                           "true", error))
            return false;
    }
    return true;
}

static bool attach_points(const cli_work *work, attachments *files, pt_error **error) {
    size_t count = work->inputs.list->len;
    if (!work->generates || !count)
        return true;
    pt_filter *filter = pt_chain_filter(work->call->chain, 0);
    const pt_descriptor *about = pt_filter_descriptor(filter);
    const pt_param *const *param = about->params;
    while (param && *param && (*param)->type != PT_PARAM_POINTS)
        param++;
    if (!param || !*param)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s reads no input", about->name);
    g_autofree const char **paths = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        paths[i] = cli_input_at(&work->inputs, i)->path;
    files->points = pt_point_reader_open(work->call->context, paths, count, error);
    return files->points && pt_filter_set_points(filter, (*param)->key,
                                                 pt_point_reader_points(files->points), error);
}

static bool gather_inputs(cli_work *work, pt_error **error) {
    const cli_call *call = work->call;
    for (size_t i = 0; i < call->operands->len; i++) {
        const char *word = call->operands->pdata[i];
        if (!strchr(word, '.') && pt_descriptor_find(word, NULL) &&
            !g_file_test(word, G_FILE_TEST_EXISTS))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "%s: no such file; to chain the command, write 'then %s'", word, word);
    }
    g_autofree char *output_folder = cli_output_folder(call);
    if (!cli_inputs_gather(&work->inputs, call, output_folder, error))
        return false;
    return work->inputs.list->len || work->generates ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s needs an input: a file, a folder, or - for standard input",
                   call->about->name);
}

/* Whether the target can take what this many inputs make. */
static bool check_target(const cli_work *work, const cli_target *target, pt_error **error) {
    const cli_inputs *inputs = &work->inputs;
    bool many = inputs->list->len > 1, one_for_all = work->folds || target->table;
    if (target->kind != CLI_TO_FILE && work->together && one_for_all &&
        (many || work->generates || (work->folds && inputs->several)))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s: there is one result for all inputs, so name a file rather than a "
                       "folder or template",
                       target->path);
    if (target->kind == CLI_TO_FILE && !target->table && many && !work->together)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s and %s would both be written to %s; give -o a folder (out/) or a "
                       "template ('{stem}-new.{ext}'), or join commands with 'then'",
                       cli_input_at(inputs, 0)->path, cli_input_at(inputs, 1)->path, target->path);
    return true;
}

/* A shared table is written last and whole, so it would lack the rows of what was skipped. */
static bool check_resumable(const cli_work *work, pt_error **error) {
    const cli_target *shared = NULL;
    bool apart = false;
    for (size_t i = 0; i < work->targets.count; i++) {
        const cli_target *target = &work->targets.list[i];
        apart |= target->kind != CLI_TO_FILE;
        shared = target->kind == CLI_TO_FILE && !target->implied ? target : shared;
    }
    return !shared || !apart || work->together || !cli_flag(work->call, "skip-existing") ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s would lack the rows of the inputs that --skip-existing passes over; give "
                   "each input its own, with a folder or a template",
                   shared->path);
}

static bool choose_targets(cli_work *work, pt_error **error) {
    if (!cli_targets_choose(&work->targets, work->call, work->inputs.several, error))
        return false;
    work->tables = g_new0(cli_table *, work->targets.count);
    for (size_t i = 0; i < work->targets.count; i++) {
        const cli_target *target = &work->targets.list[i];
        if (!check_target(work, target, error))
            return false;
        if (!target->table)
            work->image = target;
        else if (target->kind == CLI_TO_FILE)
            work->tables[i] = cli_table_new(work->call->context);
        work->upright |= target->table != NULL;
    }
    return check_resumable(work, error);
}

/* After a device fails, `auto` reads all inputs of a run again, so none may have been replaced. */
static bool guard_files(cli_work *work, pt_error **error) {
    const cli_call *call = work->call;
    const char *option = cli_value(call, "device");
    const char *device = option ? option : g_getenv("PIXTALLY_DEVICE");
    bool may_start_again = !device || !*device || strcmp(device, "auto") == 0, in_place;
    if (!cli_refuse_clashes(call, &work->targets, &work->inputs, &in_place, error))
        return false;
    return !(in_place && may_start_again && work->together && !work->folds) ||
           pt_context_set(call->context, "device", "cpu", error);
}

static bool take_shard(cli_work *work, pt_error **error) {
    if (work->together && cli_value(work->call, "shard"))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "--shard cannot split this work, as its result depends on all inputs");
    return cli_inputs_shard(&work->inputs, work->call, error);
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

/* Likewise a compression that one of the outputs' formats lacks. */
static bool try_encoding(const cli_work *work, pt_error **error) {
    bool works = true;
    for (size_t i = 0; works && cli_value(work->call, "compression") && i < work->inputs.list->len;
         i++) {
        g_autofree char *path = cli_target_path(work->image, cli_input_at(&work->inputs, i));
        pt_writer *writer = cli_open_writer(work->call, path, work->image->format, error);
        works = writer;
        pt_writer_close(&writer);
    }
    return works;
}

static bool announce_batch(const cli_work *work, pt_error **error) {
    if (work->together || work->inputs.list->len < 2)
        return true;
    g_autofree char *files = g_strdup_printf("%u", work->inputs.list->len);
    return pt_context_set(work->call->context, "expected-frames", files, error) &&
           try_encoding(work, error) && try_device(work->call->context, error);
}

bool cli_run_chain(const cli_call *call, pt_error **error) {
    cli_work work = {
        .call = call,
        .upright = cli_chain_has(call->chain, PT_FILTER_UPRIGHT),
        .generates = cli_chain_has(call->chain, PT_FILTER_GENERATES),
        .folds = cli_chain_has(call->chain, PT_FILTER_FOLDS | PT_FILTER_GENERATES),
    };
    work.together = work.folds || pt_chain_spans_frames(call->chain);
    attachments files = {.images = g_ptr_array_new_with_free_func(close_reader)};

    bool done = gather_inputs(&work, error) && choose_targets(&work, error) &&
                guard_files(&work, error) && take_shard(&work, error) &&
                attach_settings(&work, &files, error) && attach_points(&work, &files, error) &&
                pt_chain_prepare(call->chain, error) && announce_batch(&work, error) &&
                cli_run_batch(&work, error);

    for (size_t i = 0; work.tables && i < work.targets.count; i++)
        cli_table_free(work.tables[i]);
    g_free(work.tables);
    g_free(work.targets.list);
    cli_inputs_free(&work.inputs);
    g_ptr_array_unref(files.images);
    pt_point_reader_close(&files.points);
    return done;
}
