/* An image parameter may name a file even where the input is in memory. The codecs are in another
 * library, which the program need not have linked, so it is loaded on first use. */
#include <pixtally/files.h>

#include <dlfcn.h>

#include "engine/run.h"

#define CODEC_LIBRARY "libpixtally-io.so.1"

static struct {
    __typeof__(pt_reader_open) *open;
    __typeof__(pt_reader_set) *set;
    __typeof__(pt_reader_input) *input;
    __typeof__(pt_reader_close) *close;
} readers;

/* With dlopen itself, as only a call from this library searches the folder that it is in. */
static void load(void) {
    void *library = dlopen(CODEC_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
    readers.open = dlsym(library, "pt_reader_open");
    readers.set = dlsym(library, "pt_reader_set");
    readers.input = dlsym(library, "pt_reader_input");
    readers.close = dlsym(library, "pt_reader_close");
}

const pt_input *pt_side_file_open(pt_context *context, const char *path, pt_reader **reader,
                                  pt_error **error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!readers.open) {
        pt_fail(error, PT_ERROR_UNSUPPORTED, "%s: reading it needs " CODEC_LIBRARY, path);
        return NULL;
    }
    *reader = readers.open(context, path, error);
    bool ready = *reader && readers.set(*reader, "reread", "true", error) &&
                 readers.set(*reader, "upright", "true", error);
    return ready ? readers.input(*reader) : NULL;
}

void pt_side_file_close(pt_reader **reader) {
    if (*reader)
        readers.close(reader);
}
