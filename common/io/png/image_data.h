/* The inflated bytes of a PNG's IDAT chunks, with every CRC and the Adler-32 checked. */
#ifndef PT_IO_PNG_IMAGE_DATA_H
#define PT_IO_PNG_IMAGE_DATA_H

#include "io/png/chunks.h"

typedef struct pt_png_data pt_png_data;

/* The caller frees it with pt_free. */
pt_png_data *pt_png_data_open(const pt_contents *contents, pt_error **error);
bool pt_png_data_read(pt_png_data *data, uint8_t *to, size_t bytes, pt_error **error);

/* Checks what follows the last row. */
bool pt_png_data_finish(pt_png_data *data, pt_error **error);

#endif
