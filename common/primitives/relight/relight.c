#include "primitives/relight/relight.h"

#include <float.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/narrow/narrow.h"
#include "primitives/tones/span.h"

extern const pt_program pt_program_relight;

/* Places are counted in half pixels, in 32 bits. */
#define LONGEST_SIDE ((uint64_t)1 << 29)

bool pt_relight_plan(const pt_format *input, pt_plan *plan, pt_error **error) {
    if (input->color != PT_RGB && input->channels - input->alpha > 1)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "it takes grey or RGB, not %s before it",
                       input->color == PT_CMYK ? "CMYK; put gray" : "bands; put select");
    if (pt_max(input->width, input->height) > LONGEST_SIDE)
        return pt_fail(error, PT_ERROR_LIMIT, "it takes up to 2^29 pixels a side");
    double samples = (double)input->width * (double)input->height * input->channels;
    pt_thumbnail_plan(input, plan);
    plan->scratch += 2 * (uint32_t)pt_format_pixel_bytes(input);
    if (!(plan->flags & PT_FRAME_UNCHANGED))
        plan->meaning->flags &= ~(uint32_t)PT_MEANING_CLASSES;
    plan->keeps_levels = true;
    plan->cpu_seconds += samples * 2.7e-9;
    plan->gpu_seconds += 50e-6 + samples * 3e-12;
    return true;
}

pt_relighting pt_relight_begin(const pt_step *step, const pt_thumbnail *thumbnail, uint32_t mode) {
    const pt_format *input = pt_step_input(step), *narrowed = &thumbnail->cells.tones.format;
    pt_meaning meaning = *thumbnail->meaning;
    meaning.white = meaning.white > 0 ? meaning.white : pt_type_maximum(input->type);
    pt_relighting self = {thumbnail->cells.tones,
                          {pt_conversion_make(narrowed, narrowed, &meaning, false),
                           .scales_colors = true, .bright = meaning.white},
                          .rule = {mode, thumbnail->cells.shift, (uint32_t)thumbnail->counts.width,
                                   (uint32_t)thumbnail->counts.height,
                                   .per_half_pixel = ldexpf(0.5F, -(int)thumbnail->cells.shift),
                                   .lowest = (float)pt_tones_lowest(narrowed->type)}};
    self.rule.per_span = (float)(1 / (meaning.white - self.rule.lowest));
    self.rule.white = (float)self.target.conversion.new_white;
    self.target.black = self.rule.lowest;
    /* What is left of a measurement keeps its units, so white is no limit. */
    if (mode == PT_RELIGHT_SUBTRACT && narrowed->type == PT_F32)
        self.target.conversion.new_white = FLT_MAX;
    if (mode == PT_RELIGHT_LIFT) {
        self.tones.is_luma = narrowed->color == PT_RGB;
        self.tones.rule.planes = 1;
    }
    size_t planes =
        mode == PT_RELIGHT_LIFT ? 2 : thumbnail->cells.colors + (mode == PT_RELIGHT_DEEPEN);
    self.field = pt_buffer_new(self.tones.queue,
                               planes * self.rule.columns * self.rule.rows * sizeof(float));
    return self;
}

void pt_relight_put_plane(const pt_relighting *self, uint32_t index, pt_plane plane) {
    size_t bytes = pt_plane_size(plane) * sizeof(float);
    pt_buffer_write(self->tones.queue, self->field, index * bytes, plane.values, bytes);
}

