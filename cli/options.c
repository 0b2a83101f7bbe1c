#include "options.h"

#include <glib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

static const pt_param *const output_options[] = {
    CLI_PARAM("output", PT_PARAM_TEXT, "PATH",
              .help = "Where the result goes: a file, - for standard output, a folder, or a "
                      "template with {dir}, {stem} and {ext}."),
    CLI_PARAM("format", PT_PARAM_TEXT, "NAME",
              .help = "The output's format, whatever its extension: png, tiff, jpeg or npy for an "
                      "image; csv, json, npy, png or svg for a table.",
              CHOICES("png", "tiff", "jpeg", "npy", "csv", "json", "svg")),
    NULL,
};

static const pt_param *const encoding_options[] = {
    CLI_PARAM("compression", PT_PARAM_TEXT, "NAME",
              .help = "How PNG or TIFF output is compressed, such as none, deflate, deflate:9 or, "
                      "in TIFF, lzw or zstd."),
    CLI_PARAM("quality", PT_PARAM_INT, "N", .help = "The quality of JPEG output, by default 90.",
              .minimum = 1, .maximum = 100),
    CLI_PARAM("strip", PT_PARAM_BOOL, NULL, .help = "Leave the input's metadata out."),
    NULL,
};

static const pt_param *const page_options[] = {
    CLI_PARAM("page", PT_PARAM_INT, "N", .help = "Read only this page, counting from 0.",
              .maximum = UINT32_MAX),
    NULL,
};

static const pt_param *const input_options[] = {
    CLI_PARAM("recursive", PT_PARAM_BOOL, NULL, .help = "Descend into the folders of a folder."),
    CLI_PARAM("files-from", PT_PARAM_TEXT, "FILE",
              .help = "Read more input names from this file, one a line; - is standard input."),
    CLI_PARAM("null", PT_PARAM_BOOL, NULL,
              .help = "The names of --files-from end with a zero byte, as from find -print0."),
    CLI_PARAM("shard", PT_PARAM_TEXT, "I/N",
              .help = "Take only part I of N of the inputs, counting from 0."),
    NULL,
};

static const pt_param *const batch_options[] = {
    CLI_PARAM("skip-existing", PT_PARAM_BOOL, NULL,
              .help = "Pass over each input whose output exists, to resume a batch."),
    CLI_PARAM("log", PT_PARAM_TEXT, "FILE", .help = "Write one line of JSON about each input."),
    NULL,
};

static const pt_param *const general_options[] = {
    CLI_PARAM("device", PT_PARAM_TEXT, "NAME",
              .help = "auto (the default, or PIXTALLY_DEVICE), cpu, opencl, gpu, all (every GPU), "
                      "or an index from 'pixtally devices'. Only auto falls back.",
              CHOICES("auto", "cpu", "opencl", "gpu", "all")),
    CLI_PARAM("threads", PT_PARAM_TEXT, "N",
              .help = "How many threads work. The default respects affinity and cgroups."),
    CLI_PARAM("memory", PT_PARAM_TEXT, "SIZE",
              .help = "The whole process's budget for pixel data, such as 128M or 2G."),
    CLI_PARAM("limit-pixels", PT_PARAM_TEXT, "N",
              .help = "Refuse a page with more pixels than this. The default is 2^32."),
    CLI_PARAM("verbose", PT_PARAM_BOOL, NULL,
              .help = "Name the device that ran each step, and say where the time went."),
    CLI_PARAM("quiet", PT_PARAM_BOOL, NULL, .help = "Print no notes, warnings or progress."),
    CLI_PARAM("help", PT_PARAM_BOOL, NULL, .help = "Describe the command."),
    CLI_PARAM("version", PT_PARAM_BOOL, NULL, .help = "Print the version."),
    NULL,
};

static const struct {
    char letter;
    const char *key;
} letters[] = {{'o', "output"},  {'r', "recursive"}, {'0', "null"},
               {'v', "verbose"}, {'q', "quiet"},     {'h', "help"}};

static const pt_param *const *converter_options(void) {
    static const pt_param *const none[] = {NULL};
    const pt_descriptor *converter = pt_descriptor_find(CLI_CONVERTER, NULL);
    return converter ? converter->params : none;
}

const pt_param *const *cli_group_options(unsigned group) {
    switch (group) {
    case CLI_GROUP_OUTPUT:
        return output_options;
    case CLI_GROUP_ENCODING:
        return encoding_options;
    case CLI_GROUP_SAMPLES:
        return converter_options();
    case CLI_GROUP_PAGE:
        return page_options;
    case CLI_GROUP_INPUTS:
        return input_options;
    case CLI_GROUP_BATCH:
        return batch_options;
    default:
        return general_options;
    }
}

const pt_param *cli_option_find(const pt_param *const *list, const char *key) {
    for (; list && *list; list++)
        if (strcmp((*list)->key, key) == 0)
            return *list;
    return NULL;
}

const pt_param *cli_shared_option(const char *key, unsigned *group) {
    for (*group = 1; *group & CLI_GROUP_ALL; *group <<= 1) {
        const pt_param *option = cli_option_find(cli_group_options(*group), key);
        if (option)
            return option;
    }
    return NULL;
}

char cli_option_letter(const pt_param *option) {
    for (size_t i = 0; i < PT_COUNT(letters); i++)
        if (cli_option_of_letter(letters[i].letter) == option)
            return letters[i].letter;
    return 0;
}

const pt_param *cli_option_of_letter(char letter) {
    unsigned group;
    for (size_t i = 0; i < PT_COUNT(letters); i++)
        if (letters[i].letter == letter)
            return cli_shared_option(letters[i].key, &group);
    return NULL;
}

static bool check_number(const pt_param *option, const char *value, pt_error **error) {
    bool whole = option->type == PT_PARAM_INT;
    int64_t integer;
    double number;
    if (!pt_parse_real(value, &number) || (whole && !pt_parse_int(value, &integer)))
        return pt_fail(error, PT_ERROR_ARGUMENT, "--%s takes a %snumber, not '%s'", option->key,
                       whole ? "whole " : "", value);
    char limit[PT_REAL_TEXT_SIZE];
    bool low = number < option->minimum;
    if (low || number > option->maximum)
        return pt_fail(error, PT_ERROR_ARGUMENT, "--%s must be at %s %s, not %s", option->key,
                       low ? "least" : "most",
                       pt_real_text(low ? option->minimum : option->maximum, limit), value);
    return true;
}

bool cli_option_check(const pt_param *option, const char *value, pt_error **error) {
    bool flag;
    if (option->type == PT_PARAM_INT || option->type == PT_PARAM_REAL)
        return check_number(option, value, error);
    if (option->type == PT_PARAM_BOOL && !pt_parse_bool(value, &flag))
        return pt_fail(error, PT_ERROR_ARGUMENT, "--%s is true or false, not '%s'", option->key,
                       value);
    if (option->type == PT_PARAM_CHOICE && !g_strv_contains(option->choices, value)) {
        g_autofree char *choices = g_strjoinv(", ", (char **)option->choices);
        return pt_fail(error, PT_ERROR_ARGUMENT, "--%s is one of %s, not '%s'", option->key,
                       choices, value);
    }
    return true;
}
