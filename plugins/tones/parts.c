#include "tones/parts.h"

#include <float.h>

#include "tones/samples.h"

/* One band being cut, and the room for one part of it. */
typedef struct cutting {
    const pt_parts *parts;
    pt_queue *queue;
    uint32_t first; /* the channel that the current part starts with */
    pt_rows image, mask, output;
    pt_band part, valid;
    pt_rows part_rows, valid_rows, result_rows;
} cutting;

pt_parts pt_parts_make(const pt_format *output, const pt_format *input, const pt_meaning *meaning,
                       bool fills_type, bool by_luma) {
    pt_conversion rule = pt_conversion_make(output, input, meaning, fills_type);
    pt_parts parts = {rule, *input, output->type, .count = 1, .unit = 1, .scale = 1};
    bool has_own_white = rule.white != pt_type_maximum(input->type);
    bool is_float = pt_type_is_float(input->type);
    bool samples_are_apart = rule.group < rule.colors && (rule.has_nodata || is_float);
    parts.are_scaled =
        !(PT_TYPES_COMMON & PT_TYPE_BIT(input->type)) || (has_own_white && input->type != PT_U16);
    parts.are_cut = parts.are_scaled || input->channels > 4 || samples_are_apart;
    if (!parts.are_cut)
        return parts;
    uint32_t channels = by_luma && input->color == PT_RGB ? 3 : 1;
    parts.count = rule.colors / channels;
    parts.format = pt_format_make(input->width, input->height, channels,
                                  parts.are_scaled ? PT_F32 : input->type);
    if (!parts.are_scaled)
        return parts;
    bool has_sign = pt_type_is_signed(output->type) && !pt_type_is_float(output->type);
    parts.result_type = PT_F32;
    parts.unit = ldexp(1, -(int)ceil(log2(rule.white)));
    parts.offset = has_sign ? -rule.new_white - 1 : 0;
    parts.scale = rule.new_white - parts.offset;
    return parts;
}

pt_conversion pt_parts_conversion(const pt_parts *parts) {
    if (!parts->are_cut)
        return parts->conversion;
    pt_format result = parts->format;
    result.type = parts->result_type;
    pt_meaning meaning = {sizeof meaning, .white = parts->are_scaled ? 0 : parts->conversion.white};
    return pt_conversion_make(&result, &parts->format, &meaning,
                              parts->conversion.new_white != parts->conversion.white);
}

static cutting begin_cutting(const pt_parts *parts, pt_queue *queue, const pt_band *in,
                             const pt_band *mask) {
    pt_format format = parts->format;
    format.width = in->format.width;
    format.height = in->format.height;
    pt_format bytes = pt_format_make(format.width, format.height, 1, PT_U8);
    cutting cut = {.parts = parts, .queue = queue};
    cut.image = pt_rows_open(queue, in, true);
    cut.mask = pt_rows_open(queue, mask, true);
    cut.part = pt_band_new(queue, &format, in->top, in->rows);
    cut.valid = pt_band_new(queue, &bytes, in->top, in->rows);
    cut.part_rows = pt_rows_open(queue, &cut.part, false);
    cut.valid_rows = pt_rows_open(queue, &cut.valid, false);
    return cut;
}

static void end_cutting(cutting *cut) {
    pt_rows_close(&cut->image);
    pt_rows_close(&cut->mask);
    pt_rows_close(&cut->part_rows);
    pt_rows_close(&cut->valid_rows);
    pt_buffer_free(cut->queue, &cut->part.buffer);
    pt_buffer_free(cut->queue, &cut->valid.buffer);
}

static inline double scaled(const pt_parts *parts, double sample) {
    double value = (sample - parts->origin) * parts->unit;
    return fabs(value) > FLT_MAX && isfinite(sample) ? copysign(FLT_MAX, value) : value;
}

