#include "base/value.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

static bool in_range(const pt_param *param, double number) {
    bool unbounded = param->minimum == 0 && param->maximum == 0;
    return unbounded || (number >= param->minimum && number <= param->maximum);
}

static bool refuse_number(const pt_param *param, const char *kind, const char *text,
                          pt_error **error) {
    char low[PT_REAL_TEXT_SIZE], high[PT_REAL_TEXT_SIZE];
    if (in_range(param, -1e30) && in_range(param, 1e30))
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} must be %s, not '%s'", param->key, kind,
                       text);
    if (param->maximum > 1e30)
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} must be %s from %s up, not '%s'",
                       param->key, kind, pt_real_text(param->minimum, low), text);
    return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} must be %s from %s to %s, not '%s'",
                   param->key, kind, pt_real_text(param->minimum, low),
                   pt_real_text(param->maximum, high), text);
}

static bool parse_choice(const pt_param *param, const char *text, pt_value *value,
                         pt_error **error) {
    for (value->whole = 0; param->choices[value->whole]; value->whole++)
        if (strcmp(text, param->choices[value->whole]) == 0)
            return true;
    char *names = g_strjoinv(", ", (char **)param->choices);
    pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} must be one of %s, not '%s'", param->key, names,
            text);
    g_free(names);
    return false;
}

static bool read_size(const pt_param *param, const char *text, pt_value *value) {
    size_t most = param->flags & PT_PARAM_3D ? 3 : 2;
    for (char *end;; text = end + 1) {
        if (!g_ascii_isdigit(*text) || value->count == most)
            return false;
        double number = (double)g_ascii_strtoull(text, &end, 10);
        value->numbers[value->count++] = number;
        if (!in_range(param, number) || (*end && g_ascii_tolower(*end) != 'x'))
            return false;
        if (!*end)
            break;
    }
    if (value->count == 1)
        value->numbers[value->count++] = value->numbers[0];
    return true;
}

static bool read_ranges(const pt_param *param, const char *text, pt_value *value) {
    size_t least = param->flags & PT_PARAM_3D ? 4 : 2, most = least == 4 ? 6 : 2;
    if (strpbrk(text, "xX"))
        return false;
    for (char *end; value->count < most; text = end + 1) {
        double number = g_ascii_strtod(text, &end);
        bool is_high = value->count % 2;
        if (end == text || !isfinite(number) ||
            (is_high && number <= value->numbers[value->count - 1]))
            return false;
        value->numbers[value->count++] = number;
        if (!*end)
            return is_high && value->count >= least;
        if (*end != (is_high ? ',' : ':'))
            return false;
    }
    return false;
}

static bool read_nodata(const char *text, pt_value *value) {
    value->count = g_ascii_strcasecmp(text, "none") != 0;
    value->numbers[0] = value->count ? NAN : 0;
    return !value->count || g_ascii_strcasecmp(text, "nan") == 0 ||
           pt_parse_real(text, value->numbers);
}

bool pt_value_parse(const pt_param *param, const char *text, pt_value *value, pt_error **error) {
    bool is_3d = param->flags & PT_PARAM_3D, truth;
    *value = (pt_value){0};
    switch (param->type) {
    case PT_PARAM_BOOL:
        if (!pt_parse_bool(text, &truth))
            return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} must be true or false, not '%s'",
                           param->key, text);
        value->whole = truth;
        return true;
    case PT_PARAM_INT:
        if (!pt_parse_int(text, &value->whole) || !in_range(param, (double)value->whole))
            return refuse_number(param, "a whole number", text, error);
        value->numbers[value->count++] = (double)value->whole;
        return true;
    case PT_PARAM_TABLE:
        value->whole = !pt_parse_bool(text, &truth) || truth;
        return true;
    case PT_PARAM_REAL:
        if (param->flags & PT_PARAM_NODATA)
            return read_nodata(text, value) ||
                   refuse_number(param, "a number or none", text, error);
        value->count = 1;
        return (pt_parse_real(text, value->numbers) && in_range(param, value->numbers[0])) ||
               refuse_number(param, "a number", text, error);
    case PT_PARAM_CHOICE:
        return parse_choice(param, text, value, error);
    case PT_PARAM_TEXT:
    case PT_PARAM_IMAGE:
        return true;
    case PT_PARAM_SIZE:
        return read_size(param, text, value) ||
               refuse_number(param,
                             is_3d ? "WxH or WxHxD, in whole numbers" : "WxH, in whole numbers",
                             text, error);
    case PT_PARAM_RANGE:
        return read_ranges(param, text, value) ||
               pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} must be %s, low before high, not '%s'",
                       param->key, is_3d ? "X0:X1,Y0:Y1 or X0:X1,Y0:Y1,Z0:Z1" : "LO:HI", text);
    default:
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} takes points, not text", param->key);
    }
}

const pt_param *pt_option_find(const pt_param *const *list, const char *key) {
    for (; list && *list; list++)
        if (strcmp((*list)->key, key) == 0)
            return *list;
    return NULL;
}

const pt_param *pt_option_near(const pt_param *const *list, const char *key) {
    for (; list && *list; list++)
        if (pt_text_is_near(key, (*list)->key))
            return *list;
    return NULL;
}

bool pt_settings_check(const char *const *settings, const pt_param *const *const *lists,
                       pt_error **error) {
    for (; settings && *settings; settings += 2) {
        const pt_param *option = NULL;
        for (size_t i = 0; !option && lists[i]; i++)
            option = pt_option_find(lists[i], settings[0]);
        if (!option)
            return pt_fail(error, PT_ERROR_ARGUMENT, "unknown option {{%s}}", settings[0]);
        if (!settings[1] || !*settings[1])
            return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} needs a value", settings[0]);
        if (!pt_value_parse(option, settings[1], &(pt_value){0}, error))
            return false;
    }
    return true;
}

const char *pt_setting(const char *const *settings, const char *key) {
    const char *value = NULL;
    for (; settings && *settings; settings += 2)
        if (strcmp(settings[0], key) == 0)
            value = settings[1];
    return value;
}

bool pt_setting_flag(const char *const *settings, const char *key) {
    const char *value = pt_setting(settings, key);
    bool flag;
    return value && pt_parse_bool(value, &flag) && flag;
}

double pt_setting_number(const char *const *settings, const char *key) {
    const char *value = pt_setting(settings, key);
    double number;
    return value && pt_parse_real(value, &number) ? number : 0;
}

void pt_meaning_override_nodata(pt_meaning *meaning, const pt_value *nodata) {
    if (!nodata->count)
        meaning->flags &= ~(uint32_t)(PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN);
    else if (!(meaning->flags & PT_MEANING_NODATA))
        meaning->flags |= PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN;
    meaning->nodata = nodata->numbers[0];
}
