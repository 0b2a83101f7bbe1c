#include "jobs/targets.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/value.h"
#include "io/codec.h"
#include "jobs/paths.h"

static const char *table_codec(const pt_target *target, const char *path, pt_error **error) {
    const char *name = target->format ? target->format : pt_path_extension(path);
    const char *codec = pt_table_codec(*name ? name : "csv");
    bool plots = target->filter->flags & PT_FILTER_PLOTS;
    if (codec && (plots || !pt_table_codec_plots(codec)))
        return codec;
    pt_fail(error, PT_ERROR_ARGUMENT, "%s: %s makes a table, which is written as %s, not as '%s'",
            target->implied ? "standard output" : path, target->filter->name,
            plots ? "csv, json, npy, png or svg" : "csv, json or npy", name);
    return NULL;
}

static bool can_write(const char *format) {
    return pt_codec_by_name(format)->create != NULL;
}

/* Metadata can be dropped in place from a format that cannot be written otherwise. */
static bool may_scrub(const pt_job *job, const char *format) {
    return pt_codec_by_name(format)->scrub && pt_chain_get(job->given, "drop");
}

static bool check_format(const pt_job *job, const pt_target *target, pt_error **error) {
    static const pt_named_input example = {.path = "a.png", .relative = "a.png"};
    g_autofree char *path = pt_target_path(job, target, &example);
    const char *name = target->format ? target->format : pt_path_extension(path);
    if (target->is_document)
        return (!pt_codec_find(name) &&
                strcmp(pt_table_codec(name) ? pt_table_codec(name) : "json", "json") == 0) ||
               pt_fail(error, PT_ERROR_ARGUMENT, "%s: %s writes JSON, not '%s'",
                       target->implied ? "standard output" : path, target->filter->name, name);
    const char *codec = target->table ? table_codec(target, path, error) : pt_codec_find(name);
    if (target->table && !codec)
        return false;
    bool is_text = target->table && strstr("csv json svg", codec);
    if (pt_path_is_standard(path) && !is_text && isatty(STDOUT_FILENO))
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "standard output is a terminal; redirect it, or give {{output}} a file's name");
    if (codec && !target->table && !can_write(codec) && !may_scrub(job, codec))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s: %s can only be read; write JPEG, AVIF or another format",
                       target->pattern.text, pt_codec_by_name(codec)->title);
    if (codec || (!target->format && pt_path_is_standard(path)))
        return true;
    if (target->format)
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "{{format}}: an image is written as png, tiff, jpeg, webp, avif or npy, not as '%s'",
            name);
    return pt_fail(
        error, PT_ERROR_ARGUMENT,
        "%s: the extension names no image format; use .png, .tif, .jpg, .webp, .avif or .npy, give "
        "{{format}}, or end a folder's name with /",
        target->pattern.text);
}

/* Whether the target can take what this many inputs make. */
static bool check_count(const pt_job *job, const pt_target *target, pt_error **error) {
    const pt_inputs *inputs = &job->inputs;
    bool many = inputs->list->len > 1, one_for_all = job->folds || target->table;
    if (target->table && target->pattern.has_page)
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "%s: only an image can be written page by page; a table has a column for the page",
            target->pattern.text);
    if (job->joins && !target->table && target->pattern.kind != PT_ONE_FILE)
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "%s: {{join}} makes one file, so name a file rather than a folder or template",
            target->pattern.text);
    if (target->pattern.kind != PT_ONE_FILE && job->together && one_for_all &&
        (many || job->generates || (job->folds && inputs->several)))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s: there is one result for all inputs, so name a file rather than a "
                       "folder or template",
                       target->pattern.text);
    if (target->pattern.kind == PT_ONE_FILE && !target->table && many && !job->together)
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "%s and %s would both be written to %s; give {{output}} a folder (out/) or a "
            "template ('{stem}-new.{ext}'), give {{join}} to make them its pages, or join commands "
            "with 'then'",
            pt_inputs_at(inputs, 0)->path, pt_inputs_at(inputs, 1)->path, target->pattern.text);
    return true;
}

static void add(pt_job *job, pt_target target, const char *path) {
    target.pattern = job->is_plain ? (pt_pattern){PT_ONE_FILE, path, false} : pt_pattern_of(path);
    bool unclaimed =
        !*pt_path_extension(path) && !pt_path_is_standard(path) && access(path, F_OK) != 0;
    if (!target.table && target.pattern.kind == PT_ONE_FILE && job->inputs.several && !job->folds &&
        !job->joins && !target.pattern.has_page && unclaimed)
        target.pattern.kind = PT_FOLDER;
    if (target.table && !target.is_document && target.pattern.kind == PT_ONE_FILE)
        target.rows = pt_rowset_new(job->context);
    g_array_append_val(job->targets, target);
}

