/* Choosing where a frame runs. */
#include "engine/run.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"

/* What `auto` reckons with, measured on an H100 and its host: see docs/performance.md. */
#define OPENING_SECONDS 0.35    /* starting the driver, loading programs and shutting down */
#define FRAME_SECONDS 70e-6     /* launches and waits, however small the frame */
#define TRANSFER_RATE 38e9      /* bytes a second between the host and a GPU */
#define CORE_RATE 14e9          /* and between the host's memory and one core, */
#define MEMORY_RATE 100e9       /* or all */
#define REFERENCE_LANES 16896.0 /* of the GPU that filters estimate for */
#define THREAD_EFFICIENCY 0.75  /* the share of a core that each further thread adds */

/* The most that a filter keeps in one buffer for each sample of a frame. */
#define KEPT_BYTES_PER_SAMPLE 16

typedef struct demand {
    uint32_t needs;
    const pt_step *device_only;
    double cpu_seconds, gpu_seconds;
    double transferred; /* bytes that go to a device and back */
    double read_again;  /* bytes that further passes read, which a device keeps */
} demand;

static double frame_bytes(const pt_format *format) {
    return (double)pt_format_row_bytes(format) * (double)format->height;
}

static demand sum_up(const pt_run_state *run) {
    double input = run->has_input ? frame_bytes(&run->feed.source.format) : 0;
    bool makes_image = run->output.begin && run->step_count;
    unsigned reads = makes_image;
    demand total = {.transferred = input};
    for (const pt_step *step = run->steps; step < run->steps + run->step_count; step++) {
        reads += step->plan->passes;
        total.needs |= step->plan->needs;
        total.cpu_seconds += step->plan->cpu_seconds;
        total.gpu_seconds += step->plan->gpu_seconds;
        if (step->plan->device_only)
            total.device_only = step;
    }
    if (makes_image)
        total.transferred += frame_bytes(&run->steps[run->step_count - 1].plan->output);
    total.read_again = reads ? input * (reads - 1) : 0;
    return total;
}

static double seconds_saved(const pt_context *context, const demand *work, double lanes) {
    double cores = 1 + THREAD_EFFICIENCY * (context->threads - 1);
    double rate = fmin(CORE_RATE * cores, MEMORY_RATE);
    double on_cpu = fmax(work->cpu_seconds / cores, (work->transferred + work->read_again) / rate);
    double on_gpu = work->gpu_seconds * fmax(REFERENCE_LANES / lanes, 1) +
                    work->transferred / TRANSFER_RATE + FRAME_SECONDS;
    return on_cpu - on_gpu;
}

static bool has_faulty_device(const pt_context *context) {
    for (size_t i = 0; i < context->device_count; i++)
        if (context->devices[i].is_faulty)
            return true;
    return false;
}

/* Threads that come while another is opening the device wait here for it. */
static void open_automatic(pt_context *context) {
    pt_error *error = NULL;
    pt_device *device = pt_context_choose_device(
        context, context->eager ? PT_CHOICE_OPENCL : PT_CHOICE_GPU, &error);
    pthread_mutex_lock(&context->lock);
    bool is_first = context->automatic.state == PT_AUTO_OPENING;
    if (is_first) {
        context->automatic.device = device;
        context->automatic.state = device ? PT_AUTO_OPEN : PT_AUTO_NONE;
    }
    pthread_mutex_unlock(&context->lock);
    if (is_first && !device)
        pt_context_log(context, has_faulty_device(context) ? PT_LOG_WARNING : PT_LOG_DETAIL,
                       "staying on the CPU: %s", pt_error_message(error));
    pt_error_free(&error);
}

