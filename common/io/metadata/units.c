#include "io/metadata/units.h"

#include <glib.h>
#include <string.h>

#include "base/sizes.h"

typedef struct unit {
    double size;
    const char *spellings[8]; /* for a length, the meaning's comes first and OME's second */
} unit;

static const unit lengths[] = {
    {1e-6, {"um", "\u00b5m", "\u03bcm", "\\u00B5m", "\xb5m", "micron", "microns"}},
    {1e-12, {"pm", "pm"}},
    {1e-10, {"angstrom", "\u00c5", "\\u00C5"}},
    {1e-9, {"nm", "nm"}},
    {1e-3, {"mm", "mm"}},
    {1e-2, {"cm", "cm"}},
    {0.0254, {"inch", "in", "inches"}},
    {1, {"m", "m", "meter"}},
    {1e3, {"km", "km"}},
    {0, {NULL}},
};

static const unit times[] = {
    {1, {"", "s", "sec", "second", "seconds"}},
    {1e-9, {"ns"}},
    {1e-6, {"us", "\u00b5s"}},
    {1e-3, {"ms", "msec"}},
    {60, {"min", "minute", "minutes"}},
    {3600, {"h", "hr", "hour", "hours"}},
    {86400, {"d", "day", "days"}},
    {0, {NULL}},
};

static const unit *find(const unit *units, const char *spelling) {
    while (units->size > 0 && !g_strv_contains(units->spellings, spelling))
        units++;
    return units;
}

void pt_unit_set(char to[PT_UNIT_SIZE], const char *spelling) {
    const char *known = find(lengths, spelling)->spellings[0];
    bool usable = !g_str_has_prefix(spelling, "pixel") && strlen(spelling) < PT_UNIT_SIZE &&
                  g_utf8_validate(spelling, -1, NULL);
    g_strlcpy(to, known ? known : usable ? spelling : "", PT_UNIT_SIZE);
}

double pt_unit_metres(const char *spelling) {
    return find(lengths, spelling)->size;
}

double pt_unit_convert(double length, const char *from, const char *to) {
    if (strcmp(from, to) == 0)
        return length;
    return pt_unit_metres(to) > 0 ? length * (pt_unit_metres(from) / pt_unit_metres(to)) : 0;
}

const char *pt_unit_in_ome(const char *spelling) {
    return find(lengths, spelling)->spellings[1];
}

double pt_unit_seconds(const char *spelling) {
    return find(times, spelling)->size;
}
