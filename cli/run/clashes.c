#include "run/clashes.h"

#include <pixtally/plugin.h>
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "places.h"
#include "walk.h"

typedef struct claim {
    const char *place;        /* the same for every spelling of one path */
    const cli_target *target; /* NULL for the log */
    const cli_input *input;   /* NULL for a file that all inputs share */
} claim;

typedef struct survey {
    GArray *claims; /* sorted by place */
    GStringChunk *strings;
    char *folder, *real_folder; /* the latest, since neighbours share theirs */
} survey;

static char *place_of(survey *s, const char *path) {
    if (strcmp(path, "-") == 0)
        return g_strdup(path);
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return cli_resolve(path);
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (g_strcmp0(folder, s->folder) != 0) {
        g_free(s->folder);
        g_free(s->real_folder);
        s->folder = g_strdup(folder);
        s->real_folder = cli_resolve(folder);
    }
    return g_strconcat(s->real_folder, "/", name, NULL);
}

static void add_claim(survey *s, const char *path, const cli_target *target,
                      const cli_input *input) {
    g_autofree char *place = place_of(s, path);
    claim entry = {g_string_chunk_insert(s->strings, place), target, input};
    if (strcmp(place, "/dev/null") != 0)
        g_array_append_val(s->claims, entry);
}

static int by_place(const void *a, const void *b) {
    return strcmp(((const claim *)a)->place, ((const claim *)b)->place);
}

static void gather_claims(survey *s, const cli_call *call, const cli_targets *targets,
                          const cli_inputs *inputs) {
    g_array_set_size(s->claims, 0);
    g_string_chunk_clear(s->strings);
    for (const cli_target *target = targets->list; target < targets->list + targets->count;
         target++) {
        if (target->kind == CLI_TO_FILE)
            add_claim(s, target->path, target, NULL);
        for (size_t i = 0; target->kind != CLI_TO_FILE && i < inputs->list->len; i++) {
            g_autofree char *path = cli_target_path(target, cli_input_at(inputs, i));
            add_claim(s, path, target, cli_input_at(inputs, i));
        }
    }
    if (cli_value(call, "log"))
        add_claim(s, cli_value(call, "log"), NULL, NULL);
    g_array_sort(s->claims, by_place);
}

/* A claim on the file at `path`, other than that of `owner`'s image. */
static const claim *find_threat(survey *s, const char *path, const cli_input *owner) {
    if (strcmp(path, "-") == 0 || !s->claims->len)
        return NULL;
    g_autofree char *place = place_of(s, path);
    const claim wanted = {.place = place}, *all = &g_array_index(s->claims, claim, 0);
    const claim *at = bsearch(&wanted, all, s->claims->len, sizeof *all, by_place);
    while (at && at > all && by_place(at - 1, &wanted) == 0)
        at--;
    for (; at && at < all + s->claims->len && by_place(at, &wanted) == 0; at++) {
        bool own = owner && (at->input ? at->input == owner : !owner->found);
        if (!own || !at->target || at->target->table)
            return at;
    }
    return NULL;
}

static void drop_earlier_results(survey *s, cli_inputs *inputs) {
    GArray *kept = g_array_new(false, false, sizeof(cli_input));
    for (size_t i = 0; i < inputs->list->len; i++) {
        const cli_input *input = cli_input_at(inputs, i);
        const claim *threat = input->found ? find_threat(s, input->path, input) : NULL;
        if (!threat || !threat->target || threat->input == input)
            g_array_append_vals(kept, input, 1);
    }
    g_array_unref(inputs->list);
    inputs->list = kept;
}

static bool refuse_twice_written(const survey *s, pt_error **error) {
    for (size_t i = 1; i < s->claims->len; i++) {
        const claim *b = &g_array_index(s->claims, claim, i), *a = b - 1;
        if (by_place(a, b) != 0)
            continue;
        g_autofree char *path = cli_target_path(a->target, a->input);
        if (a->input && b->input && a->input != b->input)
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "%s and %s would both be written to %s; rename one, or give -o a "
                           "template that keeps them apart",
                           a->input->path, b->input->path, path);
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "two outputs would both be written to %s; give each a file of its own",
                       strcmp(path, "-") == 0 ? "standard output" : path);
    }
    return true;
}

