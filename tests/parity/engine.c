/* The engine's bands, halos, passes and frames, through a filter that would show any slip. */
#include "harness.h"

#include <string.h>

#include "base/sizes.h"
#include "engine/filter.h"
#include "runtime/context.h"

/* `probe` adds, modulo 256: the rows `halo` above and below, the sum of all samples once for each
 * pass, and the mask. It keeps every `shrink`th row, and reports each output row's number. */
typedef struct probe {
    uint8_t total;
} probe;

static bool plan_probe(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                       pt_error **error) {
    (void)error;
    plan->halo = (uint64_t)pt_filter_int(filter, "halo");
    plan->align = (uint64_t)pt_filter_int(filter, "align");
    plan->shrink = (uint64_t)pt_filter_int(filter, "shrink");
    plan->passes = (uint32_t)pt_filter_int(filter, "passes");
    plan->output.height = pt_divide_up(input->height, plan->shrink);
    return true;
}

static uint8_t *fetch(pt_step *step, const pt_band *band) {
    uint8_t *rows = pt_alloc_zeroed(band->rows, band->format.width, pt_step_error(step));
    if (rows)
        pt_band_read(pt_step_queue(step), band, rows, 0);
    return rows;
}

static void accumulate_probe(pt_step *step, const pt_band *input) {
    uint8_t *rows = fetch(step, input);
    if (input->top % pt_step_plan(step)->align)
        pt_fail(pt_step_error(step), PT_ERROR_ARGUMENT, "a band is not aligned");
    for (size_t i = 0; rows && i < input->rows * input->format.width; i++)
        ((probe *)pt_step_state(step))->total += rows[i];
    pt_free(rows);
}

static uint64_t row_at(uint64_t y, int64_t step, uint64_t height) {
    return (int64_t)y + step < 0 ? 0 : pt_min(y + (uint64_t)step, height - 1);
}

static void apply_probe(pt_step *step, const pt_band *input, const pt_band *output) {
    const pt_plan *plan = pt_step_plan(step);
    uint64_t width = input->format.width, height = input->format.height;
    uint8_t *from = fetch(step, input), *mask = NULL;
    uint8_t *to = pt_alloc(output->rows, width, pt_step_error(step));
    pt_band mask_band;
    if (pt_step_image_format(step, "mask") &&
        pt_step_image_rows(step, "mask", output->top, output->rows, &mask_band))
        mask = fetch(step, &mask_band);
    if (output->top * plan->shrink % plan->align)
        pt_fail(pt_step_error(step), PT_ERROR_ARGUMENT, "a band is not aligned");
    for (uint64_t row = 0, y = output->top; from && to && row < output->rows; row++, y++) {
        uint64_t above = row_at(y * plan->shrink, -(int64_t)plan->halo, height) - input->top;
        uint64_t below = row_at(y * plan->shrink, (int64_t)plan->halo, height) - input->top;
        for (uint64_t x = 0; x < width; x++)
            to[row * width + x] = from[above * width + x] + 2 * from[below * width + x] +
                                  ((probe *)pt_step_state(step))->total +
                                  (mask ? mask[row * width + x] : 0);
        if (pt_filter_bool(pt_step_filter(step), "rows"))
            pt_step_table(step, "rows", &(pt_column){"y", PT_U64, &y, 0}, 1, 1);
    }
    if (to)
        pt_band_write(pt_step_queue(step), output, to, 0);
    if (pt_queue_device(pt_step_queue(step)) && pt_filter_has(pt_step_filter(step), "fail") &&
        output->top + output->rows > (uint64_t)pt_filter_int(pt_step_filter(step), "fail"))
        pt_fail(pt_step_error(step), PT_ERROR_DEVICE, "the device broke");
    pt_free(from);
    pt_free(mask);
    pt_free(to);
}

#define PARAM(name, kind, ...)                                                                     \
    (&(const pt_param){sizeof(pt_param), name, .type = (kind), .flags = __VA_ARGS__})

