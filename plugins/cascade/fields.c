#include "cascade/fields.h"

#include "base/text.h"

#include <string.h>

bool cascade_check_keys(json_t *object, const char *const *known, const char *listed,
                        pt_error **error) {
    if (!json_is_object(object))
        return pt_fail(error, PT_ERROR_DATA, "expected an object, with the keys %s", listed);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at), *near = NULL;
        const char *const *name = known;
        for (; *name && strcmp(key, *name) != 0; name++)
            if (pt_text_is_near(key, *name))
                near = *name;
        if (*name)
            continue;
        if (near && strlen(near) > 2)
            return pt_fail(error, PT_ERROR_DATA, "unknown key \"%s\"; did you mean \"%s\"?", key,
                           near);
        return pt_fail(error, PT_ERROR_DATA, "unknown key \"%s\"; the keys here are %s", key,
                       listed);
    }
    return true;
}

bool cascade_read_real(const json_t *object, const char *key, double low, double high,
                       double *value, pt_error **error) {
    const json_t *number = json_object_get(object, key);
    if (!number)
        return true;
    if (!json_is_number(number))
        return pt_fail(error, PT_ERROR_DATA, "\"%s\" must be a number", key);
    *value = json_number_value(number);
    char text[3][PT_REAL_TEXT_SIZE];
    if (*value < low || *value > high)
        return pt_fail(error, PT_ERROR_DATA, "\"%s\" is %s, but must be from %s to %s", key,
                       pt_real_text(*value, text[0]), pt_real_text(low, text[1]),
                       pt_real_text(high, text[2]));
    return true;
}

bool cascade_read_whole(const json_t *object, const char *key, int32_t low, int32_t high,
                        int32_t *value, pt_error **error) {
    double real = *value;
    if (!cascade_read_real(object, key, low, high, &real, error))
        return false;
    *value = (int32_t)real;
    return *value == real || pt_fail(error, PT_ERROR_DATA, "\"%s\" must be a whole number", key);
}

json_t *cascade_read_list(const json_t *object, const char *key, size_t most, pt_error **error) {
    json_t *list = json_object_get(object, key);
    if (!list)
        pt_fail(error, PT_ERROR_DATA, "\"%s\" is missing", key);
    else if (json_array_size(list) == 0)
        pt_fail(error, PT_ERROR_DATA, "\"%s\" must be an array that is not empty", key);
    else if (json_array_size(list) > most)
        pt_fail(error, PT_ERROR_LIMIT, "there are %zu %s, but the limit is %zu",
                json_array_size(list), key, most);
    else
        return list;
    return NULL;
}
