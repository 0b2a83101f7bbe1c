/* Adds a term for each particle to each cell, with a kernel made for the expression. */
#include "accumulate.h"

#include <stdio.h>

#include "base/sizes.h"

extern const pt_program pt_program_term;

enum { BATCH_PARTICLES = 1 << 15, LAUNCH_CELLS = 1 << 22 };

/* Evaluations of one node in a launch: tens of milliseconds, even on a weak device. */
#define LAUNCH_EFFORT ((uint64_t)1 << 30)

typedef struct job {
    pt_step *step;
    const pt_accumulate_settings *settings;
    pt_point_feed feed; /* not open for --particles */
    double *values;     /* the columns that the term uses, BATCH_PARTICLES apart */
    size_t used;
    pt_buffer *columns;
    pt_kernel *kernel;
    pt_band grid;
} job;

typedef char name_code[32];

static bool bind_name(job *work, const char *name, name_code code) {
    pt_error **error = pt_step_error(work->step);
    int column = work->feed.points ? pt_point_feed_find(&work->feed, name) : -1;
    bool is_index = !name[1] && strchr("ijkp", name[0]);
    if (is_index && column >= 0)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{term}}: %s is both an index and a column; rename the column", name);
    if (is_index) {
        snprintf(code, sizeof(name_code), "%c", name[0]);
    } else if (column >= 0) {
        work->feed.targets[column] = work->values + work->used * BATCH_PARTICLES;
        snprintf(code, sizeof(name_code), "columns[%zu * stride]", work->used++);
    } else if (strcmp(name, "pi") == 0) {
        snprintf(code, sizeof(name_code), "0x1.921fb54442d18p1");
    } else if (work->feed.points) {
        pt_point_feed_lacks(&work->feed, name, "the term may also use i, j, k, p and pi");
    } else {
        pt_fail(error, PT_ERROR_ARGUMENT,
                "{{term}}: there is no name %s; with {{particles}} there are i, j, k, p and pi",
                name);
    }
    return !*error;
}

static void build_kernel(job *work) {
    const pt_term *term = &work->settings->term;
    pt_error **error = pt_step_error(work->step);
    name_code codes[PT_TERM_MAX_NAMES];
    const char *values[PT_TERM_MAX_NAMES] = {0};
    for (int n = 0; n < term->name_count; n++) {
        if (!bind_name(work, term->names[n], codes[n]))
            return;
        values[n] = codes[n];
    }
    char *body = pt_term_code(term, values, error);
    char *source = body ? pt_print(error,
                                   "%s\nstatic double term(double i, double j, double k, double p, "
                                   "global const double *columns, uint stride) {\n%s}\n",
                                   pt_program_term.source, body)
                        : NULL;
    if (source)
        work->kernel = pt_kernel_compile(pt_step_queue(work->step), source, "add_terms");
    pt_free(source);
    pt_free(body);
}

static void add_batch(job *work, uint64_t start, uint32_t count) {
    pt_queue *queue = pt_step_queue(work->step);
    const uint32_t *size = work->settings->shape.size;
    uint64_t cells = size[0] * work->grid.rows, first_cell = size[0] * work->grid.top;
    size_t items = pt_min(pt_queue_device(queue)->group_size, pt_kernel_max_group(work->kernel));
    uint64_t effort = pt_min(cells, LAUNCH_CELLS) * (uint64_t)work->settings->term.node_count;
    uint32_t stride = (uint32_t)pt_clamp(LAUNCH_EFFORT / effort, 1, count);
    for (size_t column = 0; column < work->used; column++)
        pt_buffer_write(queue, work->columns, column * BATCH_PARTICLES * sizeof(double),
                        work->values + column * BATCH_PARTICLES, count * sizeof(double));
    for (uint32_t first = 0; first < count && pt_step_continue(work->step); first += stride) {
        for (uint64_t cell = 0; cell < cells; cell += LAUNCH_CELLS) {
            uint64_t end = pt_min(cell + LAUNCH_CELLS, cells);
            PT_LAUNCH(queue, work->kernel, ((pt_grid){{pt_divide_up(end - cell, items)}, {items}}),
                      PT_BAND(&work->grid), PT_VALUE(uint32_t, work->grid.top),
                      PT_VALUE(uint32_t, size[0]), PT_VALUE(uint32_t, size[1]),
                      PT_VALUE(uint64_t, first_cell + cell), PT_VALUE(uint64_t, first_cell + end),
                      PT_BUFFER(work->columns), PT_VALUE(uint32_t, BATCH_PARTICLES),
                      PT_VALUE(uint64_t, start), PT_VALUE(uint32_t, first),
                      PT_VALUE(uint32_t, (uint32_t)pt_min(first + stride, count)));
        }
        /* Launches queued without end would take memory, and could not be cancelled. */
        pt_queue_finish(queue, NULL);
    }
}

static bool make_part(job *work, uint32_t row, pt_grid_part *part) {
    pt_queue *queue = pt_step_queue(work->step);
    const uint32_t *size = work->settings->shape.size;
    pt_format format = pt_format_make(size[0], (uint64_t)size[1] * size[2], 1, PT_F64);
    size_t pitch = pt_round_up(size[0], PT_ROW_ALIGN) * sizeof(double);
    if (!pt_accumulate_choose_part(work->step, row, pitch,
                                   pt_queue_device(queue)->max_buffer_bytes - PT_KIB, part))
        return false;
    work->grid = pt_band_new(queue, &format, part->top, part->rows);
    pt_buffer_zero(queue, work->grid.buffer, 0, pitch * part->rows);
    return !pt_queue_failed(queue);
}

static void add_all(job *work, uint64_t particles) {
    pt_queue *queue = pt_step_queue(work->step);
    work->columns = pt_buffer_new(queue, pt_max(work->used, 1) * BATCH_PARTICLES * sizeof(double));
    for (uint64_t start = 0, count; pt_step_continue(work->step); start += count) {
        count = work->feed.points ? pt_point_feed_read(&work->feed, BATCH_PARTICLES)
                                  : pt_min(particles - start, BATCH_PARTICLES);
        if (!count)
            break;
        add_batch(work, start, (uint32_t)count);
    }
    pt_buffer_free(queue, &work->columns);
}

void pt_accumulate_terms(pt_step *step, pt_accumulator *grid, uint32_t row) {
    const pt_filter *filter = pt_step_filter(step);
    job work = {.step = step, .settings = pt_filter_prepared(filter)};
    work.values = pt_alloc((size_t)work.settings->term.name_count * BATCH_PARTICLES, sizeof(double),
                           pt_step_error(step));
    if (work.values && (pt_filter_has(filter, "particles") || pt_point_feed_open(&work.feed, step)))
        build_kernel(&work);
    if (work.kernel && make_part(&work, row, &grid->part))
        add_all(&work, (uint64_t)pt_filter_int(filter, "particles"));
    pt_point_feed_close(&work.feed);
    pt_free(work.values);
    grid->terms = work.grid;
    grid->points = work.feed.count;
}
