#include "cascade/trained/cpu.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "cascade/trained/trees.h"

#include <stdatomic.h>

/* The cells whose features are measured before their trees run, while those are in the cache. */
#define CELLS_AT_ONCE 32

typedef struct cell_state {
    int16_t scores[CELL_PIXELS];
    uint8_t undecided[CELL_PIXELS]; /* 0 or 255, as is the next */
    uint8_t accepted[CELL_PIXELS];
} cell_state;

typedef struct worker {
    cell_state states[TILE_CELLS];
    uint16_t cells[TILE_CELLS];
    trained_tile tile;
    /* A listed cell has a block with each feature's bytes, in the order of first need. A decided
     * cell hands its block on at once, while that is still in the cache. */
    int8_t *blocks, *features[TILE_CELLS], *spare[TILE_CELLS];
    size_t spare_count;
    trained_tally tally;
} worker;

struct trained_cpu {
    pt_queue *queue;
    const trained_fit *fit;
    bool direct;
    size_t cell_bytes;
    uint32_t order[TRAINED_MAX_FEATURES];
    uint32_t first_new[TRAINED_MAX_STAGES + 1]; /* for each stage, in that order */
    trained_exits exits[TRAINED_MAX_STAGES];
    trained_walk walks[TRAINED_MAX_TREES];

    trained_rows input;
    const pt_band *mask;
    size_t tiles;
    atomic_size_t next_tile;

    unsigned most_workers, worker_count;
    worker *workers[];
};

static void arrange(trained_cpu *cpu, double sensitivity) {
    const trained_model *model = cpu->fit->model;
    uint32_t places[TRAINED_MAX_FEATURES] = {0}, count = 0;
    for (uint32_t stage = 0; stage < model->stage_count; stage++) {
        for (uint32_t i = 0; i < model->feature_count; i++)
            if (model->features[i].stage == stage) {
                places[i] = count * CELL_PIXELS;
                cpu->order[count++] = i;
            }
        cpu->first_new[stage + 1] = count;
        cpu->exits[stage] = trained_exits_of(model, stage, sensitivity);
    }
    /* An odd number of cache lines spreads the cells over the cache's sets. */
    cpu->cell_bytes = (pt_divide_up(count, 2) | 1) * 2 * CELL_PIXELS;
    for (uint32_t i = 0; i < model->tree_count; i++)
        cpu->walks[i] = trained_walk_of(&model->trees[i], places);
}

trained_cpu *trained_cpu_new(pt_queue *queue, const trained_fit *fit, double sensitivity,
                             bool direct) {
    size_t others = sizeof(worker) + fit->model->feature_count * TILE_CELLS * CELL_PIXELS;
    unsigned workers = trained_tile_workers(pt_queue_context(queue), fit->model, others);
    trained_cpu *cpu =
        pt_alloc_zeroed(1, sizeof *cpu + workers * sizeof(worker *), pt_queue_error(queue));
    if (!cpu)
        return NULL;
    cpu->queue = queue;
    cpu->fit = fit;
    cpu->direct = direct;
    cpu->most_workers = workers;
    arrange(cpu, sensitivity);
    return cpu;
}

static bool add_worker(trained_cpu *cpu) {
    pt_error **error = pt_queue_error(cpu->queue);
    worker *self = pt_alloc_zeroed(1, sizeof *self, error);
    if (!self)
        return false;
    cpu->workers[cpu->worker_count++] = self;
    self->blocks = pt_alloc(TILE_CELLS, cpu->cell_bytes, error);
    for (; self->blocks && self->spare_count < TILE_CELLS; self->spare_count++)
        self->spare[self->spare_count] = self->blocks + self->spare_count * cpu->cell_bytes;
    return self->blocks &&
           trained_tile_open(&self->tile, cpu->fit->model, cpu->fit->format.height, error);
}

