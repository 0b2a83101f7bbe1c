/* sums: the total or mean of each column or row. */
#include <pixtally/plugin.h>
#include <pixtally/sums.h>

#include <inttypes.h>
#include <math.h>

#include "base/sizes.h"
#include "primitives/gaps/gaps.h"
#include "primitives/sums/room.h"
#include "primitives/tones/tones.h"

#define VALUES_IN_PART 65536

/* An image this short is smaller than the running sums of its columns, so it is taken whole. */
#define SHORT_COLUMN_BYTES 32

/* Running sums of this size are allowed whatever the budget. */
#define SMALL_SUMS_BYTES (16 * PT_MIB)

enum { COLUMNS, ROWS };

typedef union value {
    uint64_t whole;
    double real;
} value;

/* The sums of one kind of band: of the samples, or of a 1 for each that is missing. */
typedef struct series {
    pt_column_sums *totals;
    /* Row sums wait here until they fill a part, as reading them waits for the device. A short
     * image's columns are summed a part at a time too. */
    pt_buffer *sums;
    value *values; /* of one part of the table */
} series;

typedef struct state {
    pt_gaps gaps;
    uint32_t channels;       /* those that are summed */
    series samples, missing; /* the second has values only for means that may meet gaps */
    uint64_t waiting_rows;
    /* For one part of the table: */
    size_t part_rows;
    uint64_t *positions;
    pt_column *columns;
    char (*names)[PT_CHANNEL_NAME_SIZE];
} state;

static bool by_rows(const pt_filter *filter) {
    return pt_filter_int(filter, "axis") == ROWS;
}

static bool is_short(const pt_format *format) {
    return format->height * pt_type_size(format->type) <= SHORT_COLUMN_BYTES;
}

static bool may_meet_gaps(const pt_filter *filter, const pt_gaps *gaps) {
    return pt_gaps_are_possible(gaps) || pt_filter_has(filter, "mask");
}

static bool plan_sums(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                      pt_error **error) {
    (void)error;
    plan->passes = 1;
    plan->needs = 0;
    if (!by_rows(filter) && is_short(input))
        plan->align = input->height;
    pt_gaps gaps = pt_gaps_of(input, plan->input_meaning);
    if (may_meet_gaps(filter, &gaps))
        plan->scratch = pt_format_pixel_bytes(input) + input->channels;
    double bytes = (double)pt_format_row_bytes(input) * (double)input->height;
    plan->cpu_seconds = bytes / (pt_type_is_float(input->type) ? 15e9 : 25e9);
    plan->gpu_seconds = 30e-6 + bytes / 2400e9;
    return true;
}

/* These are kept once, however tall a band is, so they are no part of the plan's scratch. */
static void check_room_for_columns(pt_step *step, bool counts_missing) {
    const pt_format *format = pt_step_input(step);
    size_t each = is_short(format) ? 0
                                   : sizeof(value) + pt_running_sum_bytes(format->type) +
                                         (counts_missing ? 2 * sizeof(value) : 0);
    uint64_t bytes = format->width * format->channels * each;
    if (bytes > pt_max(pt_context_memory(pt_queue_context(pt_step_queue(step))), SMALL_SUMS_BYTES))
        pt_fail(pt_step_error(step), PT_ERROR_LIMIT,
                "the sums of %" PRIu64 " columns may take %" PRIu64
                "M, which is past the budget; raise {{memory}}",
                format->width, pt_divide_up(bytes, PT_MIB));
}

static void open_series(pt_step *step, series *kind) {
    const state *own = pt_step_state(step);
    size_t count = own->part_rows * own->channels;
    kind->values = pt_alloc_zeroed(count, sizeof *kind->values, pt_step_error(step));
    if (by_rows(pt_step_filter(step)) || is_short(pt_step_input(step)))
        kind->sums = pt_buffer_new(pt_step_queue(step), count * sizeof(value));
}

