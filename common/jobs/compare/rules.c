#include "jobs/compare/rules.h"

#include <fnmatch.h>
#include <string.h>

#include <pixtally/host.h>

#include "base/text.h"
#include "base/whole_file.h"
#include "base/words.h"
#include "jobs/compare/options.h"

enum { MAX_RULES_MIB = 64 };

static bool read_allowance(const char *text, compare_rules *rules, pt_error **error) {
    rules->allowance_is_percent = g_str_has_suffix(text, "%");
    g_autofree char *number = g_strndup(text, strlen(text) - rules->allowance_is_percent);
    int64_t whole;
    if (pt_parse_real(number, &rules->allowance) && rules->allowance >= 0 &&
        (rules->allowance_is_percent ? rules->allowance <= 100 : pt_parse_int(number, &whole)))
        return true;
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "{{allow}} takes a number of pixels or a share such as 0.1%%, not '%s'", text);
}

static bool add_ignored(const char *text, compare_rules *rules, pt_error **error) {
    uint64_t region[4];
    if (!pt_parse_region(text, region))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{ignore}} takes X,Y,WIDTH,HEIGHT in pixels, such as 0,0,80,20, not '%s'",
                       text);
    compare_box box = {region[0], region[1], region[0] + region[2], region[1] + region[3]};
    if (!rules->ignored)
        rules->ignored = g_array_new(false, false, sizeof box);
    g_array_append_val(rules->ignored, box);
    return true;
}

/* The value fits its option's type. A key that is no rule changes nothing. */
static bool apply_setting(compare_rules *rules, const char *key, const char *value,
                          pt_error **error) {
    if (strcmp(key, "allow") == 0)
        return read_allowance(value, rules, error);
    if (strcmp(key, "ignore") == 0)
        return add_ignored(value, rules, error);
    if (strcmp(key, "ignore-mask") == 0) {
        rules->mask = value;
        return g_file_test(value, G_FILE_TEST_EXISTS) ||
               pt_fail(error, PT_ERROR_IO, "{{ignore-mask}}: %s: there is no such file or folder",
                       value);
    }
    if (strcmp(key, "tolerance") == 0)
        pt_parse_real(value, &rules->tolerance);
    else if (strcmp(key, "sensitivity") == 0)
        pt_parse_real(value, &rules->sensitivity);
    else if (strcmp(key, "perceptual") == 0)
        pt_parse_bool(value, &rules->perceptual);
    else if (strcmp(key, "ignore-antialiasing") == 0)
        pt_parse_bool(value, &rules->ignore_antialiasing);
    else if (strcmp(key, "ignore-profile") == 0)
        pt_parse_bool(value, &rules->ignore_profile);
    return true;
}

static bool apply_settings(compare_rules *rules, const char *const *settings, pt_error **error) {
    for (; settings && *settings; settings += 2)
        if (!apply_setting(rules, settings[0], settings[1], error))
            return false;
    return true;
}

typedef struct line_reader {
    compare_rule *rule;
    const char *folder;
} line_reader;

static const pt_descriptor *take_glob(void *user, const char *glob, pt_error **error) {
    static const pt_descriptor rule_options = {.name = "a rule", .params = compare_rule_options};
    compare_rule *rule = ((line_reader *)user)->rule;
    if (rule->glob) {
        pt_fail(error, PT_ERROR_ARGUMENT, "a line has one glob, and then options");
        return NULL;
    }
    rule->glob = compare_normal_name(glob);
    return &rule_options;
}

static bool take_option(void *user, const pt_param *option, bool is_own, const char *value,
                        pt_error **error) {
    (void)is_own;
    const line_reader *reader = user;
    bool is_relative = strcmp(option->key, "ignore-mask") == 0 && !g_path_is_absolute(value);
    g_ptr_array_add(reader->rule->settings, g_strdup(option->key));
    g_ptr_array_add(reader->rule->settings,
                    is_relative ? g_build_filename(reader->folder, value, NULL) : g_strdup(value));
    return pt_value_parse(option, value, &(pt_value){0}, error);
}

static bool refuse_operand(void *user, const char *word, pt_error **error) {
    (void)user;
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "'%s' is no option; a line has one glob, in quotes if it has spaces, and then "
                   "options such as {{tolerance=2}}",
                   word);
}

