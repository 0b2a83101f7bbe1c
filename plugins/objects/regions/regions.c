#include "objects/regions/regions.h"

#include "base/simd.h"
#include "objects/host_rows.h"

void pt_regions_open(pt_regions *regions, pt_step *step, const pt_label_options *options) {
    pt_queue *queue = pt_step_queue(step);
    *regions = (pt_regions){step, *options,
                            .bits = pt_bits_make(pt_queue_context(queue), pt_step_input(step))};
    if (pt_queue_device(queue) && !options->splits && pt_device_labels_fit(queue, &regions->bits))
        regions->device = pt_device_labels_make(queue, &regions->bits);
    else
        pt_bits_open(&regions->bits, pt_step_error(step));
}

typedef struct packing {
    const pt_pixel_rule *rule;
    const pt_band *band;
    uint64_t *words;
    size_t pitch;
} packing;

static void pack_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const packing *job = user;
    for (size_t row = first; row < end; row++)
        pt_bits_pack_pixels(job->rule, pt_band_row(job->band, job->band->top + row),
                            job->band->format.width, job->words + row * job->pitch);
}

static void pack_for_host(pt_queue *queue, const packing *job) {
    if (!pt_queue_device(queue)) {
        pt_parallel_ranges(pt_queue_context(queue), job->band->rows,
                           pt_format_row_bytes(&job->band->format), pack_rows, (void *)job);
        return;
    }
    size_t bytes = job->band->rows * job->pitch * sizeof *job->words;
    pt_buffer *packed = pt_buffer_new(queue, bytes);
    pt_device_pack(queue, job->rule, job->band, packed, 0);
    pt_buffer_read(queue, packed, 0, job->words, bytes);
    pt_buffer_free(queue, &packed);
}

void pt_regions_add(pt_regions *regions, const pt_pixel_rule *rule, const pt_band *band) {
    pt_queue *queue = pt_step_queue(regions->step);
    const pt_bits *bits = &regions->bits;
    if (pt_queue_failed(queue))
        return;
    if (regions->device.queue) {
        pt_device_pack(queue, rule, band, regions->device.bits, band->top);
        return;
    }
    uint64_t *all = (uint64_t *)pt_store_memory(bits->store);
    if (all) {
        pack_for_host(queue, &(packing){rule, band, all + band->top * bits->words, bits->words});
        return;
    }
    uint64_t *words = pt_alloc(band->rows * bits->words, sizeof *words, pt_queue_error(queue));
    if (!words)
        return;
    pack_for_host(queue, &(packing){rule, band, words, bits->words});
    pt_bits_write(bits, band->top, band->rows, words, pt_queue_error(queue));
    pt_free(words);
}

void pt_regions_find(pt_regions *regions) {
    if (regions->device.queue)
        pt_device_labels_find(&regions->device, &regions->options);
    else
        regions->host = pt_host_labels_new(regions->step, &regions->bits, &regions->options);
}

/* Whole blocks are stored where the row has room, which spares most branches. What overshoots `end`
 * is painted over next. */
PT_INLINE void fill(uint32_t *pixels, size_t x, size_t end, size_t width, uint32_t label,
                    size_t block) {
    if (end + block > width)
        for (; x < end; x++)
            pixels[x] = label;
    else
        for (; x < end; x += block)
            for (size_t i = 0; i < block; i++)
                pixels[x + i] = label;
}

PT_INLINE void paint_runs_body(const pt_labelled_row *row, uint32_t width, uint32_t *pixels) {
    size_t done = 0;
    for (size_t i = 0; i < row->count; i++) {
        const pt_row_run run = row->runs[i];
        fill(pixels, done, run.start, width, 0, 64);
        fill(pixels, run.start, run.end, width, row->labels[row->pieces[i]], 32);
        done = run.end;
    }
    memset(pixels + done, 0, (width - done) * sizeof *pixels);
}
PT_VECTORIZE(paint_runs, (const pt_labelled_row *row, uint32_t width, uint32_t *pixels),
             (row, width, pixels))

static void paint_row(void *user, const pt_labelled_row *row) {
    const pt_host_rows *rows = user;
    paint_runs(row, (uint32_t)rows->band.format.width, pt_host_row(rows, row->y));
}

void pt_regions_paint(pt_regions *regions, const pt_band *band) {
    pt_queue *queue = pt_step_queue(regions->step);
    if (regions->device.queue) {
        pt_device_labels_paint(&regions->device, band);
        return;
    }
    pt_host_rows rows = pt_host_rows_for(queue, band);
    if (rows.pixels)
        pt_host_labels_visit(regions->host, band->top, band->rows, paint_row, &rows);
    pt_host_rows_write(queue, &rows);
}

void pt_regions_close(pt_regions *regions) {
    if (regions->device.queue)
        pt_device_labels_free(&regions->device);
    pt_host_labels_free(&regions->host);
    pt_store_free(&regions->bits.store);
    *regions = (pt_regions){0};
}
