#include "io/webp/library.h"

#define SYMBOL(name) {#name, &pt_webp.name},

pt_webp_functions pt_webp;
pt_library pt_libwebp = {.title = "libwebp",
                         .soname = PT_WEBP_SONAME,
                         .symbols = (const pt_symbol[]){PT_WEBP_FUNCTIONS(SYMBOL){0}}};
