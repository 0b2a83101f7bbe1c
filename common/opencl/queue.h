/* Inside queues and buffers. */
#ifndef PT_OPENCL_QUEUE_H
#define PT_OPENCL_QUEUE_H

#include <pixtally/kernel.h>

#include "opencl/context.h"

struct pt_buffer {
    pt_buffer *next; /* in a pool */
    pt_device *device;
    cl_mem cl;
    void *host;
    bool is_zero;          /* in a pool: its `size` bytes were cleared when it was freed */
    uint64_t key;          /* of a constant */
    size_t size, capacity; /* a capacity of 0 means that the memory is somebody else's */
};

/* Pinned memory that pageable data passes through. */
typedef struct pt_stage {
    char *memory;
    size_t capacity;
    cl_event busy; /* the transfer that last used it */
} pt_stage;

#define PT_STAGES 4

typedef struct pt_launch_record {
    const char *kernel;
    cl_event event;
} pt_launch_record;

struct pt_queue {
    pt_queue *next; /* while idle */
    pt_context *context;
    pt_device *device; /* NULL on the C back end */
    cl_command_queue cl;
    pt_error *error;
    bool impatient;       /* a program that is not built yet fails the queue, and is built behind */
    bool not_ready;       /* that happened */
    double build_seconds; /* spent waiting for programs */
    pt_buffer *pool;
    uint64_t pool_bytes;
    pt_buffer *constants; /* newest first */
    pt_kernel *kernels;
    pt_stage stages[PT_STAGES];
    unsigned next_stage;
    bool profiled;
    pt_launch_record *launches;
    size_t launch_count;
};

/* An idle queue, or a new one. `device` is open, or NULL for the C back end. */
pt_queue *pt_queue_open_on(pt_context *context, pt_device *device, pt_error **error);

void pt_queues_destroy(pt_queue **idle);

/* pt_cl_check into the queue's error. */
bool pt_queue_check(pt_queue *queue, cl_int code, const char *action);

/* The parts of a queue that other files look after. */
void pt_queue_drop_pool(pt_queue *queue);
void pt_queue_trim_constants(pt_queue *queue, size_t count);
void pt_queue_drop_kernels(pt_queue *queue);
void pt_queue_drop_stages(pt_queue *queue);
void pt_queue_report_launches(pt_queue *queue);

/* For small counters that work starts with. A GPU clears them as they are freed, behind that work,
 * so that the next user's first kernel does not wait for a launch of its own. */
pt_buffer *pt_counters_buffer_new(pt_queue *queue, size_t bytes);
void pt_counters_buffer_free(pt_queue *queue, pt_buffer **buffer);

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
