/* Telling formats by their first bytes: those whose codec a build may lack, and those that have
 * none, to name them in a refusal. `head` is padded with zeros if the file is shorter. */
#ifndef PT_IO_SIGNATURES_H
#define PT_IO_SIGNATURES_H

#include "io/codec.h"

/* The format's name, such as "GIF", or NULL. */
const char *pt_signature_name(const uint8_t head[PT_MAGIC_BYTES]);

bool pt_is_webp(const uint8_t head[PT_MAGIC_BYTES]);
bool pt_is_avif(const uint8_t head[PT_MAGIC_BYTES]);
bool pt_is_heif(const uint8_t head[PT_MAGIC_BYTES]);

#endif
