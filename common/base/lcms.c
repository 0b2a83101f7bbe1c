#include "base/lcms.h"

#define LCMS_SYMBOL(name) {#name, &pt_lcms_calls.name##_address},

pt_lcms_functions pt_lcms_calls;
pt_library pt_lcms = {.title = "Little CMS",
                      .soname = "liblcms2.so.2",
                      .symbols = (const pt_symbol[]){PT_LCMS_FUNCTIONS(LCMS_SYMBOL){0}}};
