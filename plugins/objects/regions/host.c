#include "objects/regions/host.h"

#include "base/sizes.h"
#include "objects/host_rows.h"
#include "objects/regions/basins.h"

/* Tall strips cut objects into fewer pieces, and short ones need less room. */
#define STRIP_ROWS 128
#define STRIP_PIXELS ((uint64_t)1 << 21)

/* In a piece's size, above its area. */
#define TOUCHES_BORDER ((uint64_t)1 << 63)

struct pt_host_labels {
    pt_step *step;
    const pt_bits *bits;
    pt_label_options options;
    bool inverts;
    uint32_t strip_rows;
    pt_strip *strips;
    size_t strip_count, first_loaded, end_loaded; /* the last two bound those without reservation */
    size_t wave;                                  /* how many may be loaded at once */
    pt_distances distances;
    pt_landscape landscape;
    /* For each piece: */
    uint32_t *labels; /* until all are known, its parent */
    uint64_t *sizes;  /* if some objects may be dropped */
    uint32_t piece_count, count;
};

static void load_strip(void *user, size_t index, unsigned worker) {
    (void)worker;
    const pt_host_labels *self = user;
    pt_strip *strip = &self->strips[self->first_loaded + index];
    if (strip->row_runs || !pt_strip_find_runs(strip, self->bits, self->inverts))
        return;
    if (self->options.splits)
        pt_basins_find(strip, &self->distances, self->options.joins_corners);
    else
        pt_strip_find_pieces(strip, self->options.joins_corners);
}

static bool load_strips(pt_host_labels *self, size_t first, size_t end) {
    for (size_t i = self->first_loaded; i < self->end_loaded; i++) {
        if (i >= first && i < end)
            continue;
        pt_basins_free_relief(&self->strips[i]);
        if (!self->strips[i].reserved)
            pt_strip_free_runs(&self->strips[i]);
    }
    self->first_loaded = first;
    self->end_loaded = end;
    while (first < end && self->strips[first].row_runs)
        first++;
    if (first < end)
        pt_parallel_for(self->bits->context, end - self->first_loaded, load_strip, self);
    for (; first < end; first++)
        pt_error_move(pt_step_error(self->step), &self->strips[first].error);
    return pt_step_continue(self->step);
}

static bool add_sizes(pt_host_labels *self, const pt_strip *strip) {
    uint64_t *sizes =
        pt_resize(self->sizes, self->piece_count, sizeof *sizes, pt_step_error(self->step));
    if (!sizes)
        return false;
    self->sizes = sizes;
    sizes += strip->first_piece;
    memset(sizes, 0, strip->piece_count * sizeof *sizes);
    for (uint32_t row = 0; row < strip->rows; row++) {
        bool is_outer = strip->top + row == 0 || strip->top + row + 1 == self->bits->height;
        for (uint32_t i = strip->row_runs[row]; i < strip->row_runs[row + 1]; i++) {
            pt_row_run run = strip->runs[i];
            sizes[strip->pieces[i]] += run.end - run.start;
            if (is_outer || run.start == 0 || run.end == self->bits->width)
                sizes[strip->pieces[i]] |= TOUCHES_BORDER;
        }
    }
    return true;
}

static bool add_strip(pt_host_labels *self, pt_strip *strip) {
    const pt_label_options *options = &self->options;
    const pt_strip *upper = strip->top ? strip - 1 : NULL;
    pt_error **error = pt_step_error(self->step);
    strip->first_piece = self->piece_count;
    if (__builtin_add_overflow(self->piece_count, strip->piece_count, &self->piece_count))
        return pt_fail(error, PT_ERROR_LIMIT, "there are more objects than 32 bits can number");
    uint32_t *parents = pt_resize(self->labels, self->piece_count, sizeof *parents, error);
    if (!parents)
        return false;
    self->labels = parents;
    for (uint32_t piece = strip->first_piece; piece < self->piece_count; piece++)
        parents[piece] = piece;
    if (options->splits)
        pt_basins_add(&self->landscape, upper, strip, options->joins_corners, parents, error);
    else if (upper)
        pt_strip_join(upper, strip, options->joins_corners, parents);
    uint64_t bytes = strip->row_runs[strip->rows] * (sizeof *strip->runs + sizeof *strip->pieces) +
                     (strip->rows + 1) * sizeof *strip->row_runs;
    strip->reserved = pt_context_reserve(self->bits->context, bytes) ? bytes : 0;
    if (options->keep.drops_border || pt_keep_needs_area(&options->keep))
        add_sizes(self, strip);
    return !*error;
}

static void number_objects(pt_host_labels *self) {
    uint32_t *labels = self->labels;
    uint64_t *sizes = self->sizes;
    for (uint32_t piece = self->piece_count; sizes && piece-- > 0;)
        if (labels[piece] != piece)
            sizes[labels[piece]] = (sizes[labels[piece]] + (sizes[piece] & ~TOUCHES_BORDER)) |
                                   (sizes[piece] & TOUCHES_BORDER);
    for (uint32_t piece = 0; piece < self->piece_count; piece++) {
        bool is_kept =
            !sizes || pt_object_is_kept(&self->options.keep, sizes[piece] & ~TOUCHES_BORDER,
                                        sizes[piece] & TOUCHES_BORDER);
        labels[piece] = labels[piece] != piece ? labels[labels[piece]]
                        : is_kept              ? ++self->count
                                               : 0;
    }
    pt_free(sizes);
    self->sizes = NULL;
}

