/* An image parameter may name a file even where the input is in memory. The codecs are in another
 * library, which the program need not have linked, so it is loaded on first use. */
#include <pixtally/files.h>

#include "base/library.h"
#include "engine/run.h"

static struct {
    __typeof__(pt_reader_open) *open;
    __typeof__(pt_reader_set) *set;
    __typeof__(pt_reader_input) *input;
    __typeof__(pt_reader_close) *close;
} readers;

static pt_library codecs = {.title = "libpixtally-io",
                            .soname = "libpixtally-io.so.1",
                            .symbols = (const pt_symbol[]){{"pt_reader_open", &readers.open},
                                                           {"pt_reader_set", &readers.set},
                                                           {"pt_reader_input", &readers.input},
                                                           {"pt_reader_close", &readers.close},
                                                           {0}}};

const pt_input *pt_side_file_open(pt_context *context, const char *path, pt_reader **reader,
                                  pt_error **error) {
    if (!pt_library_load(&codecs, path, error))
        return NULL;
    *reader = readers.open(context, path, error);
    bool ready = *reader && readers.set(*reader, "reread", "true", error) &&
                 readers.set(*reader, "upright", "true", error);
    return ready ? readers.input(*reader) : NULL;
}

void pt_side_file_close(pt_reader **reader) {
    if (*reader)
        readers.close(reader);
}
