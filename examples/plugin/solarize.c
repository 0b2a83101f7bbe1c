/* A filter built outside Pixtally's tree, with a kernel of its own. */
#include <pixtally/plugin.h>

static const pt_program program = {
    "solarize",
    "kernel void solarize(BAND(from), BAND(to), uint samples, uint level) {\n"
    "    uint i = get_global_id(0), y = get_global_id(1);\n"
    "    if (i >= samples)\n"
    "        return;\n"
    "    uchar value = ROW(from, y)[i];\n"
    "    bool is_alpha = HAS_ALPHA && i % CHANNELS == CHANNELS - 1;\n"
    "    ROW(to, y)[i] = value > level && !is_alpha ? 255 - value : value;\n"
    "}\n",
};

typedef struct job {
    const pt_band *from, *to;
    uint32_t level;
} job;

static void solarize_rows(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    const pt_format *format = &work->from->format;
    size_t samples = pt_format_row_bytes(format);
    (void)worker;
    for (uint64_t y = work->to->top + first; y < work->to->top + end; y++) {
        const uint8_t *from = pt_band_row(work->from, y);
        uint8_t *to = pt_band_row(work->to, y);
        for (size_t i = 0; i < samples; i++)
            to[i] = from[i] > work->level ? 255 - from[i] : from[i];
        for (size_t i = format->channels - 1; format->alpha && i < samples; i += format->channels)
            to[i] = from[i];
    }
}

static void apply(pt_step *step, const pt_band *from, const pt_band *to) {
    pt_queue *queue = pt_step_queue(step);
    const pt_device_info *device = pt_queue_device(queue);
    uint32_t level = (uint32_t)pt_filter_int(pt_step_filter(step), "level");
    size_t samples = pt_format_row_bytes(&from->format);
    if (!device) {
        pt_parallel_ranges(pt_queue_context(queue), to->rows, samples, solarize_rows,
                           &(job){from, to, level});
        return;
    }
    size_t group = device->group_size;
    pt_grid grid = {.groups = {(samples + group - 1) / group, to->rows}, .items = {group, 1}};
    PT_LAUNCH(queue, pt_kernel_get(queue, &program, "solarize", &from->format, NULL), grid,
              PT_BAND(from), PT_BAND(to), PT_VALUE(uint32_t, samples), PT_VALUE(uint32_t, level));
}

/* The plan that it is given, pixel by pixel in one pass, needs only the costs. */
static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error) {
    double bytes = (double)pt_format_row_bytes(input) * (double)input->height;
    (void)filter, (void)error;
    plan->cpu_seconds = bytes / 5e9;
    plan->gpu_seconds = bytes / 500e9;
    return true;
}

static const pt_param level = {
    .size = sizeof level,
    .key = "level",
    .title = "Level",
    .help = "Values above this are inverted.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .default_value = "127",
    .minimum = 0,
    .maximum = 255,
};

static const pt_descriptor solarize = {
    .size = sizeof solarize,
    .name = "solarize",
    .title = "Solarize",
    .summary = "Invert the bright tones",
    .params = (const pt_param *const[]){&level, NULL},
    .flags = PT_FILTER_MAKES_IMAGE,
    .types = PT_TYPE_BIT(PT_U8),
    .plan = plan,
    .apply = apply,
};

PT_PLUGIN(&solarize);
