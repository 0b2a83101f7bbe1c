/* Finding model files by their short names. Thread-safe. */
#ifndef PT_DETECT_MODELS_H
#define PT_DETECT_MODELS_H

#include "detect/search/detect.h"

/* `name` is a path or a short name. The caller releases the result. */
const pt_detector *pt_models_load(const char *name, pt_error **error);

/* Reports each short name once, in order, with the file that it stands for. */
void pt_models_list(void (*found)(void *user, const char *name, const char *path), void *user);

#endif
