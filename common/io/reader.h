/* What writers and fuzzers need of a pt_reader beyond the public calls. */
#ifndef PT_IO_READER_H
#define PT_IO_READER_H

#include "io/codec.h"

/* Takes over the source, also on failure. */
pt_reader *pt_reader_from_source(pt_context *context, pt_infile *source, const char *name,
                                 pt_error **error);

const pt_codec *pt_reader_codec(const pt_reader *reader);
const pt_contents *pt_reader_contents(const pt_reader *reader);

/* Whether the path leads to the file that is being read. */
bool pt_reader_is_at(const pt_reader *reader, const char *path);

/* A frame as the input delivers it. On success the caller clears the page's metadata. */
bool pt_reader_page(pt_reader *reader, uint64_t frame, pt_page *page, pt_error **error);

#endif
