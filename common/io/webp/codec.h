/* WebP through libwebp. */
#ifndef PT_IO_WEBP_H
#define PT_IO_WEBP_H

#include "io/webp/chunks.h"
#include "io/webp/library.h"
#include "io/whole.h"

pt_encoder *pt_webp_create(pt_error **error);

#endif
