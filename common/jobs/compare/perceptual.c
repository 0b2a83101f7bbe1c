#include "jobs/compare/perceptual.h"

#include <pixtally/kernel.h>

#include <math.h>

#include "base/sizes.h"
#include "io/tasks.h"

extern const pt_program pt_program_perceptual;

enum {
    /* A change is local if it touches one edge pixel in 25 or fewer. A small image counts as having
     * enough edges for that to be a digit or two. */
    EDGES_PER_CHANGE = 25,
    LEAST_EDGES = 2500,
    MOST_LOCAL = 2000,
    MOST_TINY = 24,

    TILES_PER_TASK = 16,
    TILES_PER_LAUNCH = 64,
    BLACK = 0,
    GRAY = 128,
    WHITE = 255,
};

pt_perceptual_limits compare_limits(compare_extent extent, double sensitivity) {
    static const pt_perceptual_limits limits[] = {
        [COMPARE_WIDESPREAD] = {10, 46, 27, 92},
        [COMPARE_LOCAL] = {6, 29, 17, 58},
        [COMPARE_TINY] = {6, 29, 17, 34},
    };
    const pt_perceptual_limits *base = &limits[extent];
    double scale = PT_LIMIT_UNIT / sensitivity;
    return (pt_perceptual_limits){(int32_t)(base->flat * scale), (int32_t)(base->envelope * scale),
                                  (int32_t)(base->chroma * scale), (int32_t)(base->shape * scale)};
}

/* One tile in host memory. */
typedef struct workspace {
    pt_tile_pair pair;
    pt_tile_planes planes;
    uint8_t seen[PT_TILE_PIXELS];
} workspace;

/* Where the stages run: on a workspace, or on some tiles of a device. */
typedef struct runner {
    pt_perceptual_limits limits;
    workspace *host;
    pt_queue *queue;
    pt_buffer *pairs, *planes, *seen;
    size_t tiles;
} runner;

/* No stage reads another pixel of a plane that it writes, which is more than GCC can work out. */
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

PT_INLINE void loop_stage(const pt_tile_pair *restrict pair, pt_tile_planes *restrict planes,
                          uint8_t *restrict seen, pt_perceptual_limits limits, int stage,
                          int variant) {
    switch (stage) {
#define FIRST(rows, columns) (PT_TILE_SIDE * (rows) + (columns))
#define LOOP(name, rows, columns)                                                                  \
    case PT_STAGE_##name:                                                                          \
        INDEPENDENT for (int i = FIRST(rows, columns); i < PT_TILE_PIXELS - FIRST(rows, columns);  \
                         i++) pt_stage_##name(pair, planes, seen, &limits, variant, i);            \
        break;
        PT_STAGES(LOOP)
    default:
        break;
    }
}

/* Luma and chroma get loops of their own, which then hold no choice between them. */
PT_INLINE void run_on_host_body(workspace *host, pt_perceptual_limits limits, int stage,
                                int variant) {
    if (variant)
        loop_stage(&host->pair, &host->planes, host->seen, limits, stage, variant);
    else
        loop_stage(&host->pair, &host->planes, host->seen, limits, stage, 0);
}
PT_VECTORIZE(run_on_host, (workspace * host, pt_perceptual_limits limits, int stage, int variant),
             (host, limits, stage, variant))

static void run_stage(const runner *on, int stage, int variant) {
    if (on->host) {
        run_on_host(on->host, on->limits, stage, variant);
        return;
    }
    size_t group = pt_queue_device(on->queue)->group_size;
    PT_LAUNCH(on->queue, pt_kernel_get(on->queue, &pt_program_perceptual, "run_stage", NULL, NULL),
              ((pt_grid){{PT_TILE_PIXELS / group, on->tiles}, {group}}), PT_BUFFER(on->pairs),
              PT_BUFFER(on->planes), PT_BUFFER(on->seen), PT_STRUCT(&on->limits),
              PT_VALUE(int32_t, stage), PT_VALUE(int32_t, variant));
}

/* Further shifts could change nothing. Asking a device would cost more than trying them. */
static bool is_matched(const runner *on) {
    enum { MARGIN = (PT_TILE_HALO - PT_SEEN_REACH) * (PT_TILE_SIDE + 1) };
    return on->host && !memchr(on->host->planes.unmatched + MARGIN, 1, PT_TILE_PIXELS - 2 * MARGIN);
}