/* Opens the device once the time that it would have saved pays for that. */
static void consider_opening(pt_run_state *run, const demand *work) {
    pt_context *context = run->context;
    double saved = seconds_saved(context, work, REFERENCE_LANES);
    double frames = (double)pt_max(
        pt_max(context->expected_frames, run->feed.input.expected_frames), run->feed.source.frames);
    if (saved <= 0 && !context->eager)
        return;
    pthread_mutex_lock(&context->lock);
    context->automatic.forgone += saved;
    bool pays = fmax(context->automatic.forgone, saved * frames) > OPENING_SECONDS;
    bool opens = context->automatic.state == PT_AUTO_CLOSED && (pays || context->eager);
    if (opens) {
        opens = context->eager || pt_devices_may_include_gpu();
        context->automatic.state = opens ? PT_AUTO_OPENING : PT_AUTO_NONE;
    }
    /* This run waits for the device. On the CPU it would take cores from the driver's start, and
     * still be at work when the device is ready. */
    bool waits = context->wait && context->automatic.state == PT_AUTO_OPENING;
    pthread_mutex_unlock(&context->lock);
    if (waits || (opens && !pt_context_start_background(context, open_automatic)))
        open_automatic(context);
}

/* A pipe cannot be read again after a device fails. */
static bool can_start_again(const pt_run_state *run) {
    for (const pt_step *step = run->steps; step < run->steps + run->step_count; step++)
        for (const pt_param *const *param = step->filter->descriptor->params; *param; param++)
            if (pt_step_image_slot(step, (*param)->key)->input.once ||
                pt_filter_slot(step->filter, (*param)->key)->points.once)
                return false;
    return !run->feed.input.once;
}

static pt_device *choose_automatically(pt_run_state *run, const demand *work) {
    pt_context *context = run->context;
    const pt_buffer *resident = run->feed.frame.buffer;
    if (!can_start_again(run))
        return NULL;
    consider_opening(run, work);
    pthread_mutex_lock(&context->lock);
    pt_device *device = context->automatic.state == PT_AUTO_OPEN ? context->automatic.device : NULL;
    pthread_mutex_unlock(&context->lock);
    if (!device || (!context->wait && pt_context_background_busy(context)))
        return NULL;
    bool pays = context->eager || (resident && resident->device == device) ||
                seconds_saved(context, work, (double)device->lanes) > 0;
    return pays ? device : NULL;
}

static const char *name_feature(uint32_t missing) {
    return missing & PT_FEATURE_NESTING         ? "device-side enqueue"
           : missing & PT_FEATURE_FP64          ? "double precision (fp64)"
           : missing & PT_FEATURE_INT64_ATOMICS ? "64-bit atomics"
                                                : "float denormals";
}

/* Work that cannot start again must fit at the first try. */
static pt_queue *open_queue(pt_run_state *run, pt_device *device, pt_error **error) {
    pt_queue *queue = pt_queue_open_on(run->context, device, error);
    if (queue && device && !device->is_nvidia && !can_start_again(run))
        queue->info = pt_device_info_within(device, PT_MIN_GROUP);
    return queue;
}

static uint64_t samples_of(const pt_format *format) {
    return pt_times(pt_round_up(format->width, PT_ROW_ALIGN) * format->channels, format->height);
}

static bool is_sure_to_fit(const pt_run_state *run, const pt_device *device) {
    uint64_t most = run->has_input ? samples_of(&run->feed.source.format) : 0;
    for (const pt_step *step = run->steps; step < run->steps + run->step_count; step++)
        most = pt_max(most, pt_times(samples_of(&step->plan->output),
                                     step->upstream ? 1 : step->plan->frames));
    return most < device->info.max_buffer_bytes / KEPT_BYTES_PER_SAMPLE &&
           device->group_limit >= PT_MIN_GROUP;
}

static pt_queue *place_device_only(pt_run_state *run, const demand *work, pt_error **error) {
    pt_context *context = run->context;
    pt_device *device = NULL;
    if (context->choice == PT_CHOICE_CPU)
        pt_fail(error, PT_ERROR_UNSUPPORTED, "use {{device=opencl}} in place of cpu");
    else
        device = pt_context_choose_device(
            context, context->choice == PT_CHOICE_AUTO ? PT_CHOICE_OPENCL : context->choice, error);
    /* Where the best device will not do, auto may take another. */
    for (size_t i = 0; device && context->choice == PT_CHOICE_AUTO && i < context->device_count &&
                       work->needs & ~device->info.features;
         i++) {
        pt_device *other = &context->devices[i];
        if (!other->info.problem && !(work->needs & ~other->info.features) &&
            pt_device_open(other, pt_context_device_log(context), NULL))
            device = other;
    }
    if (device && !(work->needs & ~device->info.features))
        return open_queue(run, device, error);
    if (device)
        pt_fail(error, PT_ERROR_UNSUPPORTED, "%s has none", device->name);
    uint32_t missing = work->needs & ~(device ? device->info.features : PT_FEATURE_DENORMALS);
    pt_error_prefix(error, "%s with these options needs an OpenCL device%s%s: ",
                    work->device_only->filter->descriptor->name, missing ? " with " : "",
                    missing ? name_feature(missing) : "");
    return NULL;
}