/* Of several steps with a table, only the last is printed. */
static pt_target main_table(const pt_job *job) {
    for (size_t step = pt_chain_length(job->given); step--;) {
        const pt_descriptor *filter = pt_job_filter(job, step);
        if (filter->flags & PT_FILTER_MAKES_DOCUMENT)
            return (pt_target){
                .table = "document", .is_document = true, .step = step, .filter = filter};
        if (filter->table)
            return (pt_target){.table = filter->table, .step = step, .filter = filter};
        /* An earlier step's count of pixels would pass for the number of these objects. */
        if (filter->flags & PT_FILTER_MAKES_CLASSES)
            break;
    }
    return (pt_target){0};
}

static void add_extra_tables(pt_job *job) {
    for (size_t step = 0; step < pt_chain_length(job->given); step++) {
        const pt_descriptor *filter = pt_job_filter(job, step);
        for (const pt_param *const *param = filter->params; *param; param++) {
            const char *path = pt_filter_text(pt_chain_filter(job->given, step), (*param)->key);
            if ((*param)->type == PT_PARAM_TABLE && path && !pt_parse_bool(path, &(bool){false}))
                add(job, (pt_target){.table = (*param)->key, .step = step, .filter = filter}, path);
        }
    }
}

static bool prints(const pt_job *job) {
    for (size_t i = 0; i < job->targets->len; i++)
        if (pt_path_is_standard(pt_job_target(job, i)->pattern.text))
            return true;
    return g_strcmp0(pt_setting(job->settings, "log"), "-") == 0;
}

static bool refuse_encoding(const pt_job *job, pt_error **error) {
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_ENCODING); *option; option++)
        if (pt_chain_get(job->given, (*option)->key))
            return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} is for an image, but none is written",
                           (*option)->key);
    return !job->joins ||
           pt_fail(error, PT_ERROR_ARGUMENT, "{{join}} is for an image, but none is written");
}

static bool list_targets(pt_job *job, pt_error **error) {
    size_t length = pt_chain_length(job->given);
    const char *output = pt_setting(job->settings, "output"),
               *format = pt_chain_get(job->given, "format");
    const char *name = format ? format : output ? pt_path_extension(output) : "";
    pt_target table = main_table(job);
    bool has_image = !length || pt_job_filter(job, length - 1)->flags & PT_FILTER_MAKES_IMAGE;
    bool wants_table = table.table && (!output || (pt_table_codec(name) && !pt_codec_find(name)));

    if (has_image && !wants_table && output) {
        add(job, (pt_target){.format = format}, output);
        output = format = NULL;
    } else if (has_image && !wants_table && !job->is_plain) {
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "%s makes an image: say where it goes, with {{output=FILE}} or {{output=FOLDER/}}",
            length ? pt_job_filter(job, length - 1)->name : "the chain");
    } else if (!refuse_encoding(job, error)) {
        return false;
    }
    add_extra_tables(job);
    table.format = format;
    table.implied = !output;
    if (table.table && (output || (!job->is_plain && (!has_image || !prints(job)))))
        add(job, table, output ? output : "-");
    return true;
}

bool pt_targets_choose(pt_job *job, pt_error **error) {
    if (!list_targets(job, error))
        return false;
    for (size_t i = 0; i < job->targets->len; i++) {
        const pt_target *target = pt_job_target(job, i);
        if ((!job->is_plain && !pt_pattern_check(target->pattern, &job->inputs, error)) ||
            !check_format(job, target, error) || !check_count(job, target, error))
            return false;
        if (!target->table)
            job->image = target;
        job->upright |=
            target->table != NULL; /* a table's coordinates are those of the upright picture */
    }
    return true;
}

/* A lossy format would blur a mask's edges into values that select other pixels. */
static const char *inherited_format(const pt_job *job, const char *extension) {
    if (!can_write(extension))
        extension = "jpg";
    bool is_lossy = g_strcmp0(pt_codec_find(extension), "jpeg") == 0;
    return is_lossy && pt_job_has(job, PT_FILTER_MAKES_CLASSES) ? "png" : extension;
}

/* Whether the input's format cannot be written, and its own extension would lead back to it. */
static bool is_read_only_in_place(const pt_target *target, const pt_named_input *input) {
    const char *own = pt_path_extension(input->relative);
    if (target->format || !pt_codec_find(own) || can_write(own))
        return false;
    g_autofree char *path = pt_pattern_path(target->pattern, input, own, 0);
    g_autofree char *output = pt_path_resolve(path), *original = pt_path_resolve(input->path);
    return strcmp(output, original) == 0;
}