static const pt_param *const probe_params[] = {
    PARAM("halo", PT_PARAM_INT, 0),
    PARAM("align", PT_PARAM_INT, 0),
    PARAM("shrink", PT_PARAM_INT, 0),
    PARAM("passes", PT_PARAM_INT, 0),
    PARAM("fail", PT_PARAM_INT, 0),
    PARAM("mask", PT_PARAM_IMAGE, 0),
    PARAM("rows", PT_PARAM_TABLE, 0),
    PARAM("across", PT_PARAM_BOOL, PT_PARAM_SPANS_FRAMES),
    NULL};

static const pt_descriptor probe_descriptor = {
    sizeof(pt_descriptor),       "probe",
    .params = probe_params,      .flags = PT_FILTER_MAKES_IMAGE,
    .types = PT_TYPE_BIT(PT_U8), .state_size = sizeof(probe),
    .plan = plan_probe,          .accumulate = accumulate_probe,
    .apply = apply_probe,
};

static uint64_t set_random(check *t, pt_filter *filter, const char *key, uint64_t low,
                           uint64_t high) {
    uint64_t value = random_bits(t) & 1 ? low : random_between(t, low, high);
    char *text = pt_print(NULL, "%u", (unsigned)value);
    EXPECT(pt_filter_set(filter, key, text, NULL));
    pt_free(text);
    return value;
}

static uint8_t sum_of(const picture *frames, size_t count) {
    uint8_t total = 0;
    for (const picture *frame = frames; frame < frames + count; frame++)
        for (size_t i = 0; i < frame->format.width * frame->format.height; i++)
            total += ((const uint8_t *)frame->pixels)[i];
    return total;
}

/* Appends a random probe, and turns the frames into what it should make of them. */
static pt_filter *add_probe(check *t, pt_chain *chain, picture *frames, size_t count) {
    pt_filter *filter = pt_filter_new(&probe_descriptor, NULL);
    chain->filters = pt_resize(chain->filters, chain->length + 1, sizeof(void *), NULL);
    EXPECT(filter && chain->filters);
    chain->filters[chain->length++] = filter;
    int64_t halo = (int64_t)set_random(t, filter, "halo", 0, 9);
    uint64_t shrink = set_random(t, filter, "shrink", 1, 3);
    uint64_t passes = set_random(t, filter, "passes", 0, 2);
    bool across = set_random(t, filter, "across", 0, 1);
    set_random(t, filter, "align", 1, 6);
    picture mask = {0};
    if (random_between(t, 0, 2) == 0) {
        mask =
            picture_random(t, pt_format_make(frames->format.width, 300, 1, PT_U8), TEXTURE_NOISE);
        EXPECT(pt_filter_set_input(filter, "mask", check_input(t, &mask, 1), NULL));
    }
    uint8_t of_all = sum_of(frames, count);
    for (picture *frame = frames; frame < frames + count; frame++) {
        pt_format format = frame->format;
        uint64_t total = passes * (across ? of_all : sum_of(frame, 1)), height = format.height;
        format.height = pt_divide_up(height, shrink);
        picture result = picture_new(t, format);
        for (uint64_t y = 0; y < format.height; y++) {
            for (uint64_t x = 0; x < format.width; x++) {
                double sum = picture_get(frame, x, row_at(y * shrink, -halo, height), 0) +
                             2 * picture_get(frame, x, row_at(y * shrink, halo, height), 0) +
                             (mask.pixels ? picture_get(&mask, x, y, 0) : 0);
                picture_set(&result, x, y, 0, (double)(((uint64_t)sum + total) % 256));
            }
        }
        *frame = result;
    }
    return filter;
}

