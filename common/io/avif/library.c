#include "io/avif/library.h"

#define SYMBOL(name) {#name, &pt_avif.name},

pt_avif_functions pt_avif;
pt_library pt_libavif = {.title = "libavif",
                         .soname = PT_AVIF_SONAME,
                         .symbols = (const pt_symbol[]){PT_AVIF_FUNCTIONS(SYMBOL){0}}};
