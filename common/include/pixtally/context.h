/* A context holds the settings, threads and open devices that runs share. */
#ifndef PIXTALLY_CONTEXT_H
#define PIXTALLY_CONTEXT_H

#include <pixtally/error.h>

PT_BEGIN_DECLS

/* Set it up from one thread; after that any number of threads may use it at once. */
typedef struct pt_context pt_context;

/* The library's version, such as "1.0.0". Static. */
PT_API const char *pt_version(void);

/* Cheap: no thread starts and OpenCL stays closed until work needs them. The caller owns the
 * result. PIXTALLY_DEVICE gives the default device; a bad value fails the first run. */
PT_API pt_context *pt_context_new(pt_error **error);

/* Nulls the handle. Everything made from the context must be freed first. */
PT_API void pt_context_free(pt_context **context);

/* Call before the first run. Keys:
 *   device        auto, cpu, opencl, gpu, all, or an index of pt_context_device
 *   threads       a count
 *   memory        the budget for pixel data, in bytes or with K, M, G or T
 *   limit-pixels  the largest page that a file may claim
 *   wait          false: under auto, use the CPU while a device starts or builds kernels
 *   expected-frames  how many frames like the first will follow, so that auto can tell at once
 *                 whether a device is worth opening; 0 if unknown
 *   band-rows     a fixed band height, for tests; 0 lets the engine choose */
PT_API bool pt_context_set(pt_context *context, const char *key, const char *value,
                           pt_error **error);

typedef enum pt_log_level {
    PT_LOG_WARNING, /* such as a fall-back from a failed device */
    PT_LOG_DETAIL,  /* why a device was chosen or passed over, and each kernel build */
} pt_log_level;

/* Called from any thread. `message` lives for the call. */
typedef void (*pt_log_function)(void *user, pt_log_level level, const char *message);

/* Call before the first run. Without it, messages are dropped. */
PT_API void pt_context_set_log(pt_context *context, pt_log_function log, void *user);

/* Settings in force. Thread-safe. */
PT_API unsigned pt_context_threads(const pt_context *context);
PT_API uint64_t pt_context_memory(const pt_context *context);
PT_API uint64_t pt_context_limit_pixels(const pt_context *context);

enum {
    PT_FEATURE_FP64 = 1 << 0,
    PT_FEATURE_DENORMALS = 1 << 1, /* float32 denormals are kept */
    PT_FEATURE_INT64_ATOMICS = 1 << 2,
    PT_FEATURE_NESTING = 1 << 3, /* device-side enqueue */
};

/* Made by the library only; grows at the end. */
typedef struct pt_device_info {
    size_t size;
    const char *name;
    const char *platform;
    const char *driver;
    const char *problem; /* why it cannot be used, or NULL */
    bool is_gpu;
    uint32_t features;
    uint32_t compute_units;
    uint32_t group_size;     /* the kernels' GROUP_SIZE: a power of two from 32 to 256 */
    uint32_t max_group_size; /* for kernels that want more */
    uint64_t local_bytes;
    uint64_t global_bytes;
    uint64_t max_buffer_bytes;
} pt_device_info;

/* Opens OpenCL and counts the devices of every platform. Fails, naming what is missing, if there
 * is none. Thread-safe. */
PT_API bool pt_context_count_devices(pt_context *context, size_t *count, pt_error **error);

/* After pt_context_count_devices; NULL past the end. Lives as long as the context. Thread-safe. */
PT_API const pt_device_info *pt_context_device(pt_context *context, size_t index);

PT_END_DECLS

#endif
