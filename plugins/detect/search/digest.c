#include "detect/search/digest.h"

/* The header alone is enough then, so nothing more is loaded at start-up. */
#define XXH_INLINE_ALL
#include <xxhash.h>

pt_digest pt_digest_of(pt_digest earlier, const void *data, size_t bytes) {
    XXH128_hash_t own = XXH3_128bits(data, bytes);
    const uint64_t both[] = {earlier.words[0], earlier.words[1], own.low64, own.high64};
    XXH128_hash_t chained = XXH3_128bits(both, sizeof both);
    return (pt_digest){{chained.low64, chained.high64}};
}
