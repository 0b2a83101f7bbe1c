/* How a folder in plugins/ joins the library: its descriptor.c ends with PT_BUILTIN. */
#ifndef PT_ENGINE_BUILTIN_H
#define PT_ENGINE_BUILTIN_H

#include <pixtally/plugin.h>

/* `folder` is the folder's name with underscores for hyphens; the rest point to descriptors. */
#define PT_BUILTIN(folder, ...)                                                                    \
    static const pt_descriptor *const builtin_filters[] = {__VA_ARGS__, NULL};                     \
    extern const pt_plugin pt_builtin_##folder;                                                    \
    const pt_plugin pt_builtin_##folder = {sizeof(pt_plugin), PT_PLUGIN_VERSION, builtin_filters}

/* Generated from the folders; ends with NULL. */
extern const pt_plugin *const pt_builtins[];

#endif
