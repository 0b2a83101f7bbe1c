/* How pixels, points and tables enter and leave a run. The caller fills in these structs: `size`
 * is the struct's sizeof, and callbacks that are not needed stay NULL. They only grow at the end.
 */
#ifndef PIXTALLY_STREAM_H
#define PIXTALLY_STREAM_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

PT_BEGIN_DECLS

enum {
    /* Input: */
    PT_FRAME_CHEAP = 1 << 0, /* reading it twice costs less than keeping it */
    /* Output: */
    PT_FRAME_NEW_VALUES = 1 << 1, /* samples are no longer in the input's units */
    PT_FRAME_NEW_COLOR = 1 << 2,  /* nor are they colours, so a profile does not apply */
    PT_FRAME_PRIVATE = 1 << 3,    /* thumbnails and locations must be dropped */
    PT_FRAME_FOLDED = 1 << 4,     /* made from all input frames, or from none */
    PT_FRAME_VOLUME = 1 << 5,     /* the frames are the slices of one volume */
    PT_FRAME_UNCHANGED = 1 << 6,  /* every filter has only copied it */
    /* From `open` or `begin`: `read` or `write` is parallel itself, so on the CPU the run
     * spends no thread of its own on it. */
    PT_FRAME_PARALLEL = 1 << 7,
};

/* One image of a sequence. Made by the library, with `size` set and the rest zero. */
typedef struct pt_frame {
    size_t size;
    pt_format format;
    uint32_t flags;
    uint64_t index;  /* output only */
    uint64_t count;  /* output only */
    uint64_t shrink; /* output only: input pixels per output pixel, along each side */
    /* `open` or `begin` may offer the whole frame's memory. The run then uses it in place where it
     * can, and skips `read` or `write`; with host memory it always can. */
    void *pixels;
    size_t pitch;
    pt_buffer *buffer; /* for pt_image, whose pixels may be on a device */
    /* `open` may set this, to something that lives until `close`. In an output it lives for the
     * call of `begin`, and is NULL if neither the input nor a filter gave one. */
    const pt_meaning *meaning;
    uint64_t origin; /* output only: the input frame that it comes from, or the first of them */
    pt_transform to_input; /* output only: from its pixel coordinates to that frame's */
    /* An input that joins several files says which this is, by a name that outlives the run. */
    const char *file;
    uint64_t page, pages; /* in that file */
    /* If `open` sets this, it promises that runs with the same number have the same pixels, here
     * and in their image parameters. Choose it at random. See PT_FILTER_REMEMBERS. */
    uint64_t revision;
} pt_frame;

/* A sequence of images, read from top to bottom. */
typedef struct pt_input {
    size_t size;
    void *user;
    const char *name; /* put before messages about it, or NULL */
    uint64_t frames;
    /* Like a pipe: each frame is opened one time only. A run that needs more fails, as one does
     * that makes two passes across frames, or over an image parameter. */
    bool once;
    /* Describes a frame and stores a cursor for `read` and `close`, which starts as `user`. Unless
     * `once` is set, any frame may be opened again, also by several threads at a time. */
    bool (*open)(void *user, uint64_t index, pt_frame *frame, void **cursor, pt_error **error);
    /* Fills in the next rows. May be called on another thread, one call at a time. Reading the last
     * row also checks whatever trails it. */
    bool (*read)(void *cursor, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                 pt_error **error);
    /* Follows each successful `open`, however many rows were read. */
    void (*close)(void *cursor);
    /* How many frames like these the caller has, in all of its runs, so that auto can tell at once
     * whether a device is worth opening; 0 if unknown. */
    uint64_t expected_frames;
    /* Before any row is read, asks for the frame at up to `most` times smaller along each side. If
     * that saves work, it changes the format's size and stores the map to the new pixels. */
    bool (*draft)(void *cursor, uint32_t most, pt_format *format, pt_transform *to_draft,
                  pt_error **error);
} pt_input;

/* Takes the resulting images, each from top to bottom. After a failure no more calls come. */
typedef struct pt_output {
    size_t size;
    void *user;
    bool (*begin)(void *user, pt_frame *frame, pt_error **error);
    /* May be called on another thread, one call at a time. `pixels` lives for the call. */
    bool (*write)(void *user, uint64_t top, uint64_t rows, const void *pixels, size_t pitch,
                  pt_error **error);
    bool (*end)(void *user, pt_error **error);
} pt_output;

/* A stream of points with named columns. */
typedef struct pt_points {
    size_t size;
    void *user;
    const char *name; /* put before messages about it, or NULL */
    bool once;
    uint64_t estimate; /* roughly how many points, or 0 */
    /* The names are in lower case and live until `close`. */
    bool (*open)(void *user, const char *const **names, uint32_t *columns, void **cursor,
                 pt_error **error);
    /* Stores up to `capacity` values in each column that is not NULL. A `*count` of 0 is the end.
     */
    bool (*read)(void *cursor, double *const *columns, size_t capacity, size_t *count,
                 pt_error **error);
    void (*close)(void *cursor);
} pt_points;

/* Never grows. */
typedef struct pt_column {
    const char *name;
    pt_type type; /* PT_U64, PT_I64 or PT_F64 */
    const void *values;
    size_t stride; /* bytes from one row's value to the next */
} pt_column;

/* Some rows of a table. A long table comes in several parts; an empty one in a part without rows.
 */
typedef struct pt_table {
    size_t size;
    const char *name; /* the descriptor's `table`, or the key of a PT_PARAM_TABLE */
    const pt_column *columns;
    uint32_t column_count;
    uint64_t rows;
    /* Set by the engine: */
    uint32_t step;  /* the filter's place in the chain */
    uint64_t frame; /* of the input, as pt_frame's `origin`; PT_ALL_FRAMES for all of them */
} pt_table;

#define PT_ALL_FRAMES UINT64_MAX

/* Where one frame's time went, in seconds. Stages overlap, so they do not add up. */
typedef struct pt_timing {
    size_t size;
    uint64_t frame;
    const char *device; /* "cpu", or the OpenCL device's name */
    double start_up;    /* opening the device and building kernels */
    double decode;
    double transfer;
    double encode;
    const double *compute; /* one for each filter of the chain */
    uint32_t steps;
} pt_timing;

/* Watches a run. Calls come on the thread that started it, and their arguments live for the call.
 */
typedef struct pt_observer {
    size_t size;
    void *user;
    /* `done` rises from 0 to 1. Returning false cancels the run. */
    bool (*progress)(void *user, double done);
    bool (*table)(void *user, const pt_table *table, pt_error **error);
    /* Something that the user should hear, though the run succeeds. */
    void (*note)(void *user, uint64_t frame, const char *message);
    /* Setting this makes the run wait for the device after each stage, which costs some speed. */
    void (*timing)(void *user, const pt_timing *timing);
    /* The whole result of a filter that makes a document, such as a model. */
    bool (*document)(void *user, const void *bytes, size_t size, pt_error **error);
} pt_observer;

PT_END_DECLS

#endif
