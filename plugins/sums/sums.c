/* sums: the total or mean of each column or row. */
#include <pixtally/plugin.h>
#include <pixtally/sums.h>

#include <math.h>

#include "base/sizes.h"

#define VALUES_IN_PART 65536

/* An image this short is smaller than the running sums of its columns, so it is taken whole. */
#define SHORT_COLUMN_BYTES 32

enum { COLUMNS, ROWS };

typedef union value {
    uint64_t whole;
    double real;
} value;

typedef struct state {
    pt_column_sums *totals;
    /* For one part of the table: */
    size_t part_rows;
    value *values;
    uint64_t *positions;
    pt_column *columns;
    char (*names)[PT_CHANNEL_NAME_SIZE];
    /* Row sums wait here until they fill a part, as reading them waits for the device. */
    pt_buffer *waiting;
    uint64_t waiting_rows;
} state;

static bool by_rows(const pt_filter *filter) {
    return pt_filter_int(filter, "axis") == ROWS;
}

static bool plan_sums(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                      pt_error **error) {
    (void)error;
    plan->passes = 1;
    plan->needs = 0;
    if (!by_rows(filter) && input->height * pt_type_size(input->type) <= SHORT_COLUMN_BYTES)
        plan->align = input->height;
    double bytes = (double)pt_format_row_bytes(input) * (double)input->height;
    plan->cpu_seconds = bytes / (pt_type_is_float(input->type) ? 15e9 : 25e9);
    plan->gpu_seconds = 30e-6 + bytes / 2400e9;
    return true;
}

static void begin(pt_step *step) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_format *format = pt_step_input(step);
    state *own = pt_step_state(step);
    pt_error **error = pt_step_error(step);
    size_t channels = format->channels;
    own->part_rows =
        pt_clamp(VALUES_IN_PART / channels, 1, by_rows(filter) ? format->height : format->width);
    own->values = pt_alloc(own->part_rows * channels, sizeof *own->values, error);
    own->positions = pt_alloc(own->part_rows, sizeof *own->positions, error);
    own->columns = pt_alloc(1 + channels, sizeof *own->columns, error);
    own->names = pt_alloc(channels, sizeof *own->names, error);
    if (by_rows(filter))
        own->waiting =
            pt_buffer_new(pt_step_queue(step), own->part_rows * channels * sizeof(value));
    if (*error)
        return;
    pt_type type = pt_filter_bool(filter, "mean") ? PT_F64 : pt_sum_type(format->type);
    own->columns[0] =
        (pt_column){by_rows(filter) ? "y" : "x", PT_U64, own->positions, sizeof *own->positions};
    for (uint32_t c = 0; c < channels; c++)
        own->columns[1 + c] = (pt_column){pt_format_channel_name(format, c, own->names[c]), type,
                                          own->values + c, channels * sizeof(value)};
}

/* Rounded once, even where the sum has more bits than a double. */
static double whole_mean(uint64_t sum, uint64_t count) {
    if (sum >> 53 == 0)
        return (double)sum / (double)count;
    uint64_t quotient = sum / count, rest = sum % count;
    int scale = 0;
    for (; quotient >> 55 == 0; scale--) {
        quotient = quotient << 1 | (2 * rest >= count);
        rest = 2 * rest % count;
    }
    return ldexp((double)(quotient | (rest != 0)), scale);
}

static double mean_of(value sum, pt_type type, uint64_t count) {
    if (type == PT_F64)
        return isnan(sum.real) ? sum.real : sum.real / (double)count;
    return type == PT_I64 && sum.whole >> 63 ? -whole_mean(-sum.whole, count)
                                             : whole_mean(sum.whole, count);
}

