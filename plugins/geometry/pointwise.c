/* gray and invert. */
#include <pixtally/plugin.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "geometry/gray_profiles.h"
#include "primitives/gaps/gaps.h"
#include "primitives/launch_rows.h"
#include "shared/pointwise.h"

extern const pt_program pt_program_pointwise;

enum { VECTOR_BYTES = 16 };

typedef struct job {
    pt_pointwise rule;
    const pt_band *input, *output;
} job;

static pt_pointwise rule_of(const pt_format *format, const pt_meaning *meaning) {
    pt_type type = format->type;
    pt_pointwise rule = {pt_gaps_of(format, meaning), .is_float = pt_type_is_float(type)};
    bool is_stated = meaning->white > 0;
    if (rule.is_float) {
        double white = is_stated ? meaning->white : 1;
        rule.white = type == PT_F32 ? pt_float_bits((float)white) : pt_double_bits(white);
        return rule;
    }
    rule.sign = pt_type_is_signed(type) ? rule.gaps.opaque + 1 : 0;
    rule.white = rule.gaps.magnitude;
    if (is_stated && meaning->white < pt_type_maximum(type)) {
        rule.black = rule.sign;
        rule.white = rule.sign + (uint64_t)ceil(meaning->white);
    }
    rule.total = rule.black + rule.white;
    return rule;
}

/* The loops vectorise where the compiler knows the number of channels. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define DEFINE_ROWS(size, bits)                                                                    \
    PT_INLINE void invert_colors##size(const pt_pointwise *rule, bits *restrict to,                \
                                       const bits *restrict from, size_t count, size_t channels) { \
        for (size_t i = 0; i < count; i += channels)                                               \
            for (size_t c = 0; c < channels; c++)                                                  \
                to[i + c] = c + 1 < channels ? pt_invert##size(rule, from[i + c]) : from[i + c];   \
    }                                                                                              \
    PT_INLINE void invert_row##size##_body(pt_pointwise rule, void *row, const void *source,       \
                                           size_t width) {                                         \
        bits *restrict to = row;                                                                   \
        const bits *restrict from = source;                                                        \
        uint32_t channels = rule.gaps.channels;                                                    \
        if (rule.gaps.flags & PT_GAPS_NODATA)                                                      \
            for (size_t i = 0; i < width * channels; i += channels)                                \
                for (uint32_t c = 0; c < channels; c++)                                            \
                    to[i + c] = pt_invert_among_gaps##size(&rule, from + i, c);                    \
        else if (!(rule.gaps.flags & PT_GAPS_ALPHA))                                               \
            for (size_t i = 0; i < width * channels; i++)                                          \
                to[i] = pt_invert##size(&rule, from[i]);                                           \
        else if (channels == 4)                                                                    \
            invert_colors##size(&rule, to, from, width * 4, 4);                                    \
        else                                                                                       \
            invert_colors##size(&rule, to, from, width *channels, channels);                       \
    }                                                                                              \
    PT_INLINE void gray_row##size##_body(pt_pointwise rule, void *row, const void *source,         \
                                         size_t width) {                                           \
        bits *restrict to = row;                                                                   \
        const bits *restrict from = source;                                                        \
        for (size_t x = 0; rule.gaps.channels == 3 && x < width; x++)                              \
            to[x] = pt_gray##size(&rule, from[3 * x], from[3 * x + 1], from[3 * x + 2]);           \
        for (size_t x = 0; rule.gaps.channels == 4 && x < width; x++) {                            \
            to[2 * x] = pt_gray##size(&rule, from[4 * x], from[4 * x + 1], from[4 * x + 2]);       \
            to[2 * x + 1] = from[4 * x + 3];                                                       \
        }                                                                                          \
    }                                                                                              \
    PT_VECTORIZE(invert_row##size, ROW_PARAMETERS, (rule, row, source, width))                     \
    PT_VECTORIZE(gray_row##size, ROW_PARAMETERS, (rule, row, source, width))
/* NOLINTEND(bugprone-macro-parentheses) */

#define ROW_PARAMETERS (pt_pointwise rule, void *row, const void *source, size_t width)
typedef void(*row_loop) ROW_PARAMETERS;

DEFINE_ROWS(8, uint8_t)
DEFINE_ROWS(16, uint16_t)
DEFINE_ROWS(32, uint32_t)
DEFINE_ROWS(64, uint64_t)

static bool makes_gray(const job *work) {
    return work->output->format.color != work->input->format.color;
}

