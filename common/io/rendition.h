/* The writer's own conversion, from the samples that filters work on to those that a file shows.
 * Formats for pictures get palettes expanded, white levels scaled to the full range and no-data as
 * transparency. The others get alpha back where it stood. */
#ifndef PT_IO_RENDITION_H
#define PT_IO_RENDITION_H

#include "io/codec.h"

/* Starts zeroed. */
typedef struct pt_rendition {
    bool is_needed;
    pt_context *context;
    pt_format from, to;
    uint32_t channels_after_alpha;
    uint16_t *levels; /* for each stored value, `spread` samples; or NULL */
    uint32_t spread;
    int32_t transparent; /* the stored value that becomes so, or -1 */
    uint8_t *buffer;
    uint64_t buffer_rows;
} pt_rendition;

/* The type that the codec gets. A picture's 16 bits may be rounded to its 8, and PNG takes
 * labels in 16 bits for as long as they fit. */
pt_type pt_rendition_type(const pt_codec *codec, const pt_encoding *encoding,
                          const pt_format *format, const pt_meaning *meaning);

/* Updates the frame's format, its meaning and the metadata to what the encoder will get. */
bool pt_rendition_begin(pt_rendition *rendition, const pt_codec *codec, const pt_encoding *encoding,
                        pt_format *format, pt_meaning *meaning, pt_metadata *metadata,
                        pt_error **error);
bool pt_rendition_write(pt_rendition *rendition, pt_encoder *encoder, const uint8_t *pixels,
                        size_t pitch, uint64_t rows, pt_error **error);
void pt_rendition_clear(pt_rendition *rendition);

/* Whether the palette has a colour for each value of the type, and is no mere hint to ImageJ. */
bool pt_palette_fits(const pt_metadata *metadata, pt_type type);

#endif
