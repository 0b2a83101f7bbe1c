/* The stages of a cascade over LANES neighbouring windows. windows.c includes this once for each
 * vector unit, with LANES, TARGET and NAMED set, and NAMED(signs) and NAMED(in_subset) defined. */

#define INTS NAMED(ints)
#define WORDS NAMED(words)
#define FLOATS NAMED(floats)

TARGET PT_INLINE WORDS NAMED(load)(const uint32_t *at) {
    WORDS words;
    memcpy(&words, at, sizeof words);
    return words;
}

TARGET PT_INLINE FLOATS NAMED(rect)(const uint32_t *sums, const uint32_t *corners) {
    WORDS sum = (NAMED(load)(sums + corners[0]) - NAMED(load)(sums + corners[1])) -
                (NAMED(load)(sums + corners[2]) - NAMED(load)(sums + corners[3]));
    return __builtin_convertvector((INTS)sum, FLOATS);
}

TARGET PT_INLINE INTS NAMED(haar_goes_left)(const pt_host_node *node, const uint32_t *sums,
                                            FLOATS factors) {
    FLOATS value = NAMED(rect)(sums, node->corners) * node->weights[0] +
                   NAMED(rect)(sums, node->corners + 4) * node->weights[1];
    if (node->has_third)
        value += NAMED(rect)(sums, node->corners + 8) * node->weights[2];
    return value * factors < node->threshold;
}

TARGET PT_INLINE INTS NAMED(lbp_goes_left)(const pt_host_node *node, const uint32_t *sums) {
    WORDS spans[4][3];
#pragma GCC unroll 4
    for (int y = 0; y < 4; y++) {
        const uint32_t *row = sums + node->rows[y];
#pragma GCC unroll 3
        for (int x = 0; x < 3; x++)
            spans[y][x] =
                NAMED(load)(row + node->columns[x + 1]) - NAMED(load)(row + node->columns[x]);
    }
    INTS centre = (INTS)(spans[2][1] - spans[1][1]), code = (INTS){0} + 255;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        int x = lbp_ring[i][0], y = lbp_ring[i][1];
        code -= ((INTS)(spans[y + 1][x] - spans[y][x]) < centre) & (128 >> i);
    }
    return NAMED(in_subset)(node->subset, code);
}

TARGET PT_INLINE INTS NAMED(goes_left)(const pt_host_node *node, const uint32_t *sums,
                                       FLOATS factors, bool lbp) {
    return lbp ? NAMED(lbp_goes_left)(node, sums) : NAMED(haar_goes_left)(node, sums, factors);
}

/* A node is evaluated if any of the `live` lanes reaches it. */
TARGET PT_INLINE INTS NAMED(tree_gains)(const pt_host_node *root, const uint32_t *sums,
                                        FLOATS factors, uint64_t live, bool lbp) {
    INTS reached[PT_MAX_TREE_NODES], gains = {0}, here = gains - 1;
    for (uint32_t i = 0;;) {
        INTS left = {0};
        if (NAMED(signs)(here) & live)
            left = NAMED(goes_left)(root + i, sums, factors, lbp) & here;
        gains += left & root[i].gain;
        reached[root[i].child[PT_LEFT]] = left;
        reached[root[i].child[PT_RIGHT]] = here & ~left;
        if (++i == root->tree_nodes)
            return gains;
        here = reached[i];
    }
}

/* Returns those of the `alive` windows that pass. Each vector starts at a survivor, and none is
 * spent on a gap. */
TARGET PT_INLINE uint64_t NAMED(run_stage)(const pt_window_row *row, uint32_t index, uint64_t alive,
                                           bool lbp, bool trees) {
    const pt_host_stage *stage = &row->detector->host.stages[index];
    const pt_host_node *first = row->nodes + stage->first_node, *end = first + stage->node_count;
    uint64_t passed = 0, unsure = 0;
    while (alive) {
        int x = __builtin_ctzll(alive);
        uint64_t live = alive >> x & ((1U << LANES) - 1);
        alive ^= live << x;
        const uint32_t *sums = row->sums + x;
        FLOATS factors;
        memcpy(&factors, row->factors + x, sizeof factors);
        INTS total = {0};
        if (trees)
            for (const pt_host_node *node = first; node < end; node += node->tree_nodes)
                total += NAMED(tree_gains)(node, sums, factors, live, lbp);
        else
            for (const pt_host_node *node = first; node < end; node++)
                total += NAMED(goes_left)(node, sums, factors, lbp) & node->gain;
        passed |= (NAMED(signs)(total >= stage->passes_from) & live) << x;
        unsure |= (NAMED(signs)(total >= stage->fails_below) & live) << x;
    }
    for (unsure &= ~passed; unsure; unsure &= unsure - 1)
        if (passes_exactly(row, index, __builtin_ctzll(unsure)))
            passed |= unsure & -unsure;
    return passed;
}

TARGET PT_INLINE uint64_t NAMED(run_stages)(const pt_window_row *row, uint64_t alive, uint8_t *skip,
                                            bool lbp, bool trees) {
    for (uint32_t stage = 0; stage < row->detector->model.stage_count; stage++) {
        uint64_t passed = NAMED(run_stage)(row, stage, alive, lbp, trees);
        alive = stage ? passed : passed & ~skipped_windows(alive & ~passed, skip);
        if (!alive)
            break;
    }
    return alive;
}

TARGET static uint64_t NAMED(test_windows)(pt_window_row *row, uint8_t *skip) {
    const pt_model *model = &row->detector->model;
    bool trees = model->node_count > model->tree_count;
    uint64_t alive = UINT64_MAX >> (PT_HOST_WORD - row->count);
    if (model->lbp)
        return trees ? NAMED(run_stages)(row, alive, skip, true, true)
                     : NAMED(run_stages)(row, alive, skip, true, false);
    find_factors(row);
    for (uint32_t x = 0; x < row->count; x += LANES) {
        FLOATS factors;
        memcpy(&factors, row->factors + x, sizeof factors);
        alive &= ~(NAMED(signs)(factors >= row->flat_from) << x);
    }
    return trees ? NAMED(run_stages)(row, alive, skip, false, true)
                 : NAMED(run_stages)(row, alive, skip, false, false);
}

#undef INTS
#undef WORDS
#undef FLOATS
#undef LANES
#undef TARGET
#undef NAMED
