#include "io/tiff/library.h"

#define TIFF_SYMBOL(name) {#name, &pt_libtiff_calls.name##_address},

pt_tiff_functions pt_libtiff_calls;
pt_library pt_libtiff = {.title = "libtiff",
                         .soname = PT_TIFF_SONAME,
                         .symbols = (const pt_symbol[]){PT_TIFF_FUNCTIONS(TIFF_SYMBOL){0}}};
