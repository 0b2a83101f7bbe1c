#include "io/jpeg/inherit.h"

#include <string.h>

#include "io/jpeg/copy.h"
#include "io/metadata/change.h"
#include "io/metadata/color.h"
#include "io/metadata/drop.h"

/* What lies outside the first picture's metadata cannot be searched for what is dropped. */
static bool may_copy_unseen(const pt_encoding *encoding) {
    return !encoding->bare && !(encoding->drops & PT_DROP_OPAQUE);
}

static pt_jpeg_reuse choose_reuse(const pt_encoding *encoding, const pt_frame *frame,
                                  const pt_jpeg_header *source) {
    if (encoding->quality_given || encoding->change->pixels ||
        frame->format.color != source->page.format.color)
        return PT_JPEG_ENCODE;
    if (encoding->unchanged)
        return PT_JPEG_COPY_CODED;
    bool turned = encoding->source_page->adapted;
    return turned && pt_jpeg_turns_whole(source) ? PT_JPEG_COPY_UPRIGHT : PT_JPEG_ENCODE;
}

/* Only a copy of the whole file keeps true the offsets that lead to its other parts. */
static bool prefer_whole_copy(pt_jpeg_inheritance *inheritance, pt_jpeg_header *source,
                              pt_jpeg_layout layout, pt_error **error) {
    pt_bytes old = {0};
    bool done = pt_color_imply_profile(&source->page.metadata, source->page.format.color, error) &&
                pt_jpeg_write_segments(&old, &source->page.metadata, layout, error);
    if (done && old.size == inheritance->start.size &&
        memcmp(old.data, inheritance->start.data, old.size) == 0)
        inheritance->reuse = PT_JPEG_COPY_FILE;
    pt_bytes_clear(&old);
    return done;
}

static void limit_steps(pt_jpeg_inheritance *inheritance, const pt_encoding *encoding,
                        const pt_jpeg_header *source) {
    bool transposed = inheritance->orientation >= PT_TRANSPOSED &&
                      encoding->source_page->metadata.orientation < PT_TRANSPOSED;
    inheritance->limits_steps = true;
    for (size_t table = 0; table < PT_COUNT(source->steps.tables); table++)
        for (int i = 0; i < PT_JPEG_BLOCK; i++)
            inheritance->steps.tables[table][i] =
                source->steps.tables[table][transposed ? pt_jpeg_transposed(i) : i];
}

/* A video or a further picture cannot follow a change: it would still show the old pixels, and the
 * old metadata. Other data stays, unless it holds a preview. */
static bool keep_trailer(pt_jpeg_inheritance *inheritance, const pt_encoding *encoding,
                         const pt_jpeg_header *source, pt_error **error) {
    bool has_maker_note =
        pt_fields_find(&source->page.metadata.fields, PT_EXIF_KEY(EXIFTAG_MAKERNOTE));
    pt_jpeg_trailer trailer;
    if (!pt_jpeg_find_trailer(encoding->source->source, has_maker_note, &trailer, error))
        return false;
    if (trailer.holds)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "it is the input, whose %s would be lost; write to another name",
                       trailer.holds);
    if (!trailer.has_preview && may_copy_unseen(encoding))
        inheritance->trailer = trailer;
    return true;
}

static bool inherit_from(pt_jpeg_inheritance *inheritance, const pt_encoding *encoding,
                         const pt_frame *frame, pt_metadata *metadata, pt_jpeg_header *source,
                         pt_error **error) {
    inheritance->orientation = source->page.metadata.orientation;
    inheritance->reuse = choose_reuse(encoding, frame, source);
    pt_jpeg_layout layout = {.plain_rgb = inheritance->reuse != PT_JPEG_ENCODE && source->plain_rgb,
                             .unknown_segments = encoding->unchanged || encoding->replaces_source};
    if (!pt_jpeg_write_segments(&inheritance->start, metadata, layout, error) ||
        (inheritance->reuse == PT_JPEG_COPY_CODED && may_copy_unseen(encoding) &&
         !prefer_whole_copy(inheritance, source, layout, error)))
        return false;
    if (!encoding->replaces_source || inheritance->reuse == PT_JPEG_COPY_FILE)
        return true;
    if (!encoding->quality_given)
        limit_steps(inheritance, encoding, source);
    return encoding->change->private || keep_trailer(inheritance, encoding, source, error);
}

bool pt_jpeg_inherit(pt_jpeg_inheritance *inheritance, const pt_encoding *encoding,
                     const pt_frame *frame, pt_metadata *metadata, pt_error **error) {
    *inheritance = (pt_jpeg_inheritance){.reuse = PT_JPEG_ENCODE};
    if (encoding->source_codec != &pt_jpeg_codec ||
        (encoding->change->pixels && !encoding->replaces_source))
        return pt_jpeg_write_segments(&inheritance->start, metadata, (pt_jpeg_layout){0}, error);
    pt_jpeg_header source = {0};
    bool done = pt_jpeg_read_header(encoding->source, &source, error) &&
                inherit_from(inheritance, encoding, frame, metadata, &source, error);
    pt_metadata_clear(&source.page.metadata);
    return done;
}
