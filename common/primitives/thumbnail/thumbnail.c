/* Sums are floats, added in one order: along each of a cell's rows, and then row after row. */
#include "primitives/thumbnail/thumbnail.h"

#include "base/simd.h"
#include "primitives/narrow/narrow.h"

extern const pt_program pt_program_thumbnail;

void pt_thumbnail_plan(const pt_format *input, pt_plan *plan) {
    double samples = (double)input->width * (double)input->height * input->channels;
    plan->passes++;
    pt_narrow_plan(input, plan);
    plan->cpu_seconds += samples * 0.7e-9;
    plan->gpu_seconds += 150e-6 + samples * 3e-12;
}

static size_t sums_bytes(const pt_thumbnail *self) {
    return self->counts.width * self->counts.height * (1 + self->cells.colors) * sizeof(float);
}

pt_thumbnail pt_thumbnail_begin(const pt_step *step, uint32_t shift) {
    pt_queue *queue = pt_step_queue(step);
    pt_cells cells = pt_cells_of(step, shift);
    pt_thumbnail self = {cells, pt_step_plan(step)->input_meaning,
                         .counts = {cells.across, cells.down, NULL}};
    /* One block holds the counts and then each colour. */
    self.counts.values = pt_alloc_zeroed(sums_bytes(&self), 1, pt_queue_error(queue));
    self.sums = pt_buffer_from(queue, self.counts.values, sums_bytes(&self));
    for (uint32_t c = 0; self.counts.values && c < cells.colors; c++) {
        self.means[c] = self.counts;
        self.means[c].values += (c + 1) * pt_plane_size(self.counts);
    }
    return self;
}

PT_INLINE void add_runs(const float *restrict terms, size_t cells, size_t side,
                        float *restrict sums) {
    for (size_t cell = 0; cell < cells; cell++) {
        float sum = terms[cell * side];
        for (size_t i = 1; i < side; i++)
            sum += terms[cell * side + i];
        sums[cell] += sum;
    }
}

/* Without `samples`, it counts. */
PT_INLINE void add_span_body(const pt_span *span, const float *samples, size_t count,
                             uint32_t shift, float *sums) {
    _Alignas(64) float terms[PT_SPAN];
    size_t side = (size_t)1 << shift, cells = (count + side - 1) >> shift;
    for (size_t i = 0; i < count; i++) {
        float term = samples ? samples[i] : 1;
        terms[i] = span->counts[i] ? term : 0;
    }
    memset(terms + count, 0, (cells * side - count) * sizeof *terms);
    /* The compiler vectorizes across cells only if it knows their side. */
    if (side == 1)
        add_runs(terms, cells, 1, sums);
    else if (side == 2)
        add_runs(terms, cells, 2, sums);
    else if (side == 4)
        add_runs(terms, cells, 4, sums);
    else if (side == 8)
        add_runs(terms, cells, 8, sums);
    else
        add_runs(terms, cells, side, sums);
}
PT_VECTORIZE(add_span,
             (const pt_span *span, const float *samples, size_t count, uint32_t shift, float *sums),
             (span, samples, count, shift, sums))

static void visit_span(void *user, const pt_span *span, size_t count, size_t cell, uint64_t y) {
    (void)y;
    const pt_thumbnail *self = user;
    add_span(span, NULL, count, self->cells.shift, self->counts.values + cell);
    for (uint32_t c = 0; c < self->cells.colors; c++)
        add_span(span, span->samples[c], count, self->cells.shift, self->means[c].values + cell);
}

void pt_thumbnail_add(pt_thumbnail *self, const pt_band *band) {
    pt_queue *queue = self->cells.tones.queue;
    pt_band pixels = pt_narrow(queue, band, self->meaning);
    if (pt_queue_device(queue))
        pt_cells_launch(&self->cells, &pixels, &pt_program_thumbnail, "add_cells",
                        PT_VALUE(uint64_t, pt_plane_size(self->counts)), self->sums);
    else
        pt_cells_visit(&self->cells, &pixels, visit_span, self);
    pt_narrow_free(queue, &pixels, band);
}

/* Returns how many cells are empty. A huge sum empties its cell, so that no later one overflows. */
static size_t take_means(const pt_thumbnail *self) {
    size_t size = pt_plane_size(self->counts), empty = 0;
    float *counts = self->counts.values;
    for (uint32_t c = 0; c < self->cells.colors; c++)
        for (size_t i = 0; i < size; i++)
            counts[i] = fabsf(self->means[c].values[i]) < 0x1p100F ? counts[i] : 0;
    for (uint32_t c = 0; c < self->cells.colors; c++)
        for (size_t i = 0; i < size; i++) {
            float mean = self->means[c].values[i] / counts[i];
            self->means[c].values[i] = counts[i] > 0 ? mean : NAN;
        }
    for (size_t i = 0; i < size; i++)
        empty += counts[i] == 0;
    return empty;
}

bool pt_thumbnail_finish(pt_thumbnail *self) {
    pt_queue *queue = self->cells.tones.queue;
    if (pt_queue_device(queue))
        pt_buffer_read(queue, self->sums, 0, self->counts.values, sums_bytes(self));
    pt_buffer_free(queue, &self->sums);
    if (pt_queue_failed(queue))
        return false;
    self->empty = take_means(self);
    for (uint32_t c = 0; self->empty && c < self->cells.colors; c++)
        pt_plane_fill_gaps(self->means[c]);
    return self->empty < pt_plane_size(self->counts);
}

pt_plane pt_thumbnail_luma(const pt_thumbnail *self) {
    const pt_plane *means = self->means;
    pt_plane luma =
        pt_plane_new(means->width, means->height, pt_queue_error(self->cells.tones.queue));
    size_t size = pt_plane_size(luma);
    if (self->cells.tones.format.color == PT_RGB) {
        for (size_t i = 0; i < size; i++)
            luma.values[i] =
                pt_luma_float(means[0].values[i], means[1].values[i], means[2].values[i]);
        return luma;
    }
    float share = 1 / (float)self->cells.colors;
    for (uint32_t c = 0; c < self->cells.colors; c++)
        for (size_t i = 0; i < size; i++)
            luma.values[i] = (c ? luma.values[i] : 0) + share * means[c].values[i];
    return luma;
}

void pt_thumbnail_clear(pt_thumbnail *self) {
    if (self->cells.tones.queue)
        pt_buffer_free(self->cells.tones.queue, &self->sums);
    pt_free(self->counts.values);
    self->counts.values = NULL;
}
