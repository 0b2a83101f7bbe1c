/* A context's life and settings. */
#include "runtime/context.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/message.h"
#include "base/os.h"
#include "base/sizes.h"
#include "base/text.h"
#include "base/value.h"
#include "runtime/queue.h"

const char *pt_version(void) {
    return PT_VERSION;
}

static bool set_device(pt_context *context, const char *value, pt_error **error) {
    static const char *const names[] = {"auto", "cpu", "opencl", "gpu", "all"};
    size_t choice = 0;
    while (choice < PT_COUNT(names) && strcmp(value, names[choice]) != 0)
        choice++;
    int64_t index = 0;
    if (choice == PT_CHOICE_INDEX && (!pt_parse_int(value, &index) || index < 0))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "unknown device '%s': use auto, cpu, opencl, gpu, all, or an index from the "
                       "list of devices",
                       value);
    context->choice = (pt_choice)choice;
    context->device_index = (size_t)index;
    pt_error_free(&context->bad_choice);
    return true;
}

pt_context *pt_context_new(pt_error **error) {
    pt_context *context = pt_alloc_zeroed(1, sizeof *context, error);
    if (!context)
        return NULL;
    pthread_mutex_init(&context->discovery, NULL);
    pthread_mutex_init(&context->lock, NULL);
    context->threads = (unsigned)pt_min(pt_os_processors(), PT_MAX_THREADS);
    context->memory = pt_os_memory() / 2;
    context->limit_pixels = (uint64_t)1 << 32;
    context->wait = true;
    const char *device = getenv("PIXTALLY_DEVICE"), *automatic = getenv("PIXTALLY_AUTO");
    context->eager = automatic && strcmp(automatic, "eager") == 0;
    if (device && *device && !set_device(context, device, &context->bad_choice))
        pt_error_prefix(&context->bad_choice, "PIXTALLY_DEVICE: ");
    context->workers = pt_workers_new(error);
    if (!context->workers)
        pt_context_free(&context);
    return context;
}

void pt_context_free(pt_context **handle) {
    pt_context *context = *handle;
    if (!context)
        return;
    pt_context_join_background(context);
    pt_queues_destroy(&context->idle_queues);
    pt_devices_free(context->devices, context->device_count);
    pt_error_free(&context->no_devices);
    pt_error_free(&context->bad_choice);
    pt_workers_free(&context->workers);
    pthread_mutex_destroy(&context->discovery);
    pthread_mutex_destroy(&context->lock);
    pt_free(context);
    *handle = NULL;
}

static const pt_param *const settings[] = {
    PT_OPTION("device", PT_PARAM_TEXT, NULL),
    PT_OPTION("memory", PT_PARAM_TEXT, NULL),
    PT_OPTION("threads", PT_PARAM_INT, NULL, .minimum = 1, .maximum = PT_MAX_THREADS),
    PT_OPTION("limit-pixels", PT_PARAM_INT, NULL, .minimum = 1, .maximum = DBL_MAX),
    PT_OPTION("band-rows", PT_PARAM_INT, NULL, .maximum = INT32_MAX),
    PT_OPTION("expected-frames", PT_PARAM_INT, NULL, .maximum = DBL_MAX),
    PT_OPTION("wait", PT_PARAM_BOOL, NULL),
    NULL,
};

static bool set_memory(pt_context *context, const char *value, pt_error **error) {
    uint64_t bytes;
    if (!pt_parse_bytes(value, &bytes) || bytes < PT_MIB)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{memory}} must be a size from 1M up, such as 128M or 4G, not '%s'", value);
    context->memory = bytes;
    return true;
}

bool pt_context_set(pt_context *context, const char *key, const char *value, pt_error **error) {
    const pt_param *setting = pt_option_find(settings, key);
    pt_value parsed;
    if (!setting)
        return pt_fail(error, PT_ERROR_ARGUMENT, "unknown setting '%s'", key);
    if (!value)
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} needs a value", key);
    if (!pt_value_parse(setting, value, &parsed, error))
        return false;
    if (strcmp(key, "device") == 0)
        return set_device(context, value, error);
    if (strcmp(key, "memory") == 0)
        return set_memory(context, value, error);
    if (strcmp(key, "threads") == 0)
        context->threads = (unsigned)parsed.whole;
    else if (strcmp(key, "limit-pixels") == 0)
        context->limit_pixels = (uint64_t)parsed.whole;
    else if (strcmp(key, "band-rows") == 0)
        context->band_rows = (uint64_t)parsed.whole;
    else if (strcmp(key, "expected-frames") == 0)
        context->expected_frames = (uint64_t)parsed.whole;
    else
        context->wait = parsed.whole;
    return true;
}

void pt_context_set_log(pt_context *context, pt_log_function log, void *user) {
    context->log = log;
    context->log_user = user;
}

void pt_context_log(pt_context *context, pt_log_level level, const char *format, ...) {
    if (!context->log)
        return;
    PT_DEFAULT_FLOAT_MODE; /* The caller gets its mode back, whatever the host's function sets. */
    char message[1024];
    va_list values;
    va_start(values, format);
    pt_format_message(message, sizeof message, format, values);
    va_end(values);
    context->log(context->log_user, level, message);
}

static void log_detail(void *context, const char *message) {
    pt_context_log(context, PT_LOG_DETAIL, "%s", message);
}

pt_device_log pt_context_device_log(pt_context *context) {
    return (pt_device_log){log_detail, context};
}

unsigned pt_context_threads(const pt_context *context) {
    return context->threads;
}

uint64_t pt_context_memory(const pt_context *context) {
    return context->memory;
}

uint64_t pt_context_limit_pixels(const pt_context *context) {
    return context->limit_pixels;
}
