#include "inputs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "console.h"
#include "walk.h"

static void add(cli_inputs *inputs, const char *path, size_t relative_from, bool found) {
    const char *kept = g_string_chunk_insert(inputs->strings, path);
    cli_input input = {kept, kept + relative_from, found};
    g_array_append_val(inputs->list, input);
}

static void add_found(void *inputs, const char *path, const char *relative) {
    add(inputs, path, (size_t)(relative - path), true);
}

static void report_folder(void *inputs, const char *path, const char *reason) {
    cli_say(CLI_ERROR, "%s: cannot read the folder: %s", path, reason);
    ((cli_inputs *)inputs)->unreadable++;
}

static void add_operand(cli_inputs *inputs, const cli_walker *walker, const char *path) {
    const char *slash = strrchr(path, '/');
    if (cli_is_folder(path)) {
        inputs->several = true;
        cli_walk(path, walker);
    } else {
        add(inputs, path, slash ? (size_t)(slash + 1 - path) : 0, false);
    }
}

/* Listed files keep their places below the deepest folder that holds them all. */
static void place_listed(cli_inputs *inputs, size_t first) {
    g_autofree char *here = g_get_current_dir();
    const char *model = NULL;
    size_t common = 0;
    for (size_t i = first; i < inputs->list->len; i++) {
        cli_input *input = cli_input_at(inputs, i);
        g_autofree char *whole = g_canonicalize_filename(input->path, here);
        input->relative = g_string_chunk_insert(inputs->strings, whole);
        if (!model) {
            model = input->relative;
            common = strlen(model);
        }
        while (common && (model[common - 1] != '/' || strncmp(model, whole, common) != 0))
            common--;
    }
    for (size_t i = first; i < inputs->list->len; i++)
        cli_input_at(inputs, i)->relative += common;
}

static bool add_listed(cli_inputs *inputs, const cli_walker *walker, const char *list, char end,
                       pt_error **error) {
    FILE *file = strcmp(list, "-") == 0 ? stdin : fopen(list, "re");
    if (!file)
        return pt_fail(error, PT_ERROR_IO, "%s: cannot open the list: %s", list, g_strerror(errno));
    size_t first = inputs->list->len, capacity = 0;
    char *line = NULL;
    bool fine = true;
    for (ssize_t length; fine && (length = getdelim(&line, &capacity, end, file)) > 0;) {
        length -= line[length - 1] == end;
        length -= end && length && line[length - 1] == '\r';
        line[length] = '\0';
        const char *name = line + (g_str_has_prefix(line, "\xef\xbb\xbf") ? 3 : 0);
        if (strlen(line) != (size_t)length)
            fine = pt_fail(error, PT_ERROR_DATA, "%s: the list holds zero bytes; add -0", list);
        else if (*name)
            add_operand(inputs, walker, strcmp(name, "-") == 0 ? "./-" : name);
    }
    if (ferror(file))
        fine = pt_fail(error, PT_ERROR_IO, "%s: cannot read the list: %s", list, g_strerror(errno));
    free(line);
    if (file != stdin)
        fclose(file);
    place_listed(inputs, first);
    return fine;
}

static bool check_standard_input(const cli_call *call, pt_error **error) {
    size_t readers = g_strcmp0(cli_value(call, "files-from"), "-") == 0;
    for (size_t i = 0; i < call->operands->len; i++)
        readers += strcmp(call->operands->pdata[i], "-") == 0;
    for (size_t i = 0; i < call->settings->len; i++) {
        const cli_setting *setting = &g_array_index(call->settings, cli_setting, i);
        readers += setting->option->type == PT_PARAM_IMAGE && strcmp(setting->value, "-") == 0;
    }
    return readers < 2 ||
           pt_fail(error, PT_ERROR_ARGUMENT, "standard input (-) can be read only once");
}

bool cli_inputs_gather(cli_inputs *inputs, const cli_call *call, const char *avoid,
                       pt_error **error) {
    const char *list = cli_value(call, "files-from");
    *inputs = (cli_inputs){.list = g_array_new(false, false, sizeof(cli_input)),
                           .strings = g_string_chunk_new(4096),
                           .several = call->operands->len > 1 || list};
    if (!check_standard_input(call, error))
        return false;
    cli_walker walker = {cli_flag(call, "recursive"), avoid, add_found, report_folder, inputs};
    for (size_t i = 0; i < call->operands->len; i++)
        add_operand(inputs, &walker, call->operands->pdata[i]);
    if (list && !add_listed(inputs, &walker, list, cli_flag(call, "null") ? '\0' : '\n', error))
        return false;
    if (inputs->list->len || !inputs->several)
        return true;
    if (!call->operands->len)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s: the list names no images", list);
    return pt_fail(error, PT_ERROR_ARGUMENT, "%s: no images in this folder%s",
                   (const char *)call->operands->pdata[0],
                   walker.recursive ? "" : "; --recursive looks in its folders too");
}

void cli_inputs_free(cli_inputs *inputs) {
    g_clear_pointer(&inputs->list, g_array_unref);
    g_clear_pointer(&inputs->strings, g_string_chunk_free);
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

bool cli_inputs_shard(cli_inputs *inputs, const cli_call *call, pt_error **error) {
    const char *text = cli_value(call, "shard");
    if (!text)
        return true;
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    int64_t shard, shards;
    if (!parts[1] || !pt_parse_int(parts[0], &shard) || !pt_parse_int(parts[1], &shards) ||
        shard < 0 || shard >= shards)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "--shard takes I/N with I from 0 to N - 1, such as 0/4, not '%s'", text);
    size_t kept = 0;
    for (size_t i = 0; i < inputs->list->len; i++)
        if (stable_hash(cli_input_at(inputs, i)->relative) % (uint64_t)shards == (uint64_t)shard)
            *cli_input_at(inputs, kept++) = *cli_input_at(inputs, i);
    g_array_set_size(inputs->list, kept);
    return true;
}

pt_reader *cli_open_image(const cli_call *call, const char *path, pt_error **error) {
    const char *page = cli_value(call, "page");
    pt_reader *reader = pt_reader_open(call->context, path, error);
    if (reader && page && !pt_reader_set(reader, "page", page, error))
        pt_reader_close(&reader);
    return reader;
}