char *pt_target_page_path(const pt_job *job, const pt_target *target, const pt_named_input *input,
                          uint64_t frame) {
    g_autofree char *given = target->format ? g_ascii_strdown(target->format, -1) : NULL;
    const char *own = input ? pt_path_extension(input->relative) : "";
    /* TIFF holds whatever an input without a telling name may turn out to be. */
    const char *extension = target->is_document                    ? "json"
                            : target->table                        ? "csv"
                            : !input || !pt_codec_find(own)        ? "tif"
                            : is_read_only_in_place(target, input) ? own
                                                                   : inherited_format(job, own);
    /* One page of one file keeps its number. */
    const char *chosen = job->joins ? NULL : pt_chain_get(job->given, "page");
    int64_t page = 0;
    if (chosen && !job->folds)
        pt_parse_int(chosen, &page);
    return pt_pattern_path(target->pattern, input, given ? given : extension,
                           (uint64_t)page + frame);
}

char *pt_target_path(const pt_job *job, const pt_target *target, const pt_named_input *input) {
    return pt_target_page_path(job, target, input, 0);
}

bool pt_target_check_replaceable(const pt_job *job, const pt_named_input *input, pt_error **error) {
    const char *own = pt_path_extension(input->relative);
    if (!is_read_only_in_place(job->image, input) || may_scrub(job, own))
        return true;
    pt_fail(error, PT_ERROR_UNSUPPORTED,
            "%s can only be read, so nothing but {{drop}} changes it in place; write to another "
            "folder, or give {{format}} for a new file beside it",
            pt_codec_by_name(own)->title);
    return pt_error_name_file(error, input->path);
}

bool pt_target_exists(const pt_job *job, const pt_target *target, const pt_named_input *input) {
    g_autofree char *path = pt_target_path(job, target, input);
    return !pt_path_is_descriptor(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool pt_target_make_room(const pt_target *target, const char *path, pt_error **error) {
    return (target->pattern.kind == PT_ONE_FILE && !target->pattern.has_page) ||
           pt_path_make_parents(path, error);
}

pt_writer *pt_target_open_writer(const pt_job *job, const pt_named_input *input, uint64_t frame,
                                 pt_reader *model, pt_error **error) {
    g_autofree char *path = pt_target_page_path(job, job->image, input, frame);
    const char *codec = job->image->format;
    pt_page_info page = {.size = sizeof page, .codec = "npy"};
    if (!codec && pt_path_is_standard(path)) {
        if (model && !pt_reader_describe(model, 0, &page, error))
            return NULL;
        codec = inherited_format(job, page.codec);
    }
    pt_writer *writer = pt_writer_open(job->context, path, codec, error);
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_ENCODING); *option; option++) {
        const char *value = pt_chain_get(job->given, (*option)->key);
        if (writer && value && !pt_writer_set(writer, (*option)->key, value, error))
            pt_writer_close(&writer);
    }
    if (writer && model && !pt_writer_inherit(writer, model, error))
        pt_writer_close(&writer);
    return writer;
}

/* The table's name, with the flags that change its meaning: "sums, mean". */
static char *value_label(const pt_job *job, const pt_target *target) {
    const pt_filter *filter = pt_chain_filter(job->given, target->step);
    GString *label = g_string_new(target->table);
    for (const pt_param *const *param = target->filter->params; *param; param++)
        if ((*param)->type == PT_PARAM_BOOL && pt_filter_bool(filter, (*param)->key))
            g_string_append_printf(label, ", %s", (*param)->key);
    return g_string_free(label, false);
}

bool pt_target_write_table(const pt_job *job, const pt_target *target, pt_rowset *rows,
                           const pt_named_input *input, pt_error **error) {
    g_autofree char *path = pt_target_path(job, target, input), *y_label = value_label(job, target);
    bool is_main = g_strcmp0(target->table, target->filter->table) == 0;
    pt_table_style style = {
        .codec = table_codec(target, path, error),
        .file_column = (!input && job->inputs.several) ||
                       (is_main && target->filter->flags & PT_FILTER_NAMES_FILES),
        .bare = target->implied && !target->format,
        .title = target->filter->title,
        .y_label = y_label,
    };
    return style.codec && pt_target_make_room(target, path, error) &&
           pt_rowset_write(rows, job->context, &style, path, error);
}

bool pt_target_write_document(const pt_job *job, const pt_target *target, const void *bytes,
                              size_t size, const pt_named_input *input, pt_error **error) {
    g_autofree char *path = pt_target_path(job, target, input);
    return pt_target_make_room(target, path, error) &&
           pt_write_whole_file(path, bytes, size, error);
}