pt_queue *pt_run_place(pt_run_state *run, pt_error **error) {
    pt_context *context = run->context;
    demand work = sum_up(run);
    pt_device *device = NULL;
    if (context->bad_choice)
        return pt_queue_open(context, error);
    if (work.device_only)
        return place_device_only(run, &work, error);
    if (context->choice == PT_CHOICE_AUTO) {
        device = choose_automatically(run, &work);
    } else if (context->choice != PT_CHOICE_CPU) {
        device = pt_context_choose_device(context, context->choice, error);
        if (!device)
            return NULL;
    }
    if (device && work.needs & ~device->info.features) {
        pt_context_log(context, PT_LOG_DETAIL, "running on the CPU, as %s has no %s", device->name,
                       name_feature(work.needs & ~device->info.features));
        device = NULL;
    }
    if (device && !can_start_again(run) && !is_sure_to_fit(run, device)) {
        pt_context_log(context, PT_LOG_DETAIL,
                       "running on the CPU, as the input can be read only once and may not fit %s",
                       device->name);
        device = NULL;
    }
    if (context->choice != PT_CHOICE_AUTO)
        return open_queue(run, device, error);
    pt_queue *queue = device ? pt_queue_open_on(context, device, NULL) : NULL;
    if (!queue)
        return pt_queue_open_on(context, NULL, error);
    queue->impatient = !context->wait;
    return queue;
}

/* A step that spans frames would read those again whose results may have replaced them. */
static bool needs_finished_frames(const pt_run_state *run) {
    bool has_finished_one = run->frame.size && (run->frame.index > 0 || !run->begun);
    for (const pt_step *step = run->steps; step < run->steps + run->step_count; step++)
        if (step->spans && has_finished_one)
            return true;
    return false;
}

/* The frame was past a limit of the device, which stays in use for the others. */
static bool work_around_limit(pt_run_state *run) {
    const pt_queue *queue = run->queue;
    if (!can_start_again(run) ||
        (run->context->choice != PT_CHOICE_AUTO && needs_finished_frames(run)))
        return false;
    run->retries_on_device = pt_queue_groups_can_shrink(queue);
    if (!run->retries_on_device && sum_up(run).device_only)
        return false;
    pt_context_log(run->context, PT_LOG_DETAIL, "starting again %s: %s",
                   run->retries_on_device ? "with smaller work-groups" : "on the CPU",
                   pt_error_message(queue->error));
    return true;
}

static void report_failure(pt_context *context, const pt_queue *queue) {
    bool is_sound = pt_queue_misfit(queue) == PT_MISFIT_MEMORY;
    pthread_mutex_lock(&context->lock);
    bool is_news =
        context->automatic.state == PT_AUTO_OPEN && !(is_sound && context->automatic.has_warned);
    context->automatic.has_warned = true;
    if (!is_sound)
        context->automatic.state = PT_AUTO_NONE;
    pthread_mutex_unlock(&context->lock);
    pt_context_log(context, is_news ? PT_LOG_WARNING : PT_LOG_DETAIL, "falling back to the CPU: %s",
                   pt_error_message(queue->error));
}

bool pt_run_may_fall_back(pt_run_state *run) {
    const pt_queue *queue = run->queue;
    run->retries_on_device = false;
    if (!queue->device || pt_error_status(queue->error) != PT_ERROR_DEVICE)
        return false;
    if (queue->misfit == PT_MISFIT_GROUP || queue->misfit == PT_MISFIT_BUFFER)
        return work_around_limit(run);
    if (run->context->choice != PT_CHOICE_AUTO || sum_up(run).device_only)
        return false;
    if (!queue->not_ready)
        report_failure(run->context, queue);
    return true;
}
