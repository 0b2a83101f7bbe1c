/* Anything that rows can be pulled from: an input or a step. Errors go to the queue. */
#ifndef PT_ENGINE_SOURCE_H
#define PT_ENGINE_SOURCE_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

typedef struct pt_source pt_source;

/* What a frame stands for, and how it relates to the run's input. */
typedef struct pt_provenance {
    pt_meaning meaning;
    bool has_meaning; /* the input or a filter gave one */
    uint64_t origin;
    pt_transform to_input;
    const char *file; /* or NULL */
    uint64_t page, pages;
} pt_provenance;

struct pt_source {
    pt_format format;
    pt_provenance provenance;
    bool skips_rows; /* `fill` may start anywhere */
    uint64_t frames;
    uint64_t align;     /* `fill` ends at a multiple of this row, or at the bottom */
    uint64_t band_rows; /* what it likes to be asked for; a multiple of `align` */
    /* Moves to the top of a frame. */
    void (*open)(pt_source *source, uint64_t frame);
    /* Writes the next rows. */
    void (*fill)(pt_source *source, const pt_band *band);
    /* The rest may be NULL. Offers rows that it holds anyway, until the next call; false if it
     * cannot. With `again`, later calls may want some of these rows too. */
    bool (*view)(pt_source *source, uint64_t top, uint64_t rows, bool again, pt_band *band);
    /* Asks it to serve a second pass itself, through `rewind`; false if it cannot do so cheaply. */
    bool (*keep)(pt_source *source);
    void (*rewind)(pt_source *source);
};

#endif