/* One plane of the field at each pixel of a span. */
PT_INLINE void interpolate(const pt_relight_rule *rule, const float *field, pt_span_place place,
                           float *restrict amounts) {
    int32_t x = (int32_t)place.x, y = (int32_t)place.y, count = (int32_t)place.count;
    size_t row = (size_t)pt_field_cell(y, rule->shift);
    int32_t first = pt_field_cell(x, rule->shift);
    size_t cells = pt_min((size_t)(pt_field_cell(x + count - 1, rule->shift) - first) + 2,
                          rule->columns - (size_t)first);
    const float *above = field + ((size_t)place.plane * rule->rows + row) * rule->columns + first;
    const float *below = above + (row + 1 < rule->rows ? rule->columns : 0);
    float down = pt_field_share(rule, y), line[PT_SPAN + 2];
    for (size_t i = 0; i < cells; i++)
        line[i] = pt_field_mix(above[i], below[i], down);
    line[cells] = pt_field_mix(above[cells - 1], below[cells - 1], down);
    for (int32_t i = 0; i < count; i++) {
        int32_t cell = pt_field_cell(x + i, rule->shift) - first;
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the line covers the span
        amounts[i] = pt_field_mix(line[cell], line[cell + 1], pt_field_share(rule, x + i));
    }
}

PT_INLINE void find_heights_body(const pt_relighting *self, pt_span_place place,
                                 const float *restrict levels, float *restrict heights) {
    const pt_relight_rule rule = self->rule;
    const float *field = pt_buffer_host(self->field);
    _Alignas(64) float last[PT_SPAN];
    interpolate(&rule, field, place, heights);
    if (rule.mode == PT_RELIGHT_MULTIPLY || rule.mode == PT_RELIGHT_SUBTRACT) {
        for (size_t i = 0; i < place.count; i++)
            heights[i] = pt_relight_color(&rule, levels[i], heights[i]);
        return;
    }
    place.plane = self->tones.rule.planes;
    interpolate(&rule, field, place, last);
    if (rule.mode == PT_RELIGHT_DEEPEN) {
        for (size_t i = 0; i < place.count; i++)
            heights[i] = pt_relight_deepen(&rule, levels[i], heights[i], last[i]);
        return;
    }
    for (size_t i = 0; i < place.count; i++)
        heights[i] = pt_relight_lift(&rule, levels[i], heights[i], last[i]);
}
PT_VECTORIZE(find_heights,
             (const pt_relighting *self, pt_span_place place, const float *levels, float *heights),
             (self, place, levels, heights))

static void map_levels(const pt_remap *remap, const void *user, pt_span_place place,
                       const float *levels, float *results) {
    find_heights(user, place, levels, results);
    pt_remap_levels_at(remap, results, place.count);
}

static void launch(const pt_remap *remap, const pt_relighting *self) {
    pt_queue *queue = self->tones.queue;
    const pt_band *in = remap->in;
    size_t group = pt_queue_device(queue)->group_size;
    uint32_t runs = pt_tones_runs(&in->format, in->format.width);
    const char *options = self->rule.mode == PT_RELIGHT_LIFT ? "-DLIFTS=1" : "-DLIFTS=0";
    PT_LAUNCH(queue, pt_remap_kernel(remap, &pt_program_relight, "relight", options),
              ((pt_grid){{pt_divide_up(runs * in->rows, group)}, {group}}), PT_BAND(in),
              PT_BAND(remap->out), PT_STRUCT(&self->tones.rule), PT_STRUCT(&remap->limits),
              PT_STRUCT(&self->rule), PT_VALUE(uint32_t, runs), PT_VALUE(uint32_t, in->top),
              PT_VALUE(uint32_t, in->rows), PT_BUFFER(self->field));
}

void pt_relight(const pt_step *step, const pt_relighting *self, const pt_band *in,
                const pt_band *out) {
    pt_queue *queue = self->tones.queue;
    bool widens = in->format.type != out->format.type;
    pt_band result = widens ? pt_band_new(queue, &in->format, in->top, in->rows) : *out;
    pt_remap remap;
    if (pt_remap_begin(&remap, &self->tones, &self->target, in, NULL, &result)) {
        if (pt_queue_device(queue))
            launch(&remap, self);
        else
            pt_remap_on_host(&remap, &(pt_curve){self, .map_levels = map_levels});
    }
    if (widens)
        pt_widen(queue, out, &result, pt_step_plan(step)->input_meaning);
    pt_narrow_free(queue, &result, out);
}
