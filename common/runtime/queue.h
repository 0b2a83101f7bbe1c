/* Inside queues and buffers. */
#ifndef PT_RUNTIME_QUEUE_H
#define PT_RUNTIME_QUEUE_H

#include <pixtally/kernel.h>

#include "runtime/context.h"

struct pt_buffer {
    pt_buffer *next; /* in a pool */
    pt_device *device;
    pt_device_memory *memory; /* on a device */
    void *host;               /* on the C back end */
    bool is_zero;             /* in a pool: its `size` bytes are zeros */
    uint64_t key;             /* of a constant */
    size_t size, capacity;    /* a capacity of 0 means that the memory is somebody else's */
};

/* Why a queue failed, where its device is not at fault. */
typedef enum pt_misfit {
    PT_MISFIT_NONE,
    PT_MISFIT_GROUP,  /* a work-group was larger than its kernel allows */
    PT_MISFIT_BUFFER, /* a buffer was larger than the device allows */
    PT_MISFIT_MEMORY, /* the device's memory ran out */
} pt_misfit;

struct pt_queue {
    pt_queue *next; /* while idle */
    pt_context *context;
    pt_device *device;     /* NULL on the C back end */
    pt_commands *commands; /* likewise */
    /* Likewise. Work is laid out by its group sizes, so it changes only between pieces of work. */
    const pt_device_info *info;
    pt_error *error;
    pt_misfit misfit;
    bool impatient;       /* a program that is not built yet fails the queue, and is built behind */
    bool not_ready;       /* that happened */
    double build_seconds; /* spent waiting for programs */
    pt_buffer *pool;
    uint64_t pool_bytes;
    pt_buffer *constants; /* newest first */
    bool profiled;
};

/* An idle queue, or a new one. `device` is open, or NULL for the C back end. */
pt_queue *pt_queue_open_on(pt_context *context, pt_device *device, pt_error **error);

pt_misfit pt_queue_misfit(const pt_queue *queue);

/* Whether the queue failed over a work-group, and its device now offers smaller ones. */
bool pt_queue_groups_can_shrink(const pt_queue *queue);

/* Calls `work`, and again with smaller groups for as long as one of its kernels needs that. So it
 * must be able to start over after any refused launch. */
void pt_queue_fit_groups(pt_queue *queue, void (*work)(pt_queue *queue, const void *user),
                         const void *user);

void pt_queues_destroy(pt_queue **idle);

/* The parts of a queue that other files look after. */
void pt_queue_drop_pool(pt_queue *queue);
void pt_queue_trim_constants(pt_queue *queue, size_t count);

/* Zeroed counters. The second frees a buffer that has been cleared behind other work, so that a
 * later call of the first needs no launch. */
pt_buffer *pt_counters_buffer_new(pt_queue *queue, size_t bytes);
void pt_counters_buffer_supply(pt_queue *queue, pt_buffer **buffer);

/* Frees a buffer past any pool, for one that outlives its queue. */
void pt_buffer_destroy(pt_buffer **buffer);

/* Fails the queue unless the range lies in the buffer; false too if it had failed before. */
bool pt_buffer_holds(pt_queue *queue, const pt_buffer *buffer, size_t offset, size_t bytes);

/* The pitch that pt_band_new gives. */
size_t pt_band_pitch(const pt_device *device, const pt_format *format);

/* A threaded copy between host rows. */
void pt_copy_rows(pt_context *context, void *to, size_t to_pitch, const void *from,
                  size_t from_pitch, size_t row_bytes, size_t rows);

#endif
