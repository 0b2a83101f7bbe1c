/* Labels come in any type, and may be sparse or huge. This gives each a key, from 1 on. */
#ifndef PT_PLUGINS_OBJECTS_KEYS_H
#define PT_PLUGINS_OBJECTS_KEYS_H

#include <pixtally/plugin.h>

#include "objects/records.h"

/* The key of a label is the number of its record in `labels`, which needs no words. The caller
 * frees the result's buffer. Fails the step if the samples are no labels. */
pt_band pt_keys_of_band(pt_step *step, pt_records *labels, const pt_band *band);

#endif