void trained_cpu_free(trained_cpu *cpu) {
    for (unsigned i = 0; cpu && i < cpu->worker_count; i++) {
        pt_free(cpu->workers[i]->tile.memory);
        pt_free(cpu->workers[i]->blocks);
        pt_free(cpu->workers[i]);
    }
    pt_free(cpu);
}

void trained_cpu_tally(const trained_cpu *cpu, trained_tally *tally) {
    for (unsigned i = 0; i < cpu->worker_count; i++)
        for (uint32_t stage = 0; stage < TRAINED_MAX_STAGES; stage++) {
            tally->undecided[stage] += cpu->workers[i]->tally.undecided[stage];
            tally->accepted[stage] += cpu->workers[i]->tally.accepted[stage];
        }
}

/* Lists the tile's cells, and returns how many there are. */
PT_INLINE size_t enter_cells(const trained_fit *fit, worker *self) {
    const trained_area *area = &self->tile.area;
    cell_state fresh = {0};
    memset(fresh.undecided, UINT8_MAX, sizeof fresh.undecided);
    size_t count = 0;
    for (size_t y = 0; y < area->rows; y += CELL_ROWS)
        for (size_t x = 0; x < area->columns; x += CELL_COLUMNS) {
            size_t cell = y / CELL_ROWS * CELLS_ACROSS + x / CELL_COLUMNS;
            self->cells[count++] = (uint16_t)cell;
            self->states[cell] = fresh;
            uint8_t *undecided = self->states[cell].undecided;
            for (size_t row = 0; fit->has_gaps && row < CELL_ROWS; row++)
                for (size_t i = 0; i < CELL_COLUMNS; i++)
                    undecided[row * CELL_COLUMNS + i] = -self->tile.present[y + row][x + i];
            if (x + CELL_COLUMNS > area->columns || y + CELL_ROWS > area->rows)
                for (size_t i = 0; i < CELL_PIXELS; i++)
                    if (x + i % CELL_COLUMNS >= area->columns || y + i / CELL_COLUMNS >= area->rows)
                        undecided[i] = 0;
        }
    return count;
}

PT_INLINE void measure_new_features(const trained_cpu *cpu, worker *self, uint32_t stage,
                                    const uint16_t *cells, size_t count) {
    const trained_tile *tile = &self->tile;
    size_t starts[CELLS_AT_ONCE * CELL_ROWS];
    int8_t *features[CELLS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        if (!stage)
            self->features[cells[i]] = self->spare[--self->spare_count];
        features[i] = self->features[cells[i]];
        for (size_t row = 0; row < CELL_ROWS; row++)
            starts[i * CELL_ROWS + row] =
                (cells[i] / CELLS_ACROSS * CELL_ROWS + row) * tile->pitch +
                cells[i] % CELLS_ACROSS * CELL_COLUMNS;
    }
    _Alignas(64) int16_t measured[CELLS_AT_ONCE * CELL_PIXELS];
    for (uint32_t slot = cpu->first_new[stage]; slot < cpu->first_new[stage + 1]; slot++) {
        const trained_feature *feature = &cpu->fit->model->features[cpu->order[slot]];
        trained_probe probe = trained_probe_of(feature, tile->pitch, tile->plane_step);
        trained_tile_measure(tile, &probe, starts, count * CELL_ROWS, measured);
        trained_store_bytes(feature, measured, count, features, slot * CELL_PIXELS);
    }
}

/* Of a cell's bytes, each 0 or 255. */
PT_INLINE uint32_t count_set(const uint8_t *bytes) {
    uint64_t words[CELL_PIXELS / 8], ones = 0;
    memcpy(words, bytes, sizeof words);
    for (size_t i = 0; i < PT_COUNT(words); i++)
        ones += words[i] & 0x0101010101010101;
    return (uint32_t)(ones * 0x0101010101010101 >> 56);
}