static void check_random_chain(check *t, bool device_fails) {
    picture frames[3] = {0};
    size_t count = random_between(t, 1, 3), length = random_between(t, device_fails, 3);
    uint64_t width = random_between(t, 1, 70), reported = 0;
    for (size_t i = 0; i < count; i++)
        frames[i] = picture_random(t, pt_format_make(width, random_between(t, 1, 120), 1, PT_U8),
                                   TEXTURE_NOISE);
    const pt_input *input = check_input(t, frames, count);
    pt_chain *chain = check_chain(t, " ");
    uint64_t heights[3] = {0};
    for (size_t i = 0; i < length; i++) {
        pt_filter *filter = add_probe(t, chain, frames, count);
        EXPECT(pt_filter_set(filter, "rows", i == 0 ? "true" : "false", NULL));
        for (size_t frame = 0; i == 0 && frame < count; frame++)
            heights[frame] = frames[frame].format.height;
        if (device_fails && i + 1 == length)
            set_random(t, filter, "fail", 0, 40);
    }
    outcome result = check_run(t, chain, input);
    EXPECT(result.frame_count == count);
    for (size_t frame = 0; frame < count; frame++) {
        check_same(t, &result.frames[frame], &frames[frame]);
        for (uint64_t y = 0; y < heights[frame]; y++, reported++)
            EXPECT(reported < result.tables[0].rows && result.tables[0].cells[reported].u == y);
    }
    EXPECT(result.tables[0].rows == reported);
    check_clean_up(t);
}

CHECK(engine_chains) {
    uint64_t memory = t->context->memory;
    for (unsigned round = 0; round < (t->small ? 20 : 400) * t->effort; round++) {
        check_case(t, "round %u", round);
        /* A budget that no frame fits sends the passes through a spill file. */
        t->context->memory = round % 3 == 0 ? 2 : memory;
        check_random_chain(t, false);
        EXPECT(t->context->reserved == 0);
    }
}

static void count_warning(void *user, pt_log_level level, const char *message) {
    *(unsigned *)user += level == PT_LOG_WARNING && strstr(message, "the device broke");
}

CHECK(engine_falls_back_without_repeating_output) {
    if (!pt_queue_device(t->queue)) {
        check_random_chain(t, true);
        return;
    }
    unsigned warnings = 0, rounds = t->small ? 10 : 100 * t->effort;
    pt_context_set_log(t->context, count_warning, &warnings);
    t->context->choice = PT_CHOICE_AUTO;
    t->context->eager = true;
    for (unsigned round = 0; round < rounds; round++) {
        check_case(t, "round %u", round);
        t->context->automatic.state = PT_AUTO_CLOSED;
        check_random_chain(t, true);
    }
    EXPECT(warnings > rounds / 3 && warnings <= rounds);
}

CHECK(engine_waits_for_a_device_that_another_thread_is_opening) {
    picture frame = picture_random(t, pt_format_make(9, 7, 1, PT_U8), TEXTURE_NOISE);
    t->context->choice = PT_CHOICE_AUTO;
    t->context->eager = true;
    t->context->automatic.state = PT_AUTO_OPENING;
    pt_chain *chain = check_chain(t, "histogram");
    EXPECT(pt_run(t->context, chain, check_input(t, &frame, 1), NULL, NULL, NULL));
    EXPECT(t->context->automatic.state != PT_AUTO_OPENING);
}

/* Two passes across frames, or a mask for each of them, would open a frame again. */
CHECK(engine_opens_a_pipe_once) {
    picture frames[2];
    for (size_t i = 0; i < PT_COUNT(frames); i++)
        frames[i] = picture_random(t, pt_format_make(9, 7, 1, PT_U8), TEXTURE_NOISE);
    for (int masked = 0; masked < 2; masked++) {
        pt_input input = *check_input(t, frames, 2), mask = *check_input(t, frames, 1);
        (masked ? &mask : &input)->once = true;
        pt_chain *chain = check_chain(t, masked ? "histogram" : "equalize --across");
        EXPECT(pt_filter_set_input(pt_chain_filter(chain, 0), "mask", masked ? &mask : NULL, NULL));
        pt_error *error = NULL;
        EXPECT(!pt_run(t->context, chain, &input, NULL, NULL, &error));
        EXPECT(strstr(pt_error_message(error), "only once"));
        pt_error_free(&error);
    }
}
