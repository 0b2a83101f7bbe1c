#include "detect/search/digest.h"

#include <string.h>

#include "base/simd.h"

PT_INLINE uint64_t rotated(uint64_t word, unsigned bits) {
    return word << bits | word >> (64 - bits);
}

PT_INLINE void stir(uint64_t v[4]) {
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotated(v[1], 13) ^ v[0];
    v[3] = rotated(v[3], 16) ^ v[2];
    v[0] = rotated(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotated(v[1], 17) ^ v[2];
    v[3] = rotated(v[3], 21) ^ v[0];
    v[2] = rotated(v[2], 32);
}

PT_INLINE void absorb(uint64_t v[4], uint64_t word) {
    v[3] ^= word;
    stir(v);
    v[0] ^= word;
}

PT_INLINE uint64_t squeeze(uint64_t v[4]) {
    for (int round = 0; round < 3; round++)
        stir(v);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

pt_digest pt_digest_of(pt_digest earlier, const void *data, size_t bytes) {
    uint64_t v[4] = {earlier.words[0] ^ 0x736f6d6570736575,
                     earlier.words[1] ^ 0x646f72616e646f6d ^ 0xee,
                     earlier.words[0] ^ 0x6c7967656e657261, earlier.words[1] ^ 0x7465646279746573};
    const uint8_t *at = data;
    for (size_t i = 0; i < bytes / 8; i++, at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        absorb(v, word);
    }
    uint64_t last = (uint64_t)bytes << 56;
    for (size_t i = 0; i < bytes % 8; i++)
        last |= (uint64_t)at[i] << 8 * i;
    absorb(v, last);

    pt_digest digest;
    v[2] ^= 0xee;
    digest.words[0] = squeeze(v);
    v[1] ^= 0xdd;
    digest.words[1] = squeeze(v);
    return digest;
}
