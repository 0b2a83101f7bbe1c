/* The libraries that the codecs load on first use. The build finds their sonames. */
#include "io/lcms.h"
#include "io/tiff/library.h"

#define TIFF_SYMBOL(name) {#name, &pt_libtiff_calls.name##_address},
#define LCMS_SYMBOL(name) {#name, &pt_lcms_calls.name##_address},

pt_tiff_functions pt_libtiff_calls;
pt_library pt_libtiff = {.title = "libtiff",
                         .soname = PT_TIFF_SONAME,
                         .symbols = (const pt_symbol[]){PT_TIFF_FUNCTIONS(TIFF_SYMBOL){0}}};

pt_lcms_functions pt_lcms_calls;
pt_library pt_lcms = {.title = "Little CMS",
                      .soname = PT_LCMS2_SONAME,
                      .symbols = (const pt_symbol[]){PT_LCMS_FUNCTIONS(LCMS_SYMBOL){0}}};
