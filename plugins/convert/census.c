#include "convert/census.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>
#include <pthread.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_convert;

enum { CHUNK = 1024, GROUPS_PER_UNIT = 8 };

typedef struct census_job {
    const pt_conversion *rule;
    const pt_band *band;
    pt_census *total;
    pthread_mutex_t lock; /* of the total */
} census_job;

static bool results_differ(const pt_census *census) {
    return census->results >> 16 & census->results;
}

bool pt_census_collapses(const pt_census *census) {
    return census->ones & census->zeros && !results_differ(census);
}

/* False once no further sample can make the conversion a bad one. */
static bool is_open(const pt_census *census, const pt_conversion *rule) {
    if (pt_type_is_float(rule->to) || (rule->to == rule->from && rule->ratio == 1))
        return false;
    bool may_clamp = pt_type_is_signed(rule->from) ||
                     rint(pt_type_maximum(rule->from) * rule->ratio) > rule->highest;
    return may_clamp || (rule->ratio < 1 && !results_differ(census));
}

PT_INLINE void add_values_body(pt_conversion rule, const double *values, size_t count,
                               pt_census *total) {
    pt_census census = *total;
    if (results_differ(&census))
        for (size_t i = 0; i < count; i++)
            pt_census_count(&census, &rule, values[i]);
    else
        for (size_t i = 0; i < count; i++)
            pt_census_add(&census, &rule, values[i]);
    *total = census;
}
PT_VECTORIZE(add_values, (pt_conversion rule, const double *values, size_t count, pt_census *total),
             (rule, values, count, total))

static void add_row(const pt_conversion *rule, const uint8_t *row, size_t width,
                    pt_census *census) {
    size_t channels = rule->colors + rule->has_alpha;
    if (rule->has_nodata || channels > CHUNK) {
        for (size_t x = 0; x < width; x++)
            pt_census_add_pixel(census, rule, row, x);
        return;
    }
    _Alignas(64) double values[CHUNK];
    for (size_t x = 0, batch = CHUNK / channels; x < width; x += batch) {
        size_t count = pt_min(width - x, batch) * channels;
        pt_convert_load(rule->from, row + x * channels * pt_type_size(rule->from), count, values);
        for (size_t alpha = rule->colors; rule->has_alpha && alpha < count; alpha += channels) {
            for (size_t c = 1; values[alpha] == 0 && c < channels; c++)
                values[alpha - c] = NAN;
            values[alpha] = NAN;
        }
        add_values(*rule, values, count, census);
    }
}

static void add_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    census_job *job = user;
    const pt_band *band = job->band;
    pt_census own = {0}, *total = job->total;
    for (size_t y = first; y < end && is_open(&own, job->rule); y++)
        add_row(job->rule, pt_band_row(band, band->top + y), band->format.width, &own);
    pthread_mutex_lock(&job->lock);
    total->counted += own.counted;
    total->clamped += own.clamped;
    total->ones |= own.ones;
    total->zeros |= own.zeros;
    total->results |= own.results;
    pthread_mutex_unlock(&job->lock);
}

static void launch(pt_queue *queue, const pt_conversion *rule, const pt_band *band,
                   pt_census *census) {
    const pt_device_info *device = pt_queue_device(queue);
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_convert, "take_census", NULL, NULL);
    pt_buffer *total = pt_buffer_from(queue, census, sizeof *census);
    for (uint64_t top = band->top; top < band->top + band->rows;) {
        pt_band rows = pt_launch_rows(band, top);
        size_t groups = pt_min(pt_divide_up(rows.format.width * rows.rows, device->group_size),
                               (uint64_t)device->compute_units * GROUPS_PER_UNIT);
        PT_LAUNCH(queue, kernel, ((pt_grid){{groups}, {device->group_size}}), PT_BAND(&rows),
                  PT_STRUCT(rule), PT_VALUE(uint32_t, rows.format.width),
                  PT_VALUE(uint32_t, rows.rows), PT_BUFFER(total));
        top += rows.rows;
    }
    pt_buffer_read(queue, total, 0, census, sizeof *census);
    pt_buffer_free(queue, &total);
}

static void add_band(pt_queue *queue, const pt_conversion *rule, pt_band band, pt_census *census) {
    if (!band.rows || pt_queue_failed(queue) || !is_open(census, rule))
        return;
    if (pt_queue_device(queue)) {
        launch(queue, rule, &band, census);
        return;
    }
    census_job job = {rule, &band, census, PTHREAD_MUTEX_INITIALIZER};
    pt_parallel_ranges(pt_queue_context(queue), band.rows,
                       8 * band.format.width * band.format.channels, add_rows, &job);
}

void pt_census_take(pt_queue *queue, const pt_conversion *rule, const pt_band *band,
                    pt_census *census) {
    /* Where nothing can clamp, the first row nearly always settles it. */
    uint64_t probe = !census->counted && !pt_type_is_signed(rule->from);
    add_band(queue, rule, pt_band_slice(band, band->top, probe), census);
    add_band(queue, rule, pt_band_slice(band, band->top + probe, band->rows - probe), census);
}
