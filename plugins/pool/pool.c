/* max-pool, min-pool and mean-pool. */
#include <pixtally/plugin.h>

#include <string.h>

#include "base/sizes.h"
#include "pool/reduce/commonest.h"
#include "pool/reduce/pool.h"
#include "primitives/gaps/gaps.h"

/* Past this, a row of blocks is streamed rather than held, if the result is smaller. */
#define MOST_BYTES_HELD (16 * PT_MIB)

/* What is kept from band to band is, below this size, no reason to make bands shorter. */
#define NEGLIGIBLE_BYTES (4 * PT_MIB)

typedef struct state {
    pt_buffer *carry;
    pt_band pooled;
} state;

static pt_reduction reduction_of(const pt_filter *filter) {
    const char *name = pt_filter_descriptor(filter)->name;
    return strcmp(name, "max-pool") == 0   ? PT_REDUCE_MAX
           : strcmp(name, "min-pool") == 0 ? PT_REDUCE_MIN
                                           : PT_REDUCE_MEAN;
}

static pt_pooling pooling_of(const pt_filter *filter, const pt_plan *plan) {
    return (pt_pooling){reduction_of(filter), pt_filter_int(filter, "size"), plan->input_meaning};
}

/* The mean of class codes would be some other class. */
static bool takes_commonest(const pt_pooling *pooling) {
    return pooling->reduction == PT_REDUCE_MEAN && pooling->meaning->flags & PT_MEANING_CLASSES;
}

static bool plan_pooling(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                         pt_error **error) {
    pt_pooling pooling = pooling_of(filter, plan);
    pt_reduction reduction = pooling.reduction;
    uint64_t size = pooling.size, block_height = pt_min(size, input->height);
    if (reduction == PT_REDUCE_MEAN &&
        block_height * pt_min(size, input->width) > PT_MAX_POOL_TERMS)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "a mean takes at most 2^32 pixels; use a {{size}} of up to 65536");
    if (takes_commonest(&pooling) && size > PT_MAX_COMMONEST_SIZE)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "the samples are class codes, whose commonest is found for a {{size}} of up "
                       "to %d; pool twice, or use max-pool or min-pool",
                       PT_MAX_COMMONEST_SIZE);
    bool fill = pt_filter_bool(filter, "fill");
    pt_format pooled = pt_pooled_format(input, size);
    uint64_t held = block_height * pt_format_row_bytes(input);
    plan->detached = !takes_commonest(&pooling) && held > MOST_BYTES_HELD &&
                     held > pooled.height * pt_format_row_bytes(&pooled);
    plan->passes = plan->detached;
    plan->align = plan->detached ? 1 : size;
    if (!fill) {
        plan->output = pooled;
        plan->shrink = size;
    }
    plan->needs = pt_pool_needs(reduction, input->type);
    plan->scratch = size > 2 ? pt_format_pixel_bytes(input) : 0;
    size_t carried =
        size > PT_SMALL_BLOCK || plan->detached ? pt_pool_carry_bytes(&pooling, input) : 0;
    if (plan->detached)
        carried += pt_min(pooled.height * pt_format_row_bytes(&pooled) / input->width, PT_GIB);
    if (carried * input->width > NEGLIGIBLE_BYTES)
        plan->scratch += pt_divide_up(carried, plan->detached ? 1 : pt_max(block_height, 1));

    double bytes = (double)pt_format_row_bytes(input) * (double)input->height * (fill ? 2 : 1);
    double cpu_rate = size == 2 ? 20e9 : 12e9, gpu_rate = size == 2 || size == 4 ? 2800e9 : 1000e9;
    bool is_slow = pooling.meaning->flags & PT_MEANING_NODATA;
    plan->cpu_seconds = bytes / cpu_rate * (is_slow ? 3 : 1);
    plan->gpu_seconds = 15e-6 + bytes / gpu_rate;
    return true;
}

