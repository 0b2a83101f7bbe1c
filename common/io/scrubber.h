/* An encoder that ignores its rows, and writes its source's own bytes without what is dropped. */
#ifndef PT_IO_SCRUBBER_H
#define PT_IO_SCRUBBER_H

#include "io/codec.h"

/* Whether the file replaces its source only to drop metadata, and needs this to keep the rest. */
bool pt_scrubber_suits(const pt_codec *codec, const pt_encoding *encoding);

pt_encoder *pt_scrubber_create(pt_error **error);

#endif
