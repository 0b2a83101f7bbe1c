/* Any bytes must inflate as zlib has it, and alike in one piece and in several. The first three
 * bytes choose the pieces and the size of the reads. What follows is taken as a stream, and may
 * also be deflated into small blocks first, so that there are guesses to make. */
#include "io/deflate/inflate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/sizes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { HEAD = 3, MOST_BYTES = 1 << 20 };

typedef struct span {
    const uint8_t *data;
    size_t size;
} span;

static uint8_t expected[MOST_BYTES];
static uint64_t joins;

/* The seeded tests see by this that guesses were made. */
__attribute__((destructor)) static void print_joins(void) {
    printf("%llu joins\n", (unsigned long long)joins);
}

static size_t read_span(void *user, uint8_t *to, size_t bytes) {
    span *rest = user;
    bytes = pt_min(bytes, rest->size);
    memcpy(to, rest->data, bytes);
    *rest = (span){rest->data + bytes, rest->size - bytes};
    return bytes;
}

/* Aborts unless the output starts with the `known` bytes of `expected`. */
static pt_inflate_status run(span stream, size_t pieces, size_t piece_bytes, size_t step,
                             size_t known) {
    static pt_context *context;
    if (!context && !(context = pt_context_new(NULL)))
        abort();
    pt_inflater *inflater = pt_inflater_new(context, (pt_inflate_source){read_span, &stream},
                                            pieces, piece_bytes, NULL);
    uint8_t *part = malloc(step);
    pt_inflate_status status = PT_INFLATE_FULL;
    size_t done = 0;
    for (size_t given; status == PT_INFLATE_FULL && done < MOST_BYTES; done += given) {
        status = pt_inflate(inflater, part, pt_min(step, MOST_BYTES - done), &given);
        if (done < known && memcmp(part, expected + done, pt_min(given, known - done)) != 0)
            abort();
    }
    if (done < known)
        abort();
    joins += pt_inflater_joins(inflater);
    pt_free(inflater);
    free(part);
    return status;
}

static void check(const uint8_t head[HEAD], span stream) {
    z_stream zlib = {.next_in = stream.data,
                     .avail_in = stream.size,
                     .next_out = expected,
                     .avail_out = MOST_BYTES};
    inflateInit2(&zlib, MAX_WBITS);
    int verdict = inflate(&zlib, Z_FINISH);
    /* We take a code that leaves some bits without a meaning, and zlib does not. */
    bool may_differ = zlib.total_out > MOST_BYTES / 2 || (zlib.msg && strstr(zlib.msg, " set"));
    size_t piece_bytes = (size_t)128 << head[1] % 8, step = 64 + (size_t)head[2] * head[2];
    pt_inflate_status alone = run(stream, 1, piece_bytes, step, zlib.total_out);
    pt_inflate_status shared = run(stream, 2 + head[0] % 15, piece_bytes, step, zlib.total_out);
    if (alone != shared ||
        (!may_differ && (alone == PT_INFLATE_ENDED) != (verdict == Z_STREAM_END)))
        abort();
    inflateEnd(&zlib);
}

/* Repeats the data with changes until it passes the window, before which nothing is guessed. */
static void check_deflated(const uint8_t head[HEAD], span plain) {
    enum { PLAIN_BYTES = 48 * 1024, SMALLEST_BLOCKS = 1 };
    static uint8_t repeated[PLAIN_BYTES], stream[2 * PLAIN_BYTES];
    for (size_t i = 0; i < PLAIN_BYTES; i++)
        repeated[i] = plain.data[i % plain.size] ^ (i * i / 61 % 13 ? 0 : i / plain.size % 4);
    z_stream zlib = {.next_in = repeated,
                     .avail_in = sizeof repeated,
                     .next_out = stream,
                     .avail_out = sizeof stream};
    deflateInit2(&zlib, 1 + head[0] / 128, Z_DEFLATED, MAX_WBITS,
                 SMALLEST_BLOCKS + head[0] / 32 % 4, head[1] / 8 % (Z_FIXED + 1));
    deflate(&zlib, Z_FINISH);
    if (plain.size % 2)
        stream[zlib.total_out - 1 - plain.size * 7919 % zlib.total_out] ^= plain.data[0];
    check(head, (span){stream, zlib.total_out});
    deflateEnd(&zlib);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= HEAD)
        return 0;
    span rest = {data + HEAD, size - HEAD};
    check(data, rest);
    if (data[2] % 8 == 0)
        check_deflated(data, rest);
    return 0;
}
