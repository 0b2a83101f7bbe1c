#include "io/tiff/handle.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

bool pt_tiff_fail(pt_error **error, const char *cause) {
    return pt_fail(error, PT_ERROR_DATA, "the TIFF is corrupt: %s", cause);
}

PT_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list values) {
    (void)tiff, (void)module;
    pt_tiff_handle *handle = user;
    char message[256];
    vsnprintf(message, sizeof message, format, values);
    if (handle->source)
        pt_tiff_fail(&handle->error, message);
    else
        pt_fail(&handle->error, PT_ERROR_UNSUPPORTED, "cannot compress: %s", message);
    return 1;
}

/* These decoders only warn when they make up pixels. */
PT_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list values) {
    static const char *const modules[] = {"Fax", "JPEGLib", "LibJpeg", "PackBitsDecode"};
    const pt_tiff_handle *handle = user;
    for (size_t i = 0; handle->decoding && module && i < PT_COUNT(modules); i++)
        if (g_str_has_prefix(module, modules[i]))
            return on_error(tiff, user, module, format, values);
    return 1;
}

static tmsize_t on_read(thandle_t user, void *data, tmsize_t bytes) {
    pt_tiff_handle *handle = user;
    size_t got = 0;
    if (!handle->source || !pt_infile_read_some(handle->source, handle->position, data,
                                                (size_t)bytes, &got, &handle->error))
        return -1;
    handle->position += got;
    return (tmsize_t)got;
}

static toff_t on_seek(thandle_t user, toff_t offset, int origin) {
    pt_tiff_handle *handle = user;
    uint64_t base = origin == SEEK_CUR ? handle->position : origin == SEEK_END ? handle->size : 0;
    return handle->position = base + offset;
}

static int on_close(thandle_t user) {
    (void)user;
    return 0;
}

static toff_t on_size(thandle_t user) {
    return ((pt_tiff_handle *)user)->size;
}

static int on_map(thandle_t user, void **base, toff_t *size) {
    pt_tiff_handle *handle = user;
    *base = (void *)pt_infile_view(handle->source);
    *size = handle->size;
    return *base != NULL;
}

static bool open_client(pt_tiff_handle *handle, const char *mode, TIFFReadWriteProc write) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return pt_fail(&handle->error, PT_ERROR_MEMORY, "out of memory");
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, INT32_MAX);
    handle->tiff = TIFFClientOpenExt("TIFF", mode, handle, on_read, write, on_seek, on_close,
                                     on_size, on_map, NULL, options);
    TIFFOpenOptionsFree(options);
    return handle->tiff != NULL;
}

bool pt_tiff_open(pt_tiff_handle *handle, pt_infile *source, uint64_t directory, bool mapped,
                  pt_error **error) {
    *handle = (pt_tiff_handle){.source = source};
    /* h: no directory yet. O: load strip offsets as they are needed. m: do not map. */
    bool done = pt_infile_size(source, &handle->size, &handle->error) &&
                open_client(handle, mapped ? "rhO" : "rhOm", on_read) &&
                TIFFSetSubDirectory(handle->tiff, directory);
    /* libtiff also reports tags that it goes on without. */
    if (done)
        pt_error_free(&handle->error);
    return pt_tiff_result(handle, done, error);
}

bool pt_tiff_open_output(pt_tiff_handle *handle, TIFFReadWriteProc write, pt_error **error) {
    return pt_tiff_result(handle, open_client(handle, "w", write), error);
}

void pt_tiff_close(pt_tiff_handle *handle) {
    if (handle->tiff)
        TIFFClose(handle->tiff);
    handle->tiff = NULL;
    pt_error_free(&handle->error);
}

bool pt_tiff_result(pt_tiff_handle *handle, bool done, pt_error **error) {
    if (!done)
        pt_tiff_fail(&handle->error, "its image data cannot be decoded");
    return pt_error_move(error, &handle->error);
}
