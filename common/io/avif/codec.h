/* AVIF through libavif. */
#ifndef PT_IO_AVIF_H
#define PT_IO_AVIF_H

#include "io/avif/library.h"
#include "io/isobmff/describe.h"

/* Refuses more pixels than libavif, and so most browsers, will decode. */
bool pt_avif_check_pixels(uint64_t pixels, pt_error **error);

pt_encoder *pt_avif_create(pt_error **error);

#endif
