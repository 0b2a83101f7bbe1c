#include <glib.h>
#include <string.h>

#include "base/sizes.h"
#include "io/npy/npy.h"
#include "io/samples.h"

#define MAX_HEADER_BYTES PT_MIB

static bool fail_malformed(pt_error **error) {
    return pt_fail(error, PT_ERROR_DATA, "the NPY header is corrupt");
}

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t\r\n");
}

static bool is_quote(char letter) {
    return letter == '\'' || letter == '"';
}

/* The text after `'key':`, or an empty one. */
static const char *find_value(const char *text, const char *key) {
    size_t length = strlen(key);
    for (const char *at = strstr(text + 1, key); at; at = strstr(at + 1, key))
        if (is_quote(at[-1]) && at[length] == at[-1] && *skip_spaces(at + length + 1) == ':')
            return skip_spaces(skip_spaces(at + length + 1) + 1);
    return "";
}

static bool parse_type(const char *text, pt_npy_header *header, pt_type *type, pt_error **error) {
    if (!is_quote(*text) && *text != '[')
        return fail_malformed(error);
    const char *code = text + 1;
    if (*code && strchr("<>|=", *code))
        header->swapped = *code++ == (PT_HOST_IS_BIG ? '<' : '>');
    static const char *const known[] = {"b1", "u1", "u2", "u4", "u8", "i1",
                                        "i2", "i4", "i8", "f2", "f4", "f8"};
    for (size_t i = 0; i < PT_COUNT(known); i++) {
        if (strncmp(code, known[i], 2) != 0 || code[2] != *text)
            continue;
        header->kind = code[0];
        header->item_bytes = (size_t)(code[1] - '0');
        *type = code[0] != 'f'   ? pt_integer_type(8 * header->item_bytes, code[0] == 'i')
                : code[1] == '8' ? PT_F64
                                 : PT_F32;
        return true;
    }
    return pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "the array does not hold booleans, integers or floats of up to 64 bits");
}

static bool parse_shape(const char *text, uint64_t *shape, size_t *axes, pt_error **error) {
    if (*text != '(')
        return fail_malformed(error);
    *axes = 0;
    for (const char *at = skip_spaces(text + 1); *at != ')'; ++*axes) {
        if (!g_ascii_isdigit(*at))
            return fail_malformed(error);
        if (*axes == PT_NPY_MAX_DIMENSIONS)
            return pt_fail(error, PT_ERROR_UNSUPPORTED, "the array has more than %d dimensions",
                           PT_NPY_MAX_DIMENSIONS);
        char *end;
        shape[*axes] = g_ascii_strtoull(at, &end, 10);
        at = skip_spaces(end + (*end == 'L'));
        if (*at != ',' && *at != ')')
            return fail_malformed(error);
        at = skip_spaces(at + (*at == ','));
    }
    return true;
}

static void parse_comment(const char *text, pt_npy_header *header) {
    const char *axes = strstr(text, PT_NPY_AXES_NOTE), *alpha = strstr(text, PT_NPY_ALPHA_NOTE);
    if (!axes)
        return;
    char letters[128];
    axes += strlen(PT_NPY_AXES_NOTE);
    g_strlcpy(letters, axes, pt_min(strcspn(axes, " \n") + 1, sizeof letters));
    header->has_axes = pt_axes_parse(letters, &header->axes, NULL);
    if (alpha)
        header->alpha_channel = g_ascii_strtoull(alpha + strlen(PT_NPY_ALPHA_NOTE), NULL, 10);
}

static bool parse_dictionary(const char *text, pt_npy_header *header, pt_error **error) {
    if (*skip_spaces(text) != '{' || !strchr(text, '}'))
        return fail_malformed(error);
    const char *order = find_value(text, "fortran_order");
    header->fortran = g_str_has_prefix(order, "True");
    if (!header->fortran && !g_str_has_prefix(order, "False"))
        return fail_malformed(error);
    parse_comment(strrchr(text, '}'), header);
    return parse_type(find_value(text, "descr"), header, &header->type, error) &&
           parse_shape(find_value(text, "shape"), header->shape, &header->dimensions, error);
}

bool pt_npy_read_header(pt_infile *source, pt_npy_header *header, pt_error **error) {
    uint8_t start[12];
    if (!pt_infile_read(source, 0, start, sizeof start, error))
        return false;
    unsigned version = start[PT_NPY_MAGIC_BYTES];
    if (version < 1 || version > 3)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "NPY version %u is unknown", version);
    size_t length_bytes = version == 1 ? 2 : 4, length = pt_load(start + 8, length_bytes, false);
    if (length > MAX_HEADER_BYTES)
        return pt_fail(error, PT_ERROR_LIMIT, "the NPY header is past the limit of 1 MiB");
    *header = (pt_npy_header){.data = 8 + length_bytes + length};
    char *text = pt_alloc_zeroed(length + 1, 1, error);
    bool done = text && pt_infile_read(source, 8 + length_bytes, text, length, error) &&
                parse_dictionary(text, header, error);
    pt_free(text);
    return done;
}
