#include "io/tiff/predictor.h"

#include <string.h>

#include "base/simd.h"
#include "io/bytes.h"
#include "io/samples.h"

#define SUBTRACT(type)                                                                             \
    for (size_t i = step; i < count; i++)                                                          \
    ((type *)to)[i] = ((const type *)from)[i] - ((const type *)from)[i - step]

PT_INLINE void take_differences_body(void *restrict to, const void *restrict from, size_t size,
                                     size_t count, size_t step) {
    memcpy(to, from, step * size);
    if (size == 1)
        SUBTRACT(uint8_t);
    else if (size == 2)
        SUBTRACT(uint16_t);
    else if (size == 4)
        SUBTRACT(uint32_t);
    else
        SUBTRACT(uint64_t);
}

PT_VECTORIZE(take_differences,
             (void *restrict to, const void *restrict from, size_t size, size_t count, size_t step),
             (to, from, size, count, step))

void pt_predict_integers(uint8_t *to, const uint8_t *row, size_t bytes, size_t size, size_t step) {
    take_differences(to, row, size, bytes / size, step);
}

/* The samples' highest bytes come first, then their next, and so on. */
void pt_predict_floats(uint8_t *to, const uint8_t *row, size_t bytes, size_t size, size_t step) {
    uint8_t *sorted = to + bytes;
    for (size_t i = 0; i < size; i++)
        pt_copy_strided(sorted + i * (bytes / size), 1, row + (PT_HOST_IS_BIG ? i : size - 1 - i),
                        (ptrdiff_t)size, bytes / size, 1);
    take_differences(to, sorted, 1, bytes, step);
}
