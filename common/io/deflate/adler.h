/* The checksum of a zlib stream. */
#ifndef PT_IO_DEFLATE_ADLER_H
#define PT_IO_DEFLATE_ADLER_H

#include <stddef.h>
#include <stdint.h>

/* As zlib's adler32, which starts from 1. With AVX2 it is several times as fast as ISA-L's. */
uint32_t pt_adler32(uint32_t adler, const uint8_t *data, size_t bytes);

#endif