static bool spare(survey *s, const char *path, const cli_input *input, pt_error **error) {
    const claim *threat = path ? find_threat(s, path, input) : NULL;
    if (threat && threat->input && threat->input != input)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s is an input, but the result of %s would replace it; choose another "
                       "output, or add --skip-existing if an earlier run made it",
                       path, threat->input->path);
    return !threat ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s is an input, but an output would replace it; choose another output", path);
}

/* Any text that a filter is given may name a file, such as a model. */
static bool spare_named_files(survey *s, const pt_filter *filter, pt_error **error) {
    for (const pt_param *const *param = pt_filter_descriptor(filter)->params; *param; param++) {
        const char *text = pt_filter_text(filter, (*param)->key);
        if ((*param)->type == PT_PARAM_TEXT && text && g_file_test(text, G_FILE_TEST_IS_REGULAR) &&
            !spare(s, text, NULL, error))
            return false;
    }
    return true;
}

static bool refuse_lost_inputs(survey *s, const cli_call *call, const cli_inputs *inputs,
                               pt_error **error) {
    for (size_t i = 0; i < inputs->list->len; i++)
        if (!spare(s, cli_input_at(inputs, i)->path, cli_input_at(inputs, i), error))
            return false;
    for (size_t i = 0; i < call->settings->len; i++) {
        const cli_setting *setting = &g_array_index(call->settings, cli_setting, i);
        const claim *threat =
            setting->option->type == PT_PARAM_IMAGE ? find_threat(s, setting->value, NULL) : NULL;
        /* It stays open, so an image may take its name. */
        if (threat && (!threat->target || threat->target->table))
            return spare(s, setting->value, NULL, error);
    }
    for (size_t step = 0; step < pt_chain_length(call->chain); step++)
        if (!spare_named_files(s, pt_chain_filter(call->chain, step), error))
            return false;
    return spare(s, cli_value(call, "files-from"), NULL, error);
}

/* Once no input is under another's threat, any claim on one is that of its own image. With
 * --skip-existing, such an input would pass for done. */
static bool check_in_place(survey *s, const cli_inputs *inputs, bool skips, bool *in_place,
                           pt_error **error) {
    const char *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inputs->list->len; i++) {
        const char *path = cli_input_at(inputs, i)->path;
        if (find_threat(s, path, NULL) && !count++)
            example = path;
    }
    *in_place = count > 0;
    if (!count || !skips)
        return true;
    if (count == inputs->list->len)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s is its own output, so --skip-existing would always pass over it; choose "
                       "another output",
                       example);
    cli_say(CLI_NOTE, "--skip-existing passes over inputs that are their own output, such as %s",
            example);
    return true;
}

/* `histogram --log a.png b.png` looks as if it asked for a logarithmic scale. */
static bool check_log_name(const char *log, pt_error **error) {
    return !log || !pt_codec_find(cli_extension(log)) ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s: --log names a file for lines of JSON, but this is an image's name", log);
}

bool cli_refuse_clashes(const cli_call *call, const cli_targets *targets, cli_inputs *inputs,
                        bool *in_place, pt_error **error) {
    bool skips = cli_flag(call, "skip-existing");
    survey s = {.claims = g_array_new(false, false, sizeof(claim)),
                .strings = g_string_chunk_new(4096)};
    if (skips) {
        gather_claims(&s, call, targets, inputs);
        drop_earlier_results(&s, inputs);
    }
    gather_claims(&s, call, targets, inputs);
    bool clear = refuse_twice_written(&s, error) && refuse_lost_inputs(&s, call, inputs, error) &&
                 check_log_name(cli_value(call, "log"), error) &&
                 check_in_place(&s, inputs, skips, in_place, error);
    g_array_unref(s.claims);
    g_string_chunk_free(s.strings);
    g_free(s.folder);
    g_free(s.real_folder);
    return clear;
}
