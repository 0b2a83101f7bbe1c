/* A host's input as a source, decoded ahead on a thread of its own. */
#ifndef PT_ENGINE_FEED_H
#define PT_ENGINE_FEED_H

#include <pixtally/stream.h>

#include "base/value.h"
#include "engine/ring.h"
#include "engine/source.h"
#include "runtime/queue.h"

typedef struct pt_feed {
    pt_source source;
    pt_input input;
    pt_context *context;
    pt_queue *queue;
    bool timed; /* wait for each transfer, to measure it */
    double decode_seconds, transfer_seconds;

    uint64_t first; /* the input's frame that is frame 0 here */
    bool overrides_nodata;
    pt_value nodata;
    struct pt_kept_profile
        *profiles; /* copies, as a result may outlive the frame that it came from */

    bool is_open, touched;
    bool is_direct; /* the frame is decoded straight into the bands that ask for it */
    uint64_t index;
    uint64_t spent; /* frames before this one cannot be opened, if the input is `once` */
    pt_frame frame;
    void *cursor;
    pt_ring ring;
    uint64_t chunk_rows;
    uint64_t reserved;   /* not 0 if the ring holds the whole frame */
    uint64_t prefaulted; /* the rows of such a ring whose pages are there */
    pt_buffer view;      /* of host memory */
} pt_feed;

/* Set `queue` and `source.band_rows` before any rows are pulled. */
void pt_feed_init(pt_feed *feed, pt_context *context, const pt_input *input);

/* Reads a frame's header; free if it is open and untouched. */
bool pt_feed_open(pt_feed *feed, uint64_t index, pt_error **error);

/* Lets the input give the open frame up to `most` times smaller, as pt_input's `draft` does. */
bool pt_feed_draft(pt_feed *feed, uint32_t most, pt_transform *to_draft, pt_error **error);

/* The first closes the frame; the second also frees what outlives frames. */
void pt_feed_close(pt_feed *feed);
void pt_feed_destroy(pt_feed *feed);

/* Leaves only this frame of the input. */
bool pt_feed_choose(pt_feed *feed, uint64_t frame, pt_error **error);

/* Whether the open frame lies whole in memory that `device` (NULL for the host) can use. */
bool pt_feed_is_on(const pt_feed *feed, const pt_device *device);

#endif