static bool parse_line(compare_rule *rule, const char *line, const char *folder, pt_error **error) {
    static const pt_param *const *const none[] = {NULL};
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return pt_fail(error, PT_ERROR_ARGUMENT, "a quote is not closed, or a backslash ends it");
    pt_grammar grammar = {
        &(line_reader){rule, folder}, none, NULL, take_glob, take_option, refuse_operand};
    if (!pt_words_parse(&grammar, (const char *const *)words, error))
        return false;
    if (!rule->settings->len)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "a glob needs options after it, such as {{tolerance=2}}");
    g_ptr_array_add(rule->settings, NULL);
    compare_rules trial = {0};
    bool ok = apply_settings(&trial, (const char *const *)rule->settings->pdata, error);
    compare_rules_clear(&trial);
    return ok;
}

static void clear_rule(void *element) {
    compare_rule *rule = element;
    g_free(rule->glob);
    g_ptr_array_unref(rule->settings);
}

bool compare_rule_book_parse(compare_rule_book *book, const char *text, const char *folder,
                             pt_error **error) {
    g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", text, G_REGEX_RAW, 0);
    book->lines = g_array_new(false, false, sizeof(compare_rule));
    g_array_set_clear_func(book->lines, clear_rule);
    for (unsigned i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (!*line || *line == '#')
            continue;
        compare_rule rule = {.line = i + 1, .settings = g_ptr_array_new_with_free_func(g_free)};
        bool ok = parse_line(&rule, line, folder, error);
        g_array_append_val(book->lines, rule);
        if (!ok)
            return pt_error_prefix(error, "line %u: ", rule.line);
    }
    return true;
}

bool compare_rule_book_read(compare_rule_book *book, const char *const *settings,
                            pt_error **error) {
    const char *path = pt_setting(settings, "rules");
    book->base.sensitivity = 1;
    if (!apply_settings(&book->base, settings, error))
        return false;
    if (!path)
        return book->base.perceptual || book->base.sensitivity == 1 ||
               pt_fail(error, PT_ERROR_ARGUMENT, "{{sensitivity}} goes with {{perceptual}}");
    g_autofree char *folder = g_path_get_dirname(path);
    char *text = pt_read_text_file(path, MAX_RULES_MIB, NULL, error);
    bool read = text && compare_rule_book_parse(book, text, folder, error);
    pt_free(text);
    return read || pt_error_prefix(error, "%s: ", path);
}

void compare_rule_book_clear(compare_rule_book *book) {
    compare_rules_clear(&book->base);
    g_clear_pointer(&book->lines, g_array_unref);
}

compare_rules compare_rules_for(compare_rule_book *book, const char *name) {
    compare_rules rules = book->base;
    rules.ignored = rules.ignored ? g_array_copy(rules.ignored) : NULL;
    for (size_t i = 0; book->lines && i < book->lines->len; i++) {
        compare_rule *rule = &g_array_index(book->lines, compare_rule, i);
        if (!compare_glob_matches(rule->glob, name))
            continue;
        apply_settings(&rules, (const char *const *)rule->settings->pdata, NULL);
        rule->used = true;
    }
    return rules;
}

void compare_rules_clear(compare_rules *rules) {
    g_clear_pointer(&rules->ignored, g_array_unref);
}

char *compare_normal_name(const char *text) {
    while (g_str_has_prefix(text, "./"))
        text += 2;
    char *name = g_utf8_validate(text, -1, NULL) ? g_utf8_normalize(text, -1, G_NORMALIZE_NFC)
                                                 : g_strdup(text);
    if (g_str_has_suffix(name, "/"))
        name[strlen(name) - 1] = '\0';
    return name;
}

bool compare_glob_matches(const char *glob, const char *name) {
    if (fnmatch(glob, name, FNM_LEADING_DIR) == 0)
        return true;
    /* As in other tools, two stars and a slash also stand for no folder at all. */
    g_auto(GStrv) parts = strstr(glob, "**/") ? g_strsplit(glob, "**/", -1) : NULL;
    g_autofree char *shallow = parts ? g_strjoinv("", parts) : NULL;
    return shallow && fnmatch(shallow, name, FNM_LEADING_DIR) == 0;
}