static void begin(pt_step *step) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_format *format = pt_step_input(step);
    state *own = pt_step_state(step);
    pt_error **error = pt_step_error(step);
    own->gaps = pt_gaps_of(format, pt_step_plan(step)->input_meaning);
    /* A mask is no measurement, and gets no column. */
    size_t channels = own->channels = format->channels - ((own->gaps.flags & PT_GAPS_MASK) != 0);
    own->part_rows = pt_min(pt_round_up(pt_divide_up(VALUES_IN_PART, channels), PT_ROW_ALIGN),
                            by_rows(filter) ? format->height : format->width);
    bool counts_missing = pt_filter_bool(filter, "mean") && may_meet_gaps(filter, &own->gaps);
    if (!by_rows(filter))
        check_room_for_columns(step, counts_missing);
    open_series(step, &own->samples);
    if (counts_missing)
        open_series(step, &own->missing);
    own->positions = pt_alloc(own->part_rows, sizeof *own->positions, error);
    own->columns = pt_alloc(1 + channels, sizeof *own->columns, error);
    own->names = pt_alloc(channels, sizeof *own->names, error);
    if (*error)
        return;
    pt_type type = pt_filter_bool(filter, "mean") ? PT_F64 : pt_sum_type(format->type);
    own->columns[0] =
        (pt_column){by_rows(filter) ? "y" : "x", PT_U64, own->positions, sizeof *own->positions};
    for (uint32_t c = 0; c < channels; c++)
        own->columns[1 + c] = (pt_column){pt_format_channel_name(format, c, own->names[c]), type,
                                          own->samples.values + c, channels * sizeof(value)};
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
    if (!count)
        return NAN;
    if (type == PT_F64)
        return isnan(sum.real) ? sum.real : sum.real / (double)count;
    return type == PT_I64 && sum.whole >> 63 ? -whole_mean(-sum.whole, count)
                                             : whole_mean(sum.whole, count);
}

static bool read_part(pt_queue *queue, const series *kind, size_t offset, size_t bytes) {
    return !kind->sums || pt_buffer_read(queue, kind->sums, offset, kind->values, bytes);
}

/* Hands on `count` rows of the table, the first of which is at `position`. */
static void report(pt_step *step, uint64_t position, uint64_t count) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_format *format = pt_step_input(step);
    const state *own = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    value *values = own->samples.values, *missing = own->missing.values;
    size_t row_bytes = own->channels * sizeof(value);
    uint64_t terms = by_rows(filter) ? format->width : format->height;
    for (uint64_t done = 0; done < count && !pt_queue_failed(queue); done += own->part_rows) {
        size_t rows = pt_min(own->part_rows, count - done);
        if (!read_part(queue, &own->samples, done * row_bytes, rows * row_bytes) ||
            !read_part(queue, &own->missing, done * row_bytes, rows * row_bytes))
            return;
        for (size_t i = 0; i < rows; i++)
            own->positions[i] = position + done + i;
        if (pt_filter_bool(filter, "mean"))
            for (size_t i = 0; i < rows * own->channels; i++)
                values[i].real = mean_of(values[i], pt_sum_type(format->type),
                                         terms - (missing ? missing[i].whole : 0));
        pt_step_table(step, "sums", own->columns, 1 + own->channels, rows);
    }
}

/* In these two, `missing` has no buffer if nothing is missing or counted. */
static void add_rows(pt_step *step, const pt_band *input, const pt_band *missing) {
    pt_queue *queue = pt_step_queue(step);
    state *own = pt_step_state(step);
    size_t row_bytes = input->format.channels * sizeof(value);
    for (uint64_t top = input->top, end = top + input->rows; top < end;) {
        uint64_t count = pt_min(end - top, own->part_rows - own->waiting_rows);
        size_t offset = own->waiting_rows * row_bytes;
        pt_band rows = pt_band_slice(input, top, count);
        pt_sum_rows(queue, &rows, own->samples.sums, offset);
        if (missing->buffer) {
            rows = pt_band_slice(missing, top, count);
            pt_sum_rows(queue, &rows, own->missing.sums, offset);
        } else if (own->missing.sums) {
            pt_buffer_zero(queue, own->missing.sums, offset, count * row_bytes);
        }
        top += count;
        own->waiting_rows += count;
        if (own->waiting_rows == own->part_rows || top == input->format.height) {
            report(step, top - own->waiting_rows, own->waiting_rows);
            own->waiting_rows = 0;
        }
    }
}

static void add_to_columns(pt_queue *queue, series *kind, const pt_band *band, bool is_last) {
    const pt_format *format = &band->format;
    if (band->buffer && band->rows < format->height) {
        if (!kind->totals)
            kind->totals = pt_column_sums_new(queue, format);
        pt_column_sums_add(queue, kind->totals, band);
    }
    if (!is_last || (!kind->totals && !band->buffer))
        return;
    kind->sums = pt_buffer_new(queue, format->width * format->channels * sizeof(value));
    if (kind->totals)
        pt_column_sums_get(queue, kind->totals, kind->sums, 0);
    else
        pt_sum_columns(queue, band, kind->sums, 0);
}

static void sum_some_columns(pt_queue *queue, const series *kind, pt_band band, uint64_t left,
                             uint64_t count) {
    if (!band.buffer)
        return;
    band.offset += left * pt_format_pixel_bytes(&band.format);
    band.format.width = count;
    pt_sum_columns(queue, &band, kind->sums, 0);
}