static void run_tests(const runner *on) {
    run_stage(on, PT_STAGE_convert, 0);
    for (int channel = 0; channel < 3; channel++)
        for (int stage = PT_STAGE_contrast_across; stage <= PT_STAGE_blur_down; stage++)
            run_stage(on, stage, channel);
    for (int channel = 0; channel < 3; channel++)
        run_stage(on, PT_STAGE_envelopes, channel);
    run_stage(on, PT_STAGE_soften, 0);
    for (int shift = 0; shift < PT_SHIFTS && !is_matched(on); shift++)
        for (int stage = PT_STAGE_shift; stage <= PT_STAGE_shape_down; stage++)
            run_stage(on, stage, shift);
    run_stage(on, PT_STAGE_spread, 0);
}

static void count_in_tile(compare_census *census, const compare_tiling *tiling, compare_box core,
                          workspace *host) {
    compare_tile_load(tiling, core, GRAY, &host->pair);
    run_stage(&(runner){.host = host}, PT_STAGE_convert, 0);
    run_stage(&(runner){.host = host}, PT_STAGE_edges, 0);
    uint32_t edges = 0, changed = 0;
    for (uint64_t y = core.top; y < core.bottom; y++) {
        const uint8_t *marks = compare_band_marks(tiling->bands, y) + core.left;
        const uint8_t *is_edge = host->seen + compare_tile_row(core, y);
        for (size_t x = 0; x < core.right - core.left; x++) {
            edges += is_edge[x];
            changed += is_edge[x] & (marks[x] == COMPARE_MARK_DIFFERENT);
        }
    }
    census->edges += edges;
    census->changed_edges += changed;
}

bool compare_count_edges(void *user, const compare_bands *bands, uint64_t first, uint64_t end,
                         pt_error **error) {
    compare_census *census = user;
    compare_tiling tiling = {bands, census->shading, first, end};
    workspace *host = pt_alloc(1, sizeof *host, error);
    if (!host)
        return false;
    for (size_t i = 0; i < compare_tile_count(&tiling) && census->changed_edges <= MOST_LOCAL;
         i++) {
        compare_box core = compare_tile_core(&tiling, i);
        if (census->edges < (uint64_t)EDGES_PER_CHANGE * MOST_LOCAL ||
            compare_tile_has(&tiling, core, COMPARE_MARK_DIFFERENT))
            count_in_tile(census, &tiling, core, host);
    }
    pt_free(host);
    return true;
}

compare_extent compare_extent_of(const compare_census *census) {
    uint64_t changed = census->changed_edges;
    if (changed <= MOST_TINY)
        return COMPARE_TINY;
    return changed <= MOST_LOCAL && changed * EDGES_PER_CHANGE <= pt_max(census->edges, LEAST_EDGES)
               ? COMPARE_LOCAL
               : COMPARE_WIDESPREAD;
}

/* How far a sample lies beyond black or white, in levels. */
static double overshoot(const compare_shading *shading, const uint8_t *row, size_t index) {
    double level =
        pt_sample_load(row, shading->format.type, index) * shading->scale + shading->shift;
    return level > WHITE ? level - WHITE : level >= BLACK ? 0 : level;
}

static bool is_shown(const compare_shading *shading, const compare_bands *bands, uint64_t x,
                     uint64_t y) {
    enum { SLACK = 2 };
    const pt_format *format = &bands->format;
    for (size_t c = 0, at = x * format->channels; c < format->channels - format->alpha; c++) {
        double a = overshoot(shading, compare_band_row(bands, COMPARE_EXPECTED, y), at + c);
        double b = overshoot(shading, compare_band_row(bands, COMPARE_ACTUAL, y), at + c);
        if (isnan(a) != isnan(b) || fabs(a - b) > SLACK)
            return false;
    }
    return true;
}

void compare_forgive_shown(const compare_sight *sight, const compare_bands *bands, uint64_t first,
                           uint64_t end) {
    size_t width = bands->format.width;
    bool may_overshoot = pt_type_is_signed(bands->format.type);
    for (uint64_t y = first; y < end; y++) {
        uint8_t *marks = compare_band_marks(bands, y);
        for (size_t x = 0; x < width; x++)
            marks[x] = marks[x] == COMPARE_MARK_DIFFERENT ? COMPARE_MARK_FORGIVEN : marks[x];
        for (size_t x = 0; may_overshoot && x < width; x++)
            if (marks[x] == COMPARE_MARK_FORGIVEN && !is_shown(&sight->shading, bands, x, y))
                marks[x] = COMPARE_MARK_DIFFERENT;
    }
}

typedef struct search {
    compare_tiling tiling;
    pt_perceptual_limits limits;
} search;

