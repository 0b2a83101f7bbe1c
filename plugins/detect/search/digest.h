/* A 128-bit fingerprint of bytes (XXH3), to recognise a model or a picture again. Pure. */
#ifndef PT_DETECT_DIGEST_H
#define PT_DETECT_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pt_digest {
    uint64_t words[2];
} pt_digest;

/* `earlier` is mixed in, so that calls can be chained. */
pt_digest pt_digest_of(pt_digest earlier, const void *data, size_t bytes);

static inline bool pt_digest_equal(pt_digest a, pt_digest b) {
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

#endif
