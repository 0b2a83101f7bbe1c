#include "io/scrubber.h"

#include "io/file.h"
#include "io/metadata/drop.h"
#include "io/whole.h"

typedef struct scrubber {
    pt_encoder base;
    pt_encoding encoding;
} scrubber;

bool pt_scrubber_suits(const pt_codec *codec, const pt_encoding *encoding) {
    const pt_change *change = encoding->change;
    if (!codec->scrub || !encoding->replaces_source || encoding->source_codec != codec ||
        !encoding->drops || encoding->drops & (PT_DROP_DESCRIPTIONS | PT_DROP_PROFILE) ||
        encoding->quality_given || encoding->compression_given || encoding->joins)
        return false;
    return !change->pixels && !change->pages && !change->folded && !change->color &&
           !change->nodata && !change->private &&
           (!codec->create || codec->needs_scrub(encoding->source, encoding->source_page));
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    (void)frame, (void)metadata, (void)error;
    ((scrubber *)base)->encoding = *encoding;
    return true;
}

static bool ignore_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                        pt_error **error) {
    (void)base, (void)pixels, (void)pitch, (void)rows, (void)error;
    return true;
}

/* This comes last, when decoding has shown that the source is sound. */
static bool finish(pt_encoder *base, pt_error **error) {
    const pt_encoding *encoding = &((scrubber *)base)->encoding;
    pt_span source;
    pt_bytes result = {0};
    bool done = pt_whole_file(encoding->source, &source, error) &&
                encoding->source_codec->scrub(source, encoding->drops, &result, error) &&
                pt_file_append(encoding->file, result.data, result.size, error);
    pt_bytes_clear(&result);
    return done;
}

static void close_scrubber(pt_encoder *base) {
    pt_free(base);
}

pt_encoder *pt_scrubber_create(pt_error **error) {
    scrubber *self = pt_alloc_zeroed(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->base = (pt_encoder){
        .begin = begin, .write = ignore_rows, .finish = finish, .close = close_scrubber};
    return &self->base;
}
