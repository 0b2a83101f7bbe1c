/* An operation's properties as text: NAME=VALUE words, quoted as in a shell. Unlike positional
 * arguments, that keeps scripts working when a filter gains an option. */
#ifndef PT_GIMP2_OPTIONS_H
#define PT_GIMP2_OPTIONS_H

#include <glib-object.h>

/* Returns NULL, or what is wrong. The caller frees each result. */
char *pt_options_apply(GObject *settings, const char *options);

char *pt_options_save(GObject *settings);

#endif