static bool find_objects(pt_host_labels *self) {
    if (self->options.splits && !pt_distances_prepare(&self->distances, pt_step_error(self->step)))
        return false;
    for (size_t next = 0; next < self->strip_count;) {
        size_t end = pt_min(next + self->wave, self->strip_count);
        if (!load_strips(self, next - (next > 0), end))
            return false;
        for (; next < end; next++)
            if (!add_strip(self, &self->strips[next]))
                return false;
    }
    if (self->options.splits)
        pt_basins_unite(&self->landscape, self->piece_count, self->labels);
    pt_landscape_free(&self->landscape);
    number_objects(self);
    return true;
}

static pt_host_labels *label_bits(pt_step *step, const pt_bits *bits,
                                  const pt_label_options *options, bool inverts) {
    pt_host_labels *self = pt_alloc(1, sizeof *self, pt_step_error(step));
    if (!self)
        return NULL;
    uint32_t rows = (uint32_t)pt_clamp(STRIP_PIXELS / bits->width, 1, STRIP_ROWS);
    /* At worst every other pixel starts a run, and basins add two numbers for each pixel. */
    uint64_t strip_bytes = (uint64_t)rows * bits->width * (options->splits ? 14 : 6);
    size_t count = pt_divide_up(bits->height, rows);
    *self = (pt_host_labels){
        .step = step,
        .bits = bits,
        .options = *options,
        .inverts = inverts,
        .strip_rows = rows,
        .strips = pt_alloc_zeroed(count, sizeof *self->strips, pt_step_error(step)),
        .wave = pt_clamp(pt_context_memory(bits->context) / 2 / strip_bytes, 1,
                         8 * (uint64_t)pt_context_threads(bits->context)),
        .distances = {bits, rows, NULL},
    };
    self->strip_count = self->strips ? count : 0;
    for (size_t i = 0; i < self->strip_count; i++)
        self->strips[i] =
            (pt_strip){.top = i * rows, .rows = (uint32_t)pt_min(rows, bits->height - i * rows)};
    if (!self->strips || !find_objects(self))
        pt_host_labels_free(&self);
    return self;
}

typedef struct filling {
    uint64_t *words;
    uint64_t top;
    size_t pitch;
} filling;

static void fill_row(void *user, const pt_labelled_row *row) {
    const filling *job = user;
    for (size_t i = 0; i < row->count; i++)
        if (row->labels[row->pieces[i]])
            pt_bits_set(job->words + (row->y - job->top) * job->pitch, row->runs[i].start,
                        row->runs[i].end);
}

static void fill_holes(pt_step *step, const pt_bits *bits) {
    pt_error **error = pt_step_error(step);
    pt_host_labels *holes = label_bits(step, bits, &PT_HOLE_OPTIONS, true);
    for (uint64_t top = 0, rows; holes && holes->count && top < bits->height && !*error;
         top += rows) {
        rows = pt_min(holes->wave * holes->strip_rows, bits->height - top);
        filling job = {pt_bits_read(bits, top, rows, error), top, bits->words};
        if (!job.words)
            break;
        pt_host_labels_visit(holes, top, rows, fill_row, &job);
        pt_bits_write(bits, top, rows, job.words, error);
        pt_free(job.words);
    }
    pt_host_labels_free(&holes);
}

pt_host_labels *pt_host_labels_new(pt_step *step, const pt_bits *bits,
                                   const pt_label_options *options) {
    if (options->fills_holes && pt_step_continue(step))
        fill_holes(step, bits);
    return pt_step_continue(step) ? label_bits(step, bits, options, false) : NULL;
}

void pt_host_labels_free(pt_host_labels **labels) {
    pt_host_labels *self = *labels;
    if (!self)
        return;
    for (size_t i = 0; i < self->strip_count; i++) {
        pt_strip *strip = &self->strips[i];
        pt_basins_free_relief(strip);
        pt_strip_free_runs(strip);
        pt_context_release(self->bits->context, strip->reserved);
    }
    pt_store_free(&self->distances.clearances);
    pt_landscape_free(&self->landscape);
    pt_free(self->strips);
    pt_free(self->labels);
    pt_free(self->sizes);
    pt_free(self);
    *labels = NULL;
}

uint32_t pt_host_labels_count(const pt_host_labels *labels) {
    return labels->count;
}

typedef struct visiting {
    const pt_host_labels *labels;
    uint64_t top, end, share_rows;
    pt_row_visitor visit;
    void *user;
} visiting;

static void visit_rows(void *user, size_t share, unsigned worker) {
    (void)worker;
    const visiting *job = user;
    uint64_t top = job->top + share * job->share_rows;
    for (uint64_t y = top; y < pt_min(top + job->share_rows, job->end); y++) {
        const pt_strip *strip = &job->labels->strips[y / job->labels->strip_rows];
        const uint32_t *bounds = strip->row_runs + (y - strip->top);
        job->visit(job->user, &(pt_labelled_row){y, bounds[1] - bounds[0], strip->runs + bounds[0],
                                                 strip->pieces + bounds[0],
                                                 job->labels->labels + strip->first_piece});
    }
}

void pt_host_labels_visit(pt_host_labels *self, uint64_t top, uint64_t rows, pt_row_visitor visit,
                          void *user) {
    for (uint64_t end = top + rows; top < end && !*pt_step_error(self->step);) {
        size_t strip = top / self->strip_rows;
        /* A whole wave is loaded ahead, so that short bands keep the threads busy too. */
        if ((strip < self->first_loaded || strip >= self->end_loaded) &&
            !load_strips(self, strip, pt_min(strip + self->wave, self->strip_count)))
            return;
        uint64_t count = pt_min(end, self->end_loaded * self->strip_rows) - top;
        uint64_t share_rows = pt_share_rows(self->bits->context, self->bits->width, count);
        pt_parallel_for(self->bits->context, pt_divide_up(count, share_rows), visit_rows,
                        &(visiting){self, top, top + count, share_rows, visit, user});
        top += count;
    }
}