static void accumulate(pt_step *step, const pt_band *input) {
    pt_pooling pooling = pooling_of(pt_step_filter(step), pt_step_plan(step));
    state *streamed = pt_step_state(step);
    if (!streamed->pooled.buffer) {
        pt_format format = pt_pooled_format(&input->format, pooling.size);
        streamed->pooled = pt_band_new(pt_step_queue(step), &format, 0, format.height);
    }
    pt_pool_stream(pt_step_queue(step), &pooling, input, &streamed->carry, &streamed->pooled);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const pt_filter *filter = pt_step_filter(step);
    const state *streamed = pt_step_state(step);
    pt_pooling pooling = pooling_of(filter, pt_step_plan(step));
    bool fill = pt_filter_bool(filter, "fill");
    if (takes_commonest(&pooling)) {
        pt_pool_commonest(pt_step_queue(step), &pooling, fill, input, output);
    } else if (!pt_step_plan(step)->detached) {
        pt_pool(pt_step_queue(step), &pooling, fill, input, output);
    } else if (fill) {
        pt_pool_spread(pt_step_queue(step), pooling.size, &streamed->pooled, output);
    } else {
        pt_band rows = pt_band_slice(&streamed->pooled, output->top, output->rows);
        pt_band_copy(pt_step_queue(step), output, &rows);
    }
}

static void end(pt_step *step) {
    state *streamed = pt_step_state(step);
    pt_buffer_free(pt_step_queue(step), &streamed->carry);
    pt_buffer_free(pt_step_queue(step), &streamed->pooled.buffer);
}

static const pt_param size_param = {
    .size = sizeof(pt_param),
    .key = "size",
    .title = "Block size",
    .help = "The side of each square block, in pixels.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .default_value = "2",
    .minimum = 1,
    .maximum = INT32_MAX,
    .slider_minimum = 1,
    .slider_maximum = 64,
};

static const pt_param fill_param = {
    .size = sizeof(pt_param),
    .key = "fill",
    .title = "Keep the size",
    .help = "Write each block's value over the block, instead of shrinking the image.",
    .type = PT_PARAM_BOOL,
    .layer_default = "true",
    .layer_help = "Draws the blocks at their full size. Otherwise each becomes one pixel.",
};

static const pt_param *const params[] = {&size_param, &fill_param, &pt_gaps_nodata_param, NULL};

#define POOLING                                                                                    \
    .size = sizeof(pt_descriptor), .params = params, .flags = PT_FILTER_MAKES_IMAGE,               \
    .types = PT_TYPES_ALL, .state_size = sizeof(state), .plan = plan_pooling,                      \
    .accumulate = accumulate, .apply = apply, .end = end, .task = PT_TASK_EFFECTS

#define BLOCK_RULES                                                                                \
    " Blocks start at the top left, and one at an edge uses the pixels that it has. No-data, NaN " \
    "and the colour of fully transparent pixels count only where a block has nothing else."

const pt_descriptor pt_builtin_max_pool = {
    POOLING,
    .name = "max-pool",
    .title = "Lightest of Each Block",
    .summary = "Keep the largest value of each block",
    .help = "Shrinks an image without losing small bright details, such as stars." BLOCK_RULES,
    .reference_hash = "e6c2c9940afca164f704c432af7c8c4e",
    .layer_summary = "Fill each block with its lightest tone",
};

const pt_descriptor pt_builtin_min_pool = {
    POOLING,
    .name = "min-pool",
    .title = "Darkest of Each Block",
    .summary = "Keep the smallest value of each block",
    .help = "Shrinks an image without losing thin dark details, such as ink." BLOCK_RULES,
    .reference_hash = "a5557b73c7edbe24ea1b962f15aa4bc7",
    .layer_summary = "Fill each block with its darkest tone",
};

const pt_descriptor pt_builtin_mean_pool = {
    POOLING,
    .name = "mean-pool",
    .title = "Average of Each Block",
    .summary = "Average each block",
    .help = "Bins pixels, which lowers noise. Colours are weighted by alpha, integers round to the "
            "nearest value, and class codes give their commonest." BLOCK_RULES,
    .reference_hash = "bd6fce776aef6c51f2f1e0f2af621b7f",
};
