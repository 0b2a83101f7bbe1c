#include "jobs/inputs.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/value.h"
#include "jobs/paths.h"
#include "jobs/walk.h"

void pt_inputs_init(pt_inputs *inputs, pt_reporter *reporter) {
    *inputs = (pt_inputs){g_array_new(false, false, sizeof(pt_named_input)),
                          g_string_chunk_new(4096), .reporter = reporter};
}

void pt_inputs_free(pt_inputs *inputs) {
    g_clear_pointer(&inputs->list, g_array_unref);
    g_clear_pointer(&inputs->strings, g_string_chunk_free);
}

static void add(pt_inputs *inputs, const char *path, size_t relative_from, bool found) {
    const char *kept = g_string_chunk_insert(inputs->strings, path);
    pt_named_input input = {kept, kept + relative_from, .found = found,
                            .is_foreign = found && pt_is_foreign_image(path)};
    g_array_append_val(inputs->list, input);
}

void pt_inputs_add(pt_inputs *inputs, const char *path) {
    const char *slash = strrchr(path, '/');
    add(inputs, path, slash ? (size_t)(slash + 1 - path) : 0, false);
}

static void add_found(void *inputs, const char *path, const char *relative) {
    add(inputs, path, (size_t)(relative - path), true);
}

static void report_folder(void *user, const char *path, const char *reason) {
    pt_inputs *inputs = user;
    pt_report(inputs->reporter, PT_REPORT_FAILURE, "%s: cannot read the folder: %s", path, reason);
    inputs->unreadable++;
}

static void add_name(pt_inputs *inputs, const pt_walker *walker, const char *path) {
    if (pt_path_is_folder(path)) {
        inputs->several = true;
        inputs->others += pt_walk(path, walker);
    } else {
        pt_inputs_add(inputs, path);
    }
}

/* The end of `path` below `base`, as they are spelled or else where they lead; NULL if it is
 * outside. */
static char *path_below(const char *path, const char *base) {
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    for (int resolved = 0; resolved < 2; resolved++) {
        g_autofree char *root =
            resolved ? pt_path_resolve(base) : g_canonicalize_filename(base, NULL);
        g_autofree char *parent =
            resolved ? pt_path_resolve(folder) : g_canonicalize_filename(folder, NULL);
        if (pt_path_is_within(parent, root))
            return g_build_filename("/", parent + strlen(root), name, NULL);
    }
    return NULL;
}

/* A listed file's place follows from its own name, so that a retry of a few puts them where they
 * were. */
static void place_listed(pt_inputs *inputs, pt_named_input *input, const char *base) {
    g_autofree char *framed = g_strconcat("/", input->path, "/", NULL);
    g_autofree char *place = base ? path_below(input->path, base) : NULL;
    input->is_placeless = base ? !place : strstr(framed, "/../") != NULL;
    g_autofree char *whole = g_canonicalize_filename(place ? place : input->path, "/");
    input->relative = g_string_chunk_insert(inputs->strings, whole + strspn(whole, "/"));
}

static bool add_listed(pt_inputs *inputs, const pt_walker *walker, const char *const *settings,
                       pt_error **error) {
    g_auto(GStrv) names = pt_read_name_list(pt_setting(settings, "files-from"),
                                            pt_setting_flag(settings, "null"), error);
    size_t first = inputs->list->len;
    for (char **name = names; name && *name; name++)
        add_name(inputs, walker, pt_path_is_standard(*name) ? "./-" : *name);
    for (size_t i = first; i < inputs->list->len; i++)
        place_listed(inputs, pt_inputs_at(inputs, i), pt_setting(settings, "base"));
    return names != NULL;
}

