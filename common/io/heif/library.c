#include "io/heif/library.h"

#define SYMBOL(name) {#name, &pt_heif.name},

pt_heif_functions pt_heif;
pt_library pt_libheif = {.title = "libheif",
                         .soname = PT_HEIF_SONAME,
                         .symbols = (const pt_symbol[]){PT_HEIF_FUNCTIONS(SYMBOL){0}}};