static void recall_in_tile(const compare_bands *bands, compare_box core, const uint8_t *seen) {
    for (uint64_t y = core.top; y < core.bottom; y++) {
        uint8_t *marks = compare_band_marks(bands, y) + core.left;
        const uint8_t *row = seen + compare_tile_row(core, y);
        for (size_t x = 0; x < core.right - core.left; x++)
            marks[x] =
                (row[x] & (marks[x] == COMPARE_MARK_FORGIVEN)) ? COMPARE_MARK_DIFFERENT : marks[x];
    }
}

/* What is translucent is looked at over black and again over white. */
static bool search_on_host(void *user, size_t task, unsigned worker, pt_error **error) {
    (void)worker;
    const search *work = user;
    runner on = {.limits = work->limits};
    size_t end = pt_min((task + 1) * TILES_PER_TASK, compare_tile_count(&work->tiling));
    for (size_t i = task * TILES_PER_TASK; i < end; i++) {
        compare_box core = compare_tile_core(&work->tiling, i);
        bool again = compare_tile_has(&work->tiling, core, COMPARE_MARK_FORGIVEN);
        if (again && !on.host && !(on.host = pt_alloc(1, sizeof *on.host, error)))
            return false;
        for (int backdrop = BLACK; again && backdrop <= WHITE; backdrop += WHITE) {
            again = compare_tile_load(&work->tiling, core, (uint8_t)backdrop, &on.host->pair);
            run_tests(&on);
            recall_in_tile(work->tiling.bands, core, on.host->seen);
        }
    }
    pt_free(on.host);
    return true;
}

/* Tiles on their way to a device and back. */
typedef struct batch {
    compare_box cores[TILES_PER_LAUNCH];
    pt_tile_pair pairs[TILES_PER_LAUNCH];
    uint8_t seen[TILES_PER_LAUNCH][PT_TILE_PIXELS];
} batch;

static void run_batch(runner *on, batch *tiles, const compare_bands *bands) {
    pt_buffer_write(on->queue, on->pairs, 0, tiles->pairs, on->tiles * sizeof *tiles->pairs);
    run_tests(on);
    if (pt_buffer_read(on->queue, on->seen, 0, tiles->seen, on->tiles * sizeof *tiles->seen))
        for (size_t i = 0; i < on->tiles; i++)
            recall_in_tile(bands, tiles->cores[i], tiles->seen[i]);
    on->tiles = 0;
}

static void search_on_device(const search *work, pt_queue *queue) {
    batch *tiles = pt_alloc(1, sizeof *tiles, pt_queue_error(queue));
    runner on = {
        .limits = work->limits,
        .queue = queue,
        .pairs = pt_buffer_new(queue, sizeof tiles->pairs),
        .planes = pt_buffer_new(queue, TILES_PER_LAUNCH * sizeof(pt_tile_planes)),
        .seen = pt_buffer_new(queue, sizeof tiles->seen),
    };
    for (size_t i = 0; tiles && !pt_queue_failed(queue) && i < compare_tile_count(&work->tiling);
         i++) {
        compare_box core = compare_tile_core(&work->tiling, i);
        bool again = compare_tile_has(&work->tiling, core, COMPARE_MARK_FORGIVEN);
        for (int backdrop = BLACK; again && backdrop <= WHITE; backdrop += WHITE) {
            again =
                compare_tile_load(&work->tiling, core, (uint8_t)backdrop, &tiles->pairs[on.tiles]);
            tiles->cores[on.tiles++] = core;
            if (on.tiles == TILES_PER_LAUNCH)
                run_batch(&on, tiles, work->tiling.bands);
        }
    }
    if (on.tiles)
        run_batch(&on, tiles, work->tiling.bands);
    pt_buffer_free(queue, &on.pairs);
    pt_buffer_free(queue, &on.planes);
    pt_buffer_free(queue, &on.seen);
    pt_free(tiles);
}

bool compare_recall_seen(pt_context *context, const compare_sight *sight,
                         const compare_bands *bands, uint64_t first, uint64_t end,
                         pt_error **error) {
    search work = {{bands, &sight->shading, first, end}, sight->limits};
    pt_queue *queue = pt_queue_open(context, error);
    if (!queue)
        return false;
    if (pt_queue_device(queue))
        search_on_device(&work, queue);
    else
        pt_run_tasks(context, pt_divide_up(compare_tile_count(&work.tiling), TILES_PER_TASK),
                     search_on_host, &work, pt_queue_error(queue));
    bool ok = pt_queue_finish(queue, error);
    pt_queue_close(&queue);
    return ok;
}