bool pt_inputs_gather(pt_inputs *inputs, const char *const *names, const char *const *settings,
                      const char *avoid, pt_error **error) {
    const char *list = pt_setting(settings, "files-from");
    size_t count = names ? g_strv_length((char **)names) : 0,
           pipes = list && pt_path_is_standard(list);
    for (size_t i = 0; i < count; i++) {
        if (!*names[i])
            return pt_fail(error, PT_ERROR_ARGUMENT, "an input's name is empty");
        pipes += pt_path_is_standard(names[i]);
    }
    if (pipes > 1)
        return pt_fail(error, PT_ERROR_ARGUMENT, "standard input (-) can be read only once");
    if (!list && pt_setting(settings, "base"))
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{base}} goes with {{files-from}}");
    inputs->several = count > 1 || list;
    pt_walker walker = {pt_setting_flag(settings, "recursive"), avoid, add_found, report_folder,
                        inputs};
    for (size_t i = 0; i < count; i++)
        add_name(inputs, &walker, names[i]);
    if (list && !add_listed(inputs, &walker, settings, error))
        return false;
    if (inputs->list->len || !inputs->several)
        return true;
    if (!count)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s: the list names no images", list);
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   walker.recursive
                       ? "%s: no images in this folder"
                       : "%s: no images in this folder; {{recursive}} looks in its folders too",
                   names[0]);
}

void pt_inputs_keep(pt_inputs *inputs, bool (*wanted)(void *user, const pt_named_input *input),
                    void *user) {
    size_t kept = 0;
    for (size_t i = 0; i < inputs->list->len; i++)
        if (wanted(user, pt_inputs_at(inputs, i)))
            *pt_inputs_at(inputs, kept++) = *pt_inputs_at(inputs, i);
    g_array_set_size(inputs->list, kept);
}

/* FNV-1a, then mixed so that similar names spread evenly. Machines with different versions share
 * one batch, so this can never change. */
static uint64_t stable_hash(const char *text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

typedef struct shard {
    int64_t index, count;
} shard;

static bool is_in_shard(void *user, const pt_named_input *input) {
    const shard *part = user;
    return stable_hash(input->relative) % (uint64_t)part->count == (uint64_t)part->index;
}

bool pt_inputs_shard(pt_inputs *inputs, const char *text, pt_error **error) {
    if (!text)
        return true;
    g_auto(GStrv) numbers = g_strsplit(text, "/", 2);
    shard part;
    if (g_strv_length(numbers) < 2 || !pt_parse_int(numbers[0], &part.index) ||
        !pt_parse_int(numbers[1], &part.count) || part.index < 0 || part.index >= part.count)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{shard}} takes I/N with I from 0 to N - 1, such as 0/4, not '%s'", text);
    pt_inputs_keep(inputs, is_in_shard, &part);
    return true;
}

bool pt_inputs_summarize(const pt_inputs *inputs, size_t failed, size_t skipped, double seconds,
                         pt_error **error) {
    size_t files = inputs->list->len, folders = inputs->unreadable;
    pt_report_other_files(inputs->reporter, inputs->others);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%zu of %zu files done in %.2f s", files - failed - skipped, files,
                    seconds);
    if (skipped)
        g_string_append_printf(line, ", %zu skipped", skipped);
    if (failed)
        g_string_append_printf(line, ", %zu failed", failed);
    if (folders)
        g_string_append_printf(line, ", %zu folder%s not read", folders, folders > 1 ? "s" : "");
    if (failed || folders)
        return pt_fail(error, PT_ERROR_DATA, "%s", line->str);
    pt_report(inputs->reporter, PT_REPORT_DETAIL, "%s", line->str);
    return true;
}

bool pt_input_check_format(const pt_named_input *input, pt_error **error) {
    if (!input->is_foreign)
        return true;
    pt_fail(error, PT_ERROR_UNSUPPORTED, "images of this format (.%s) cannot be read",
            pt_path_extension(input->path));
    return pt_error_name_file(error, input->path);
}

pt_reader *pt_open_image(pt_context *context, const char *path, const char *const *settings,
                         pt_error **error) {
    pt_reader *reader = pt_reader_open(context, path, error);
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_READING); *option; option++) {
        const char *value = pt_setting(settings, (*option)->key);
        if (reader && value && !pt_reader_set(reader, (*option)->key, value, error))
            pt_reader_close(&reader);
    }
    return reader;
}

pt_reader *pt_open_side_image(pt_context *context, const char *key, const char *path,
                              const char *page, pt_error **error) {
    pt_reader *reader = pt_reader_open(context, path, error);
    if (reader && pt_reader_set(reader, "reread", "true", error) &&
        pt_reader_set(reader, "upright", "true", error) &&
        (!page || pt_reader_input(reader)->frames == 1 ||
         pt_reader_set(reader, "page", page, error)))
        return reader;
    pt_reader_close(&reader);
    pt_error_prefix(error, "{{%s}}: ", key);
    return NULL;
}