static void map_rows(void *user, size_t first, size_t end, unsigned worker) {
    static const row_loop loops[][9] = {
        {[1] = invert_row8, invert_row16, [4] = invert_row32, [8] = invert_row64},
        {[1] = gray_row8, gray_row16, [4] = gray_row32, [8] = gray_row64}};
    (void)worker;
    const job *work = user;
    const pt_format *format = &work->input->format;
    row_loop loop = loops[makes_gray(work)][pt_type_size(format->type)];
    for (uint64_t y = work->input->top + first; y < work->input->top + end; y++)
        loop(work->rule, pt_band_row(work->output, y), pt_band_row(work->input, y), format->width);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_queue *queue = pt_step_queue(step);
    const pt_format *format = &input->format;
    if (pt_step_plan(step)->flags & PT_FRAME_UNCHANGED) {
        pt_band_copy(queue, output, input);
        return;
    }
    job work = {rule_of(format, pt_step_plan(step)->input_meaning), input, output};
    size_t bytes = pt_format_row_bytes(format);
    if (!pt_queue_device(queue)) {
        pt_parallel_ranges(pt_queue_context(queue), input->rows, 2 * bytes, map_rows, &work);
        return;
    }
    const char *name = !makes_gray(&work) ? "invert" : format->alpha ? "gray_with_alpha" : "gray";
    uint64_t units = pt_divide_up(bytes / (makes_gray(&work) ? format->channels : 1), VECTOR_BYTES);
    static const char *const types[] = {[1] = "uchar", "ushort", [4] = "uint", [8] = "ulong"};
    size_t size = pt_type_size(format->type);
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_pointwise, name, NULL,
                                      "-DBITS=%s -DLANES=%zu", types[size], VECTOR_BYTES / size);
    pt_grid grid = pt_grid_for(queue, units * input->rows);
    PT_LAUNCH(queue, kernel, grid, PT_BAND(input), PT_BAND(output), PT_STRUCT(&work.rule),
              PT_VALUE(uint32_t, units), PT_VALUE(uint64_t, input->rows));
}

/* Both filters keep the no-data value and the white level. */
static void plan_new_values(const pt_format *input, pt_plan *plan) {
    double bytes = (double)pt_format_row_bytes(input) * (double)input->height;
    plan->flags = PT_FRAME_NEW_VALUES;
    plan->keeps_levels = true;
    plan->needs |= input->type == PT_F64 ? PT_FEATURE_FP64 : 0;
    plan->cpu_seconds = bytes / 6e9;
    plan->gpu_seconds = 10e-6 + bytes / 1200e9;
}

static bool plan_invert(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                        pt_error **error) {
    (void)filter;
    (void)error;
    plan_new_values(input, plan);
    /* A mask is still a mask, but a palette no longer fits the codes. */
    if (plan->input_meaning->flags & PT_MEANING_CLASSES)
        plan->flags |= PT_FRAME_NEW_COLOR;
    return true;
}

static bool plan_gray(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                      pt_error **error) {
    if (input->channels - input->alpha == 1) {
        plan->flags = PT_FRAME_UNCHANGED;
        plan->needs = 0;
        return true;
    }
    if (input->color != PT_RGB)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "the image's %u channels are not red, green and blue; pick one or three "
                       "with select {{channels}}",
                       input->channels);
    plan_new_values(input, plan);
    plan->output.color = PT_GRAY;
    plan->output.channels -= 2;
    plan->meaning->flags &= ~(uint32_t)PT_MEANING_CLASSES;
    plan->meaning->picked_count = 0;
    return pt_gray_profiles_apply((void *)pt_filter_prepared(filter), plan->meaning, error);
}

#define POINTWISE                                                                                  \
    .size = sizeof(pt_descriptor), .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION,     \
    .types = PT_TYPES_ALL, .params = (const pt_param *const[]){NULL}, .apply = apply,              \
    .task = PT_TASK_EFFECTS

const pt_descriptor pt_builtin_gray = {
    POINTWISE,
    .name = "gray",
    .title = "Gray",
    .summary = "Turn colours into their luma",
    .help = "The result is 0.299 R + 0.587 G + 0.114 B, at the input's depth. Alpha and no-data "
            "stay, and so does an image that is grey already.",
    .prepare = pt_gray_profiles_prepare,
    .release = pt_gray_profiles_release,
    .plan = plan_gray,
    .reference_hash = "200eca375598d3d9455e08efe1933907",
    .layer_summary = "Turn colors into shades of gray",
};

const pt_descriptor pt_builtin_invert = {
    POINTWISE,
    .name = "invert",
    .title = "Invert",
    .summary = "Swap light and dark",
    .help = "Each sample is taken from the white level, which is the type's largest value or a "
            "float's 1 unless the file states another. Signed integers are mirrored in their "
            "range. Alpha and no-data stay.",
    .plan = plan_invert,
    .reference_hash = "a19ac1c8f11782dcb86f328c1fdc94a7",
};
