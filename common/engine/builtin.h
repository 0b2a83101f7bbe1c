/* The filters of plugins/: the build lists each `const pt_descriptor pt_builtin_NAME` there. */
#ifndef PT_ENGINE_BUILTIN_H
#define PT_ENGINE_BUILTIN_H

#include <pixtally/plugin.h>

/* Ends with NULL. */
extern const pt_descriptor *const pt_builtins[];

/* The built-in filter of this name, even where a plugin has taken the name; else NULL. */
const pt_descriptor *pt_builtin_find(const char *name);

/* The filter whose options every chain takes. */
#define PT_CONVERTER "convert"

#endif
