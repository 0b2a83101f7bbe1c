/* The inflated bytes of a PNG's IDAT chunks, with every CRC and the Adler-32 checked. */
#ifndef PT_IO_PNG_IMAGE_DATA_H
#define PT_IO_PNG_IMAGE_DATA_H

#include "io/png/chunks.h"

typedef struct pt_png_data pt_png_data;

/* How many threads one image may keep busy, given the other runs and the memory budget. Under three
 * it is 1, since inflating and unfiltering side by side take two already. */
size_t pt_png_spare_threads(const pt_context *context);

pt_png_data *pt_png_data_open(const pt_contents *contents, pt_error **error);
void pt_png_data_close(pt_png_data **data);
bool pt_png_data_read(pt_png_data *data, uint8_t *to, size_t bytes, pt_error **error);

/* Checks what follows the last row. */
bool pt_png_data_finish(pt_png_data *data, pt_error **error);

/* Fails with this cause, unless a wrong CRC anywhere in the data explains it. */
bool pt_png_data_fail(pt_png_data *data, const char *cause, pt_error **error);

#endif
