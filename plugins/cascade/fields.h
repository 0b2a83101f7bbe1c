/* Reading the fields of a JSON model, with messages that name the key. */
#ifndef PT_CASCADE_FIELDS_H
#define PT_CASCADE_FIELDS_H

#include <pixtally/error.h>

#include <jansson.h>

/* `known` ends with NULL, and `listed` has the same keys in words. */
bool cascade_check_keys(json_t *object, const char *const *known, const char *listed,
                        pt_error **error);

/* These two leave `*value` alone if the key is absent. */
bool cascade_read_real(const json_t *object, const char *key, double low, double high,
                       double *value, pt_error **error);
bool cascade_read_whole(const json_t *object, const char *key, int32_t low, int32_t high,
                        int32_t *value, pt_error **error);

/* An array that must be there, with 1 to `most` items. */
json_t *cascade_read_list(const json_t *object, const char *key, size_t most, pt_error **error);

#endif