static void cut_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const cutting *cut = user;
    const pt_parts parts = *cut->parts;
    const pt_conversion *rule = &parts.conversion;
    size_t channels = parts.format.channels, stride = rule->colors + rule->has_alpha;
    for (size_t y = first; y < end; y++) {
        const uint8_t *row = pt_rows_at(&cut->image, y), *mask = pt_rows_at(&cut->mask, y);
        uint8_t *part = pt_rows_at(&cut->part_rows, y), *valid = pt_rows_at(&cut->valid_rows, y);
        for (size_t x = 0, width = cut->part.format.width; x < width; x++) {
            bool is_valid = pt_sample_is_valid(rule, row, mask, x, cut->first);
            for (size_t c = 0; c < channels; c++) {
                double sample = pt_sample_load(row, rule->from, x * stride + cut->first + c);
                pt_sample_store(part, parts.format.type, x * channels + c, scaled(&parts, sample));
                is_valid &= channels == 1 || isfinite(sample); /* as its luma must be */
            }
            valid[x] = is_valid;
        }
    }
}

static void paste_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const cutting *cut = user;
    const pt_parts parts = *cut->parts;
    const pt_conversion *rule = &parts.conversion;
    size_t channels = parts.format.channels, stride = rule->colors + rule->has_alpha;
    bool rounds = parts.are_scaled && !pt_type_is_float(rule->to);
    for (size_t y = first; y < end; y++) {
        const uint8_t *result = pt_rows_at(&cut->result_rows, y);
        const uint8_t *valid = pt_rows_at(&cut->valid_rows, y);
        uint8_t *row = pt_rows_at(&cut->output, y);
        for (size_t x = 0, width = cut->part.format.width; x < width; x++)
            for (size_t c = 0; valid[x] && c < channels; c++) {
                double value = pt_sample_load(result, parts.result_type, x * channels + c);
                value = value * parts.scale + parts.offset;
                if (rounds)
                    value = rint(fmin(fmax(value, rule->lowest), rule->new_white));
                pt_sample_store(row, rule->to, x * stride + cut->first + c, value);
            }
    }
}

static bool on_all_rows(cutting *cut, pt_range_task task) {
    if (pt_queue_failed(cut->queue))
        return false;
    pt_parallel_ranges(pt_queue_context(cut->queue), cut->part.rows, 64 * cut->part.format.width,
                       task, cut);
    return true;
}

static bool cut_part(cutting *cut, uint32_t part) {
    cut->first = part * cut->parts->format.channels;
    if (!on_all_rows(cut, cut_rows))
        return false;
    pt_rows_store(cut->queue, &cut->part_rows, &cut->part);
    pt_rows_store(cut->queue, &cut->valid_rows, &cut->valid);
    return true;
}

void pt_parts_read(const pt_parts *parts, pt_queue *queue, const pt_band *in, const pt_band *mask,
                   pt_part_reader reader, void *user) {
    if (pt_queue_failed(queue))
        return;
    if (!parts->are_cut) {
        reader(user, 0, in, mask);
        return;
    }
    cutting cut = begin_cutting(parts, queue, in, mask);
    for (uint32_t part = 0; part < parts->count && cut_part(&cut, part); part++)
        reader(user, part, &cut.part, &cut.valid);
    end_cutting(&cut);
}

void pt_parts_map(const pt_parts *parts, pt_queue *queue, const pt_band *in, const pt_band *mask,
                  const pt_band *out, pt_part_mapper mapper, void *user) {
    if (pt_queue_failed(queue) || (!parts->are_cut && mapper(user, 0, in, mask, out)))
        return;
    pt_convert_by(queue, &parts->conversion, out, in);
    if (!parts->are_cut)
        return;
    cutting cut = begin_cutting(parts, queue, in, mask);
    pt_format format = cut.part.format;
    format.type = parts->result_type;
    pt_band result = pt_band_new(queue, &format, in->top, in->rows);
    cut.output = pt_rows_open(queue, out, true);
    for (uint32_t part = 0; part < parts->count && cut_part(&cut, part); part++) {
        if (!mapper(user, part, &cut.part, &cut.valid, &result))
            continue;
        cut.result_rows = pt_rows_open(queue, &result, true);
        on_all_rows(&cut, paste_rows);
        pt_rows_close(&cut.result_rows);
    }
    pt_rows_store(queue, &cut.output, out);
    pt_convert_amend_band(queue, &parts->conversion, out, in);
    pt_rows_close(&cut.output);
    pt_buffer_free(queue, &result.buffer);
    end_cutting(&cut);
}