/* Hands on `count` rows of the table, the first of which is at `position`. */
static void report(pt_step *step, const pt_buffer *sums, uint64_t position, uint64_t count) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_format *format = pt_step_input(step);
    const state *own = pt_step_state(step);
    size_t row_bytes = format->channels * sizeof(value);
    uint64_t terms = by_rows(filter) ? format->width : format->height;
    for (uint64_t done = 0; done < count; done += own->part_rows) {
        size_t rows = pt_min(own->part_rows, count - done);
        if (!pt_buffer_read(pt_step_queue(step), sums, done * row_bytes, own->values,
                            rows * row_bytes))
            return;
        for (size_t i = 0; i < rows; i++)
            own->positions[i] = position + done + i;
        if (pt_filter_bool(filter, "mean"))
            for (size_t i = 0; i < rows * format->channels; i++)
                own->values[i].real = mean_of(own->values[i], pt_sum_type(format->type), terms);
        pt_step_table(step, "sums", own->columns, 1 + format->channels, rows);
    }
}

static void add_rows(pt_step *step, const pt_band *input) {
    state *own = pt_step_state(step);
    for (uint64_t top = input->top, end = top + input->rows; top < end;) {
        pt_band rows =
            pt_band_slice(input, top, pt_min(end - top, own->part_rows - own->waiting_rows));
        pt_sum_rows(pt_step_queue(step), &rows, own->waiting,
                    own->waiting_rows * input->format.channels * sizeof(value));
        top += rows.rows;
        own->waiting_rows += rows.rows;
        if (own->waiting_rows == own->part_rows || top == input->format.height) {
            report(step, own->waiting, top - own->waiting_rows, own->waiting_rows);
            own->waiting_rows = 0;
        }
    }
}

static void add_columns(pt_step *step, const pt_band *input) {
    pt_queue *queue = pt_step_queue(step);
    const pt_format *format = &input->format;
    state *own = pt_step_state(step);
    if (input->rows < format->height) {
        if (!own->totals)
            own->totals = pt_column_sums_new(queue, format);
        pt_column_sums_add(queue, own->totals, input);
    }
    if (input->top + input->rows < format->height)
        return;
    pt_buffer *sums = pt_buffer_new(queue, format->width * format->channels * sizeof(value));
    if (own->totals)
        pt_column_sums_get(queue, own->totals, sums, 0);
    else
        pt_sum_columns(queue, input, sums, 0);
    report(step, sums, 0, format->width);
    pt_buffer_free(queue, &sums);
}

static void accumulate(pt_step *step, const pt_band *input) {
    if (by_rows(pt_step_filter(step)))
        add_rows(step, input);
    else
        add_columns(step, input);
}

static void end(pt_step *step) {
    state *own = pt_step_state(step);
    pt_column_sums_free(pt_step_queue(step), &own->totals);
    pt_buffer_free(pt_step_queue(step), &own->waiting);
    pt_free(own->values);
    pt_free(own->positions);
    pt_free(own->columns);
    pt_free(own->names);
}

static const char *const axes[] = {[COLUMNS] = "columns", [ROWS] = "rows", NULL};

static const pt_param axis_param = {
    .size = sizeof(pt_param),
    .key = "axis",
    .title = "Axis",
    .help = "Whether there is one sum for each column or for each row.",
    .type = PT_PARAM_CHOICE,
    .default_value = "columns",
    .choices = axes,
};

static const pt_param mean_param = {
    .size = sizeof(pt_param),
    .key = "mean",
    .title = "Mean",
    .help = "Divide each sum by the number of pixels in it.",
    .type = PT_PARAM_BOOL,
};

static const pt_param *const params[] = {&axis_param, &mean_param, NULL};

const pt_descriptor pt_builtin_sums = {
    .size = sizeof(pt_descriptor),
    .name = "sums",
    .title = "Column and Row Sums",
    .summary = "Sum each column or each row, exactly",
    .help = "Gives the profile of an image along one axis, channel by channel. Integer sums are "
            "exact, and float sums are the exact sum rounded once to a double.",
    .params = params,
    .flags = PT_FILTER_PLOTS,
    .types = PT_TYPES_ALL,
    .table = "sums",
    .state_size = sizeof(state),
    .plan = plan_sums,
    .begin = begin,
    .accumulate = accumulate,
    .end = end,
    .reference_hash = "unstable",
};
