/* The options that every chain takes, and reading a chain from text. */
#include <glib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/words.h"
#include "engine/builtin.h"
#include "engine/filter.h"

static const pt_param *const format_options[] = {
    PT_OPTION("format", PT_PARAM_TEXT, "NAME",
              .help = "The output's format, whatever its extension: png, tiff, jpeg, webp, avif or "
                      "npy for an "
                      "image; csv, json, npy, png or svg for a table.",
              PT_CHOICES("png", "tiff", "jpeg", "webp", "avif", "npy", "csv", "json", "svg")),
    NULL,
};

static const pt_param *const encoding_options[] = {
    PT_OPTION("compression", PT_PARAM_TEXT, "NAME",
              .help = "How the output is compressed: none, deflate, deflate:9 or small in PNG and "
                      "TIFF; also lzw, zstd, jpeg or g4 in TIFF; lossless in WebP and AVIF."),
    PT_OPTION("quality", PT_PARAM_INT, "N",
              .help = "The quality of JPEG, WebP or AVIF output; by default 90, 80 and 60.",
              .minimum = 1, .maximum = 100),
    PT_OPTION("tile-size", PT_PARAM_INT, "N",
              .help = "Write TIFF in square tiles of this side, a multiple of 16; 0 writes strips.",
              .maximum = 8192),
    PT_OPTION("pyramid", PT_PARAM_CHOICE, "NAME",
              .help = "Add smaller levels to a tiled TIFF, each pooled 2 x 2 from the one before.",
              PT_CHOICES("mean", "max", "min", "nearest", "none")),
    PT_OPTION("keep-time", PT_PARAM_BOOL, NULL,
              .help = "Give the output its input's modification time."),
    PT_OPTION("strip", PT_PARAM_BOOL, NULL,
              .help = "Leave the input's metadata out, except what the pixels mean, such as a "
                      "profile that is not sRGB."),
    PT_OPTION("drop", PT_PARAM_TEXT, "LIST",
              .help = "Leave out this metadata: gps, exif, xmp, iptc, text, profile, or private, "
                      "which covers location, serial numbers, owner and previews."),
    NULL,
};

/* Readers take them in this order, because an array's axes decide what its pages are. */
static const pt_param *const reading_options[] = {
    PT_OPTION("input-axes", PT_PARAM_TEXT, "LETTERS",
              .help = "What the axes of an array or a plain stack mean, such as ZYX, or YXC for "
                      "plain bands without alpha."),
    PT_OPTION("nodata", PT_PARAM_REAL, "VALUE",
              .help = "The value that marks missing pixels, in place of the file's own; none "
                      "ignores that.",
              .flags = PT_PARAM_NODATA),
    PT_OPTION("page", PT_PARAM_INT, "N", .help = "Read only this page, counting from 0.",
              .maximum = UINT32_MAX),
    NULL,
};

const pt_param *const *pt_chain_options(pt_chain_group group) {
    static const pt_param *const none[] = {NULL};
    switch (group) {
    case PT_CHAIN_FORMAT:
        return format_options;
    case PT_CHAIN_ENCODING:
        return encoding_options;
    case PT_CHAIN_SAMPLES:
        return pt_builtin_find(PT_CONVERTER)->params;
    case PT_CHAIN_READING:
        return reading_options;
    }
    return none;
}

#define ALL_GROUPS                                                                                 \
    ((const pt_param *const *[]){format_options, encoding_options,                                 \
                                 pt_chain_options(PT_CHAIN_SAMPLES), reading_options, NULL})

const char *pt_chain_get(const pt_chain *chain, const char *key) {
    return pt_setting((const char *const *)chain->settings, key);
}

/* Returns how many strings are left. */
static size_t unset(pt_chain *chain, const char *key) {
    size_t kept = 0;
    for (char **setting = chain->settings; setting && *setting; setting += 2) {
        if (strcmp(setting[0], key) == 0) {
            pt_free(setting[1]);
        } else {
            chain->settings[kept++] = setting[0];
            chain->settings[kept++] = setting[1];
        }
    }
    if (chain->settings)
        chain->settings[kept] = NULL;
    return kept;
}

static bool set(pt_chain *chain, const pt_param *option, const char *value, pt_error **error) {
    char *text =
        pt_value_parse(option, value, &(pt_value){0}, error) ? pt_print(error, "%s", value) : NULL;
    if (!text)
        return false;
    size_t count = unset(chain, option->key);
    char **settings = pt_resize(chain->settings, count + 3, sizeof *settings, error);
    if (!settings) {
        pt_free(text);
        return false;
    }
    settings[count] = (char *)option->key;
    settings[count + 1] = text;
    settings[count + 2] = NULL;
    chain->settings = settings;
    return true;
}

bool pt_chain_set(pt_chain *chain, const char *key, const char *value, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    const pt_param *option = NULL;
    const pt_param *const *const *groups = ALL_GROUPS;
    for (size_t i = 0; !option && groups[i]; i++)
        option = pt_option_find(groups[i], key);
    if (!option)
        return pt_fail(error, PT_ERROR_ARGUMENT, "a chain has no option {{%s}}", key);
    if (!value)
        unset(chain, key);
    else if (!set(chain, option, value, error))
        return false;
    return !pt_option_find(pt_chain_options(PT_CHAIN_SAMPLES), key) ||
           pt_chain_renew_converter(chain, error);
}

static const pt_descriptor *take_name(void *chain, const char *name, pt_error **error) {
    const pt_filter *filter = pt_chain_add(chain, name, error);
    return filter ? filter->descriptor : NULL;
}

static bool take_option(void *user, const pt_param *option, bool is_own, const char *value,
                        pt_error **error) {
    pt_chain *chain = user;
    return is_own ? pt_filter_set(chain->filters[chain->length - 1], option->key,
                                  value ? value : "true", error)
                  : pt_chain_set(chain, option->key, value, error);
}

static bool refuse_operand(void *user, const char *word, pt_error **error) {
    (void)user;
    return pt_fail(error, PT_ERROR_ARGUMENT, "expected an option or 'then', not '%s'", word);
}

pt_chain *pt_chain_parse(const char *text, pt_error **error) {
    pt_chain *chain = pt_chain_new(error);
    if (!chain || !text[strspn(text, " \t\n")])
        return chain;
    g_auto(GStrv) words = NULL;
    pt_grammar grammar = {chain, ALL_GROUPS, NULL, take_name, take_option, refuse_operand};
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        pt_fail(error, PT_ERROR_ARGUMENT, "the chain has a quote that does not close, or no words");
    if (!words || !pt_words_parse(&grammar, (const char *const *)words, error))
        pt_chain_free(&chain);
    return chain;
}
