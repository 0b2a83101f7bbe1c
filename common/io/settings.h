/* What the caller of a writer has asked for. */
#ifndef PT_IO_SETTINGS_H
#define PT_IO_SETTINGS_H

#include "io/codec.h"

typedef struct pt_writer_settings {
    pt_encoding encoding; /* its compression is NULL unless one was asked for */
    bool strip, keep_time;
} pt_writer_settings;

pt_writer_settings pt_writer_settings_default(pt_context *context);

/* A value of NULL restores the default. */
bool pt_writer_settings_set(pt_writer_settings *settings, const pt_codec *codec, const char *key,
                            const char *value, pt_error **error);

#endif
