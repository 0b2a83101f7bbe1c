/* Image files: PNG, TIFF, JPEG, WebP, AVIF, HEIC and NPY. These functions are in libpixtally-io.
 * Every error names its file. A path of "-" is standard input or output. */
#ifndef PIXTALLY_FILES_H
#define PIXTALLY_FILES_H

#include <pixtally/chain.h>

PT_BEGIN_DECLS

/* Set it up from one thread; its input may then be used as pt_input allows. */
typedef struct pt_reader pt_reader;

/* Finds the format from the content and counts the pages. It also reads a world file, .aux.xml or
 * .msk beside the image. The caller owns the result. */
PT_API pt_reader *pt_reader_open(pt_context *context, const char *path, pt_error **error);

/* Nulls the handle. */
PT_API void pt_reader_close(pt_reader **reader);

/* Keys:
 *   input-axes  what the axes of an array or a plain stack mean, such as ZYX; set it before `page`
 *   nodata      a number or none, in place of the file's own no-data value
 *   page        only this page, from 0; it becomes frame 0
 *   upright     true: apply the orientation tag to the pixels
 *   rgb         true: convert CMYK
 *   keep-inks   true: do not, whatever `rgb` is, because the chain will
 *   reread      true: keep what a pipe delivers, so that frames can be opened again */
PT_API bool pt_reader_set(pt_reader *reader, const char *key, const char *value, pt_error **error);

/* The pages as frames. Borrowed; ask again after pt_reader_set. */
PT_API const pt_input *pt_reader_input(pt_reader *reader);

/* The caller sets `size`; grows at the end. Strings are static. */
typedef struct pt_page_info {
    size_t size;
    const char *codec;       /* such as "png", "tiff", "jpeg" or "npy" */
    const char *compression; /* in the words of the writer's `compression`, where it has them */
    uint64_t pages;          /* in the file */
    pt_format format;        /* as the input delivers it */
    uint32_t stored_bits;    /* per sample, in the file */
    uint32_t orientation;    /* 1 to 8, as stored */
    double x_dpi, y_dpi;     /* 0 if unknown */
    bool has_profile, has_exif, has_text, has_geo;
} pt_page_info;

/* From the header alone. */
PT_API bool pt_reader_describe(pt_reader *reader, uint64_t frame, pt_page_info *info,
                               pt_error **error);
/* Likewise. The caller sets the meaning's `size`. Of its profile it gets only `profile_bytes`. */
PT_API bool pt_reader_meaning(pt_reader *reader, uint64_t frame, pt_meaning *meaning,
                              pt_error **error);

/* Says what an array in memory holds, as a reader would of an NPY file of that shape. `axes` is as
 * for `input-axes`, or NULL. The caller sets the format's `type` and gets the rest of it, and the
 * axes of `meaning`. Thread-safe. */
PT_API bool pt_shape_describe(const uint64_t *shape, size_t dimensions, const char *axes,
                              pt_format *format, pt_meaning *meaning, pt_error **error);

/* Used by one thread at a time. */
typedef struct pt_writer pt_writer;

/* `codec` is a format's name or extension, or NULL to go by the path. Nothing is created before the
 * first frame begins, and an old file stays as it is until the commit. The caller owns the result.
 */
PT_API pt_writer *pt_writer_open(pt_context *context, const char *path, const char *codec,
                                 pt_error **error);

/* Keys: compression, quality, tile-size, pyramid, keep-time, strip, drop. Call before
 * pt_writer_inherit. */
PT_API bool pt_writer_set(pt_writer *writer, const char *key, const char *value, pt_error **error);

/* Takes metadata, compression, tiles and levels from the reader's frames, and sets the reader's
 * `upright` and `rgb` where this format needs them. The reader must outlive the last frame. */
PT_API bool pt_writer_inherit(pt_writer *writer, pt_reader *reader, pt_error **error);

/* Refuses frames that the format cannot hold whole, and to replace the inherited reader's file with
 * less than that holds. Borrowed. */
PT_API const pt_output *pt_writer_output(pt_writer *writer);

/* Completes the file and puts it in place. What GDAL would read beside a file that it replaces is
 * brought up to date or removed. */
PT_API bool pt_writer_commit(pt_writer *writer, pt_error **error);

/* Discards what was not committed, and nulls the handle. */
PT_API void pt_writer_close(pt_writer **writer);

/* The codec for a name or extension in any letter case ("TIF" gives "tiff"), or NULL. Static. */
PT_API const char *pt_codec_find(const char *extension);

/* Reads, filters and writes one file, to the same bytes as the command line. Tables go to the
 * observer, and to `output` if that is a table's file; it may be NULL. jobs.h has batches.
 * Thread-safe. */
PT_API bool pt_run_files(pt_context *context, const pt_chain *chain, const char *input,
                         const char *output, const pt_observer *observer, pt_error **error);

/* Any other output, written beside its path and renamed on commit; devices and pipes are written
 * directly. Used by one thread at a time. */
typedef struct pt_file pt_file;

/* The caller owns the result. */
PT_API pt_file *pt_file_create(const char *path, pt_error **error);

/* Buffered. */
PT_API bool pt_file_write(pt_file *file, const void *data, size_t bytes, pt_error **error);
PT_API bool pt_file_commit(pt_file *file, pt_error **error);

/* Discards what was not committed, and nulls the handle. */
PT_API void pt_file_close(pt_file **file);

/* Removes every unfinished temporary file. For a signal handler that then ends the process:
 * async-signal-safe. */
PT_API void pt_files_abandon(void);

PT_END_DECLS

#endif
