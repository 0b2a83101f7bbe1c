/* TIFF's predictors, in the direction of writing. */
#ifndef PT_IO_TIFF_PREDICTOR_H
#define PT_IO_TIFF_PREDICTOR_H

#include <stddef.h>
#include <stdint.h>

/* For a row of `bytes`, with samples of `size` bytes and `step` samples to a pixel. */
void pt_predict_integers(uint8_t *to, const uint8_t *row, size_t bytes, size_t size, size_t step);

/* `to` must have room for two rows. */
void pt_predict_floats(uint8_t *to, const uint8_t *row, size_t bytes, size_t size, size_t step);

#endif
