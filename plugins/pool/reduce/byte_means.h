/* Means of 2 x 2 to 4 x 4 bytes, for small_blocks.c. For x86 with AVX2 only. */
#ifndef PT_POOL_BYTE_MEANS_H
#define PT_POOL_BYTE_MEANS_H

#include "pool/reduce/small_blocks.h"

pt_byte_windows pt_byte_windows_for(size_t size, size_t channels);

/* As pt_pool_small_blocks. */
size_t pt_pool_byte_means(const pt_small_blocks *plan, pt_block_run run);

#endif