/* All the sums of a short image would be larger than the image itself. */
static void add_short_columns(pt_step *step, const pt_band *input, const pt_band *missing) {
    const state *own = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    if (own->missing.sums)
        pt_buffer_zero(queue, own->missing.sums, 0, own->part_rows * own->channels * sizeof(value));
    for (uint64_t left = 0; left < input->format.width && pt_step_continue(step);
         left += own->part_rows) {
        uint64_t count = pt_min(own->part_rows, input->format.width - left);
        sum_some_columns(queue, &own->samples, *input, left, count);
        sum_some_columns(queue, &own->missing, *missing, left, count);
        report(step, left, count);
    }
}

static void add_columns(pt_step *step, const pt_band *input, const pt_band *missing) {
    state *own = pt_step_state(step);
    bool is_last = input->top + input->rows == input->format.height;
    add_to_columns(pt_step_queue(step), &own->samples, input, is_last);
    add_to_columns(pt_step_queue(step), &own->missing, missing, is_last);
    if (is_last)
        report(step, 0, input->format.width);
}

static void accumulate(pt_step *step, const pt_band *input) {
    pt_queue *queue = pt_step_queue(step);
    const state *own = pt_step_state(step);
    pt_band mask, zeroed = {0}, missing = {0};
    pt_buffer *reduced = NULL;
    bool has_mask = pt_mask_read(step, input, &mask, &reduced);
    if (has_mask || own->gaps.flags & PT_GAPS_MASK ||
        pt_gaps_may_lie_in(queue, &own->gaps, input)) {
        pt_format format = pt_format_make(input->format.width, input->format.height, own->channels,
                                          input->format.type);
        zeroed = pt_band_new(queue, &format, input->top, input->rows);
        format.type = PT_U8;
        if (own->missing.values)
            missing = pt_band_new(queue, &format, input->top, input->rows);
        pt_gaps_zero(queue, &own->gaps, input, has_mask ? &mask : NULL, &zeroed,
                     missing.buffer ? &missing : NULL);
    }
    const pt_band *summed = zeroed.buffer ? &zeroed : input;
    if (by_rows(pt_step_filter(step)))
        add_rows(step, summed, &missing);
    else
        (is_short(&input->format) ? add_short_columns : add_columns)(step, summed, &missing);
    pt_buffer_free(queue, &reduced);
    pt_buffer_free(queue, &zeroed.buffer);
    pt_buffer_free(queue, &missing.buffer);
}

static void close_series(pt_queue *queue, series *kind) {
    pt_column_sums_free(queue, &kind->totals);
    pt_buffer_free(queue, &kind->sums);
    pt_free(kind->values);
}

static void end(pt_step *step) {
    state *own = pt_step_state(step);
    close_series(pt_step_queue(step), &own->samples);
    close_series(pt_step_queue(step), &own->missing);
    pt_free(own->positions);
    pt_free(own->columns);
    pt_free(own->names);
}

static const char *const axes[] = {[COLUMNS] = "columns", [ROWS] = "rows", NULL};

static const pt_param axis_param = {
    .size = sizeof(pt_param),
    .key = "axis",
    .title = "Add up each",
    .help = "Whether there is one sum for each column or for each row.",
    .type = PT_PARAM_CHOICE,
    .default_value = "columns",
    .choices = axes,
    .choice_titles = (const char *const[]){"Column", "Row"},
};

static const pt_param mean_param = {
    .size = sizeof(pt_param),
    .key = "mean",
    .title = "Show the average",
    .help = "Divide each sum by the number of valid pixels in it.",
    .type = PT_PARAM_BOOL,
    .layer_help = "Shows the average level of each column or row, and not its total.",
};

static const pt_param mask_param = {
    .size = sizeof(pt_param),
    .key = "mask",
    .title = "Mask",
    .help = "Sum only the pixels where this image, of the same size, is not zero. A folder or "
            "template gives each input its own.",
    .placeholder = "FILE|DIR",
    .type = PT_PARAM_IMAGE,
    .flags = PT_PARAM_NOT_ON_LAYERS | PT_PARAM_OVERLAYS,
};

static const pt_param *const params[] = {&axis_param, &mean_param, &mask_param,
                                         &pt_gaps_nodata_param, NULL};

const pt_descriptor pt_builtin_sums = {
    .size = sizeof(pt_descriptor),
    .name = "sums",
    .title = "Column and Row Sums",
    .summary = "Sum each column or each row, exactly",
    .help = "Gives the profile of an image along one axis, channel by channel. Integer sums are "
            "exact, and float sums are the exact sum rounded once to a double. No-data and "
            "transparent pixels are left out.",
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
    .task = PT_TASK_MEASURE,
    .layer_summary = "Plot how bright each column or each row is",
};
