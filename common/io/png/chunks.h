/* PNG's container: where the chunks lie, and what the ancillary ones say. */
#ifndef PT_IO_PNG_CHUNKS_H
#define PT_IO_PNG_CHUNKS_H

#include "io/codec.h"

#define PT_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
#define PT_PNG_SIGNATURE_BYTES 8
/* The last two are the names that drafts of the standard had. */
#define PT_PNG_COLOR_CHUNKS "gAMA cHRM sRGB cICP mDCV cLLI mDCv cLLi"
#define PT_PNG_XMP_KEY "XML:com.adobe.xmp"

/* A chunk is its length and name, its data, and a CRC of the name and data. */
enum { PT_CHUNK_HEAD = 8, PT_CHUNK_TAIL = 4, PT_CHUNK_FRAME = PT_CHUNK_HEAD + PT_CHUNK_TAIL };

/* A file's `places` hold this, then the offset of each ancillary chunk. */
typedef struct pt_png_map {
    uint64_t data_start, data_end; /* the run of IDAT chunks */
    uint64_t data_bytes;           /* what they hold */
} pt_png_map;

bool pt_png_scan(pt_contents *contents, pt_error **error);
bool pt_png_read_metadata(const pt_contents *contents, pt_metadata *metadata, pt_error **error);
bool pt_png_write_metadata(pt_bytes *to, pt_metadata *metadata, pt_error **error);

/* `to` holds the new file's start. Appends the chunks that must follow a palette, or the others.
 * Refuses to replace a source whose chunks would be lost. */
bool pt_png_inherit_chunks(pt_bytes *to, const pt_encoding *encoding, bool after_palette,
                           pt_error **error);

/* A chunk is begun, its data appended, and it is ended with the size that `to` had at first. */
bool pt_chunk_begin(pt_bytes *to, const char *name, pt_error **error);
bool pt_chunk_end(pt_bytes *to, size_t start, pt_error **error);
bool pt_chunk_append(pt_bytes *to, const char *name, const void *data, size_t bytes,
                     pt_error **error);

/* The chunks among the `places`, each of which is read whole into `chunk`. */
size_t pt_png_chunk_count(const pt_contents *contents);
bool pt_chunk_read(const pt_contents *contents, size_t index, pt_bytes *chunk, pt_error **error);

/* Whether its CRC is right, if these four letters are its name. */
bool pt_chunk_crc_fits(const pt_bytes *chunk, const void *name);

/* Always returns false. */
bool pt_png_fail(pt_error **error, const char *cause);

#endif
