#include "jobs/pattern.h"

#include <inttypes.h>
#include <string.h>

#include "base/sizes.h"
#include "jobs/paths.h"

#define PAGE_FIELD "{page}"

static const char *const fields[] = {"{dir}", "{stem}", "{ext}", PAGE_FIELD};

static const char *first_field(const char *path) {
    for (; (path = strchr(path, '{')); path++)
        for (size_t i = 0; i < PT_COUNT(fields); i++)
            if (g_str_has_prefix(path, fields[i]))
                return path;
    return NULL;
}

pt_pattern pt_pattern_of(const char *text) {
    const char *of_input = first_field(text);
    while (of_input && g_str_has_prefix(of_input, PAGE_FIELD))
        of_input = first_field(of_input + 1);
    bool has_page = strstr(text, PAGE_FIELD), ends_in_slash = g_str_has_suffix(text, "/");
    pt_pattern_kind kind = of_input || (has_page && ends_in_slash)    ? PT_TEMPLATE
                           : ends_in_slash || pt_path_is_folder(text) ? PT_FOLDER
                                                                      : PT_ONE_FILE;
    return (pt_pattern){kind, text, has_page};
}

char *pt_pattern_folder(pt_pattern pattern) {
    const char *field = first_field(pattern.text);
    if (!field)
        return g_strdup(pattern.text);
    while (field > pattern.text && field[-1] != '/')
        field--;
    return g_strndup(pattern.text, (size_t)(field - pattern.text));
}

bool pt_pattern_takes_extension(pt_pattern pattern) {
    return pattern.kind == PT_FOLDER ||
           (pattern.kind == PT_TEMPLATE &&
            (strstr(pattern.text, "{ext}") || g_str_has_suffix(pattern.text, "/")));
}

static bool check_fields(const char *path, pt_error **error) {
    for (const char *at = path; (at = strchr(at, '{')); at++) {
        int letters = (int)strspn(at + 1, "abcdefghijklmnopqrstuvwxyz");
        if (letters && at[letters + 1] == '}' && first_field(at) != at)
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "%s: unknown field %.*s; a template has {dir}, {stem}, {ext} and {page}",
                           path, letters + 2, at);
    }
    return true;
}

/* Otherwise page 10 of "a" and page 0 of "a1" would have one name. */
static bool check_page_stands_apart(const char *text, pt_error **error) {
    return !g_regex_match_simple("\\{stem\\}\\d*\\{page\\}|\\{page\\}\\d*\\{stem\\}", text,
                                 G_REGEX_RAW, 0) ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s: the names of several inputs could run into their pages' numbers; part "
                   "them, as in {stem}-{page}",
                   text);
}

bool pt_pattern_check(pt_pattern pattern, const pt_inputs *inputs, pt_error **error) {
    bool mirrors = pattern.kind == PT_FOLDER ||
                   (pattern.kind == PT_TEMPLATE && strstr(pattern.text + 1, "{dir}"));
    for (size_t i = 0; mirrors && i < inputs->list->len; i++)
        if (pt_inputs_at(inputs, i)->is_placeless)
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "%s has no place in %s, as its name leads out of the tree; give "
                           "{{base}} a folder that holds every listed file",
                           pt_inputs_at(inputs, i)->path, pattern.text);
    return check_fields(pattern.text, error) && (!pattern.has_page || inputs->list->len < 2 ||
                                                 check_page_stands_apart(pattern.text, error));
}

static void append_folder(GString *out, const char *path) {
    const char *slash = strrchr(path, '/');
    g_string_append_len(out, path, slash ? MAX(slash - path, 1) : 0);
}

static void append_stem(GString *out, const char *relative) {
    const char *slash = strrchr(relative, '/'), *name = slash ? slash + 1 : relative;
    const char *extension = pt_path_extension(name);
    if (strcmp(name, "-") == 0)
        g_string_append(out, "stdin");
    else
        g_string_append_len(out, name, extension - name - (*extension ? 1 : 0));
}

static void expand(GString *out, const char *pattern, const pt_named_input *input,
                   const char *extension, uint64_t page) {
    for (const char *field; (field = first_field(pattern));) {
        g_string_append_len(out, pattern, field - pattern);
        pattern = strchr(field, '}') + 1;
        size_t before = out->len;
        if (field[1] == 's')
            append_stem(out, input->relative);
        else if (field[1] == 'e')
            g_string_append(out, extension);
        else if (field[1] == 'p')
            g_string_append_printf(out, "%" PRIu64, page);
        else /* At the start it leads back to the input; further on it mirrors the tree. */
            append_folder(out, before ? input->relative : input->path);
        if (out->len == before && *pattern == '/' && (!before || out->str[before - 1] == '/'))
            pattern++;
    }
    g_string_append(out, pattern);
}

char *pt_pattern_path(pt_pattern pattern, const pt_named_input *input, const char *extension,
                      uint64_t page) {
    if (pattern.kind == PT_ONE_FILE && !pattern.has_page)
        return g_strdup(pattern.text);
    GString *path = g_string_new(NULL);
    expand(path, pattern.text, input, extension, page);
    bool is_folder = pattern.kind == PT_FOLDER;
    if (is_folder && !g_str_has_suffix(path->str, "/"))
        g_string_append_c(path, '/');
    if (is_folder || g_str_has_suffix(pattern.text, "/"))
        expand(path, is_folder ? "{dir}/{stem}.{ext}" : "{stem}.{ext}", input, extension, page);
    return g_string_free(path, false);
}
