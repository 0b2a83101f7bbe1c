#ifndef PT_PLUGINS_OBJECTS_OPTIONS_H
#define PT_PLUGINS_OBJECTS_OPTIONS_H

#include "shared/objects.h"

/* In the order of the work. */
typedef struct pt_label_options {
    bool fills_holes;
    bool joins_corners;
    bool splits;
    pt_keep_rule keep;
} pt_label_options;

#define PT_KEEP_ALL ((pt_keep_rule){.max_area = PT_ANY_AREA})

/* Of the background, this finds the holes, as SciPy's binary_fill_holes does. */
#define PT_HOLE_OPTIONS ((pt_label_options){.keep = {.max_area = PT_ANY_AREA, .drops_border = 1}})

#endif
