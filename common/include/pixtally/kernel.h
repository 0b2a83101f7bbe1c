/* OpenCL kernels, without OpenCL's types. The rules of queue.h apply.
 *
 * Sources are OpenCL C 1.2, built without fused multiply-add. Every build defines GROUP_SIZE,
 * LOCAL_BYTES, and as 0 or 1 HAS_FP64 and HAS_INT64_ATOMICS (their extensions enabled), IS_GPU and
 * IS_NVIDIA. It also has <stdint.h>'s exact-width names, BAND and ROW (see PT_BAND), and
 * GROUP_FUNCTION, which declares a function that holds a barrier or calls one that does. */
#ifndef PIXTALLY_KERNEL_H
#define PIXTALLY_KERNEL_H

#include <pixtally/queue.h>

PT_BEGIN_DECLS

/* Its address identifies it, so it is static. It never grows. */
typedef struct pt_program {
    const char *name;
    const char *source;
} pt_program;

/* Owned by its queue. */
typedef struct pt_kernel pt_kernel;

/* Builds the program on first use, through the cache on disk. `options` are the compiler's, such
 * as "-DSIZE=2", or NULL. A `format` adds SAMPLE (its OpenCL type), SAMPLE_BYTES, CHANNELS, and as
 * 0 or 1 SAMPLE_IS_FLOAT, SAMPLE_IS_SIGNED, HAS_ALPHA and IS_RGB. Each distinct set is one build.
 */
PT_API pt_kernel *pt_kernel_get(pt_queue *queue, const pt_program *program, const char *name,
                                const pt_format *format, const char *options, ...) PT_PRINTF(5, 6);

/* The same for source made at run time, which is copied and identified by its text. */
PT_API pt_kernel *pt_kernel_compile(pt_queue *queue, const char *source, const char *name);

/* The largest work-group that this kernel can be launched with; 0 for NULL. */
PT_API size_t pt_kernel_max_group(const pt_kernel *kernel);

/* Work-groups, and work-items in each, across and down. A 0 in the second place means 1; no groups
 * across means no launch. */
typedef struct pt_grid {
    size_t groups[2];
    size_t items[2];
} pt_grid;

typedef enum pt_argument_kind {
    PT_ARGUMENT_VALUE,
    PT_ARGUMENT_BUFFER,
    PT_ARGUMENT_BAND,
    PT_ARGUMENT_LOCAL,
} pt_argument_kind;

typedef struct pt_argument {
    pt_argument_kind kind;
    size_t size;
    const void *value;
} pt_argument;

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type takes none
#define PT_VALUE(type, value) ((pt_argument){PT_ARGUMENT_VALUE, sizeof(type), (type[]){(value)}})
#define PT_STRUCT(pointer) ((pt_argument){PT_ARGUMENT_VALUE, sizeof *(pointer), (pointer)})
#define PT_LOCAL(bytes) ((pt_argument){PT_ARGUMENT_LOCAL, (bytes), NULL})

/* NULL passes a null pointer. */
#define PT_BUFFER(buffer) ((pt_argument){PT_ARGUMENT_BUFFER, 0, (buffer)})

/* The kernel declares `BAND(name)`, which is `global uchar *name, ulong name_offset,
 * ulong name_pitch`, and finds the band's y-th row with `ROW(name, y)`. NULL passes zeros. */
#define PT_BAND(band) ((pt_argument){PT_ARGUMENT_BAND, 0, (band)})

/* Queues a launch and returns at once. A group larger than the kernel allows fails the queue, and
 * gives later queues smaller group sizes; a run then does its frame again, at worst on the CPU. */
PT_API void pt_launch(pt_queue *queue, pt_kernel *kernel, pt_grid grid,
                      const pt_argument *arguments, size_t count);

#define PT_LAUNCH(queue, kernel, grid, ...)                                                        \
    pt_launch((queue), (kernel), (grid), (const pt_argument[]){__VA_ARGS__},                       \
              sizeof((const pt_argument[]){__VA_ARGS__}) / sizeof(pt_argument))

/* Makes the default device queue that `enqueue_kernel` needs, or fails clearly where the device has
 * no PT_FEATURE_NESTING. Returns the static "-cl-std=" option to build such kernels with. */
PT_API const char *pt_queue_enable_nesting(pt_queue *queue);

PT_END_DECLS

#endif