/* Returns how many pixels are still undecided. */
PT_INLINE uint32_t decide(cell_state *state, trained_exits exits, uint64_t *accepted) {
    int16_t reject = (int16_t)exits.reject, accept = (int16_t)exits.accept;
    uint8_t taken[CELL_PIXELS];
    for (size_t i = 0; i < CELL_PIXELS; i++) {
        uint8_t above = -(state->scores[i] > accept), below = -(state->scores[i] < reject);
        taken[i] = state->undecided[i] & above;
        state->accepted[i] |= taken[i];
        state->undecided[i] &= ~(above | below);
    }
    *accepted += count_set(taken);
    return count_set(state->undecided);
}

/* Compacts the list of cells as it goes, and returns its new length. */
PT_INLINE size_t run_stage(const trained_cpu *cpu, worker *self, uint32_t stage, size_t count) {
    const trained_stage *step = &cpu->fit->model->stages[stage];
    trained_tile_derive(&self->tile, stage);
    size_t kept = 0;
    for (size_t first = 0; first < count; first += CELLS_AT_ONCE) {
        size_t end = pt_min(first + CELLS_AT_ONCE, count);
        measure_new_features(cpu, self, stage, self->cells + first, end - first);
        for (size_t i = first; i < end; i++)
            trained_add_trees(cpu->walks + step->first_tree, step->end_tree - step->first_tree,
                              self->features[self->cells[i]], self->states[self->cells[i]].scores);
        for (size_t i = first; i < end; i++) {
            uint16_t cell = self->cells[i];
            uint32_t left =
                decide(&self->states[cell], cpu->exits[stage], &self->tally.accepted[stage]);
            self->tally.undecided[stage] += left;
            bool stays = left || (cpu->direct && stage + 1 < cpu->fit->model->stage_count);
            self->cells[kept] = cell;
            self->spare[self->spare_count] = self->features[cell];
            kept += stays;
            self->spare_count += !stays;
        }
    }
    return kept;
}

PT_INLINE void write_mask(const worker *self, const pt_band *mask) {
    const trained_area *area = &self->tile.area;
    for (size_t y = 0; y < area->rows; y++) {
        uint8_t *row = (uint8_t *)pt_band_row(mask, area->top + y) + area->x;
        const cell_state *state = &self->states[y / CELL_ROWS * CELLS_ACROSS];
        size_t x = 0, skipped = y % CELL_ROWS * CELL_COLUMNS;
        for (; x + CELL_COLUMNS <= area->columns; x += CELL_COLUMNS, state++)
            memcpy(row + x, state->accepted + skipped, CELL_COLUMNS);
        if (x < area->columns)
            memcpy(row + x, state->accepted + skipped, area->columns - x);
    }
}

PT_INLINE void run_tile_body(const trained_cpu *cpu, worker *self, size_t index) {
    const pt_band *mask = cpu->mask;
    trained_tile_load(&self->tile, cpu->fit, &cpu->input,
                      trained_tile_area(mask->format.width, mask->top, mask->rows, index));
    size_t count = enter_cells(cpu->fit, self);
    for (uint32_t stage = 0; count && stage < cpu->fit->model->stage_count; stage++)
        count = run_stage(cpu, self, stage, count);
    write_mask(self, mask);
}
PT_VECTORIZE(run_tile, (const trained_cpu *cpu, worker *self, size_t index), (cpu, self, index))

static void take_tiles(void *user, size_t index, unsigned thread) {
    (void)thread;
    trained_cpu *cpu = user;
    for (size_t tile; (tile = cpu->next_tile++) < cpu->tiles;)
        run_tile(cpu, cpu->workers[index], tile);
}

void trained_cpu_apply(trained_cpu *cpu, const pt_band *input, const pt_band *mask) {
    cpu->input =
        (trained_rows){pt_band_row(input, input->top), input->pitch, input->top, input->rows};
    cpu->mask = mask;
    cpu->tiles = trained_tile_count(mask->format.width, mask->rows);
    cpu->next_tile = 0;
    size_t workers = pt_min(cpu->most_workers, cpu->tiles);
    while (cpu->worker_count < workers)
        if (!add_worker(cpu))
            return;
    pt_parallel_for(pt_queue_context(cpu->queue), workers, take_tiles, cpu);
}
