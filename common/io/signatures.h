/* Telling by their first bytes the image formats that have no codec, to name them in a refusal. */
#ifndef PT_IO_SIGNATURES_H
#define PT_IO_SIGNATURES_H

#include <stdint.h>

/* Enough for the list of brands in an ISO base media file. */
#define PT_HEAD_BYTES 64

/* The format's name, such as "GIF", or NULL. `head` is padded with zeros if the file is shorter. */
const char *pt_signature_name(const uint8_t head[PT_HEAD_BYTES]);

#endif
