#include "base/whole_file.h"

#include <pixtally/host.h>

#include <glib.h>
#include <string.h>

#include "base/os_input.h"
#include "base/sizes.h"

static bool read_all(const pt_os_input *input, size_t most_mib, char **bytes, size_t *size,
                     pt_error **error) {
    size_t most = most_mib * PT_MIB, got;
    for (size_t capacity = pt_min(pt_max(input->size, 64 * PT_KIB), most) + 1;;
         capacity = pt_min(4 * capacity, most + 1)) {
        char *grown = pt_resize(*bytes, capacity, 1, error);
        if (!grown)
            return false;
        *bytes = grown;
        if (!pt_os_input_read(input, *size, grown + *size, capacity - *size, &got, error))
            return false;
        *size += got;
        if (*size > most)
            return pt_fail(error, PT_ERROR_LIMIT, "the file may have at most %zu MiB", most_mib);
        if (*size < capacity) {
            grown[*size] = '\0';
            return true;
        }
    }
}

char *pt_read_whole_file(const char *path, size_t most_mib, size_t *size, pt_error **error) {
    pt_os_input input;
    char *bytes = NULL;
    *size = 0;
    if (!pt_os_input_open(&input, path, error) || !read_all(&input, most_mib, &bytes, size, error))
        g_clear_pointer(&bytes, pt_free);
    pt_os_input_close(&input);
    return bytes;
}

pt_byte_order_mark pt_byte_order_mark_of(const char *text, size_t size) {
    /* The marks of UTF-32 come first, as one of them starts like that of UTF-16. */
    static const pt_byte_order_mark marks[] = {
        {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
        {"\xff\xfe", 2, "UTF-16LE"},     {"\xfe\xff", 2, "UTF-16BE"},
        {"\xef\xbb\xbf", 3, NULL},       {"", 0, NULL}};
    const pt_byte_order_mark *mark = marks;
    while (mark->size > size || memcmp(text, mark->bytes, mark->size) != 0)
        mark++;
    return *mark;
}

static char *decode(const char *bytes, size_t *size, pt_error **error) {
    pt_byte_order_mark mark = pt_byte_order_mark_of(bytes, *size);
    const char *body = bytes + mark.size;
    char *converted = NULL;
    *size -= mark.size;
    if (mark.encoding)
        body = converted = g_convert(body, (gssize)*size, "UTF-8", mark.encoding, NULL, size, NULL);
    if (!body) {
        pt_fail(error, PT_ERROR_DATA, "it is not %s, as its byte-order mark says", mark.encoding);
        return NULL;
    }
    char *text = pt_alloc(*size + 1, 1, error);
    if (text)
        memcpy(text, body, *size + 1);
    g_free(converted);
    return text;
}

char *pt_read_text_file(const char *path, size_t most_mib, size_t *size, pt_error **error) {
    size_t length;
    char *bytes = pt_read_whole_file(path, most_mib, &length, error);
    char *text = bytes ? decode(bytes, &length, error) : NULL;
    pt_free(bytes);
    if (size) {
        *size = length;
    } else if (text && strlen(text) != length) {
        pt_fail(error, PT_ERROR_DATA, "it is not text, as it holds zero bytes; save it in UTF-8");
        g_clear_pointer(&text, pt_free);
    }
    return text;
}
