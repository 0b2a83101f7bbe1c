/* Options, and checking their values: for filters, chains, jobs and hosts alike. */
#ifndef PT_BASE_VALUE_H
#define PT_BASE_VALUE_H

#include <pixtally/meaning.h>
#include <pixtally/plugin.h>

/* An entry for a list of options: PT_OPTION("json", PT_PARAM_BOOL, NULL, .help = "..."). */
#define PT_OPTION(name, kind, stands_for, ...)                                                     \
    &(const pt_param) {                                                                            \
        .size = sizeof(pt_param), .key = (name), .type = (kind), .placeholder = (stands_for),      \
        __VA_ARGS__                                                                                \
    }

#define PT_CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

/* `list` ends with NULL, or is NULL. The second finds an option for which `key` is a likely slip.
 */
const pt_param *pt_option_find(const pt_param *const *list, const char *key);
const pt_param *pt_option_near(const pt_param *const *list, const char *key);

typedef struct pt_value {
    int64_t whole; /* a truth value, an integer, or a choice's index */
    double numbers[PT_MAX_NUMBERS];
    size_t count;
} pt_value;

bool pt_value_parse(const pt_param *param, const char *text, pt_value *value, pt_error **error);

/* Puts the value of a PT_PARAM_NODATA in the place of an input's own. */
void pt_meaning_override_nodata(pt_meaning *meaning, const pt_value *nodata);

/* Settings are keys and values in turn, ending with a NULL key. NULL stands for none. */

/* `lists` ends with NULL, and each key must be in one of them. */
bool pt_settings_check(const char *const *settings, const pt_param *const *const *lists,
                       pt_error **error);

/* The last value: NULL, false or 0 if there is none. */
const char *pt_setting(const char *const *settings, const char *key);
bool pt_setting_flag(const char *const *settings, const char *key);
double pt_setting_number(const char *const *settings, const char *key);

#endif
