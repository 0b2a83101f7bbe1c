#include "convert/bilevel.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/simd.h"
#include "primitives/convert/convert.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_convert;

typedef struct bilevel_job {
    pt_conversion rule;
    const pt_band *input, *output;
} bilevel_job;

bool pt_bilevel_plan(const pt_format *input, pt_plan *plan, pt_error **error) {
    uint32_t colors = input->channels - input->alpha;
    pt_meaning *meaning = plan->meaning;
    if (colors > 1 && (input->color == PT_BANDS || meaning->flags & PT_MEANING_CLASSES))
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "{{depth=1}} takes grey or colour, and these are %u bands; select one first",
                       colors);
    plan->output = pt_format_make(input->width, input->height, 1, PT_U8);
    plan->flags |= PT_FRAME_NEW_VALUES;
    plan->keeps_levels = true;
    meaning->flags &= ~(uint32_t)(PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN);
    meaning->flags |= PT_MEANING_PACKED | PT_MEANING_ONE_BIT;
    meaning->white = 0;
    meaning->picked_count *= colors == 1;
    plan->needs = PT_CONVERT_NEEDS;
    double samples = (double)input->width * (double)input->height * input->channels;
    plan->cpu_seconds = samples * (input->type == PT_U8 && !input->alpha ? 0.15e-9 : 3e-9);
    plan->gpu_seconds = 10e-6 + samples * 5e-12;
    return true;
}

PT_INLINE void part_bytes_body(uint8_t *restrict to, const uint8_t *from, size_t width, bool rgb) {
    if (rgb)
        for (size_t x = 0; x < width; x++)
            to[x] = pt_luma(from[3 * x], from[3 * x + 1], from[3 * x + 2]) > INT8_MAX ? 255 : 0;
    else
        for (size_t x = 0; x < width; x++)
            to[x] = from[x] > INT8_MAX ? 255 : 0;
}
PT_VECTORIZE(part_bytes, (uint8_t * to, const uint8_t *from, size_t width, bool rgb),
             (to, from, width, rgb))

static void part_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const bilevel_job *job = user;
    const pt_conversion rule = job->rule;
    size_t width = job->output->format.width;
    bool is_plain = rule.from == PT_U8 && rule.white == UINT8_MAX && rule.colors < 4 &&
                    !rule.has_alpha && !rule.has_nodata && !rule.has_codes;
    for (uint64_t y = job->output->top + first; y < job->output->top + end; y++) {
        const uint8_t *from = pt_band_row(job->input, y);
        uint8_t *to = pt_band_row(job->output, y);
        if (is_plain)
            part_bytes(to, from, width, rule.colors > 1);
        else
            for (size_t x = 0; x < width; x++)
                to[x] = pt_convert_is_white(&rule, from, x) ? 255 : 0;
    }
}

void pt_bilevel_apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_queue *queue = pt_step_queue(step);
    const pt_device_info *device = pt_queue_device(queue);
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    bilevel_job job = {pt_conversion_make(&output->format, &input->format, meaning, true), input,
                       output};
    if (pt_queue_failed(queue))
        return;
    if (!device) {
        pt_parallel_ranges(pt_queue_context(queue), output->rows,
                           2 * pt_format_row_bytes(&input->format), part_rows, &job);
        return;
    }
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_convert, "make_bilevel", NULL, NULL);
    for (uint64_t top = output->top; top < output->top + output->rows;) {
        pt_band out = pt_launch_rows(output, top), in = pt_band_slice(input, top, out.rows);
        size_t groups = pt_divide_up(out.format.width * out.rows, device->group_size);
        PT_LAUNCH(queue, kernel, ((pt_grid){{groups}, {device->group_size}}), PT_BAND(&in),
                  PT_BAND(&out), PT_STRUCT(&job.rule), PT_VALUE(uint32_t, out.format.width),
                  PT_VALUE(uint32_t, out.rows));
        top += out.rows;
    }
}
