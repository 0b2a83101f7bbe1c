/* Exact sums along either axis. At each step a work-item loads a unit of UNIT samples, in pieces of
 * type PIECE, and adds them to its CELLS sums in turn. It loads BATCH units at once. */
#include "parts/sum_cell.cl"
#include "parts/unrolled.cl"
#include "shared/sums_layout.h"

#define PIECES (UNIT * BITS_BYTES / sizeof(PIECE))
#define PER_CELL (UNIT / CELLS)

typedef union {
    PIECE pieces[PIECES];
    BITS samples[UNIT];
#if BITS_BYTES <= 2 && UNIT > 1
    uint words[UNIT * BITS_BYTES / 4];
#define SAMPLE_AT(unit, i) ((BITS)((unit).words[(i)*BITS_BYTES / 4] >> ((i)*BITS_BYTES % 4 * 8)))
#else
#define SAMPLE_AT(unit, i) (unit).samples[i]
#endif
} unit;

typedef struct {
    uint team, rank, ranks, slice;
    ulong first_team; /* of the group */
} place;

static inline place place_in(pt_sums_layout layout) {
    uint id = get_local_id(0), group = get_group_id(0), ranks = GROUP_SIZE / layout.teams;
    place me = {layout.ranks_are_adjacent ? id / ranks : id % layout.teams,
                layout.ranks_are_adjacent ? id % ranks : id / layout.teams, ranks,
                group / layout.slice_groups, (ulong)(group % layout.slice_groups) * layout.teams};
    return me;
}

GROUP_FUNCTION void clear_spills(local uint *spills, uint sums) {
#if IS_FLOAT
    for (uint i = get_local_id(0); i < sums * LONG_WORDS; i += GROUP_SIZE)
        spills[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

#define DESTINATION                                                                                \
    global ulong *to, global uint *to_longs, global uint *overflow, local uint *spills

/* `cells` is indexed by rank, then by a team's `each` sums, then by team. */
GROUP_FUNCTION void deliver(pt_sums_layout layout, place me, uint each, local cell *cells,
                            DESTINATION) {
    uint sums = layout.teams * each;
    for (uint kept = me.ranks / 2 * sums; kept >= sums; kept /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = get_local_id(0); i < kept; i += GROUP_SIZE) {
            uint index = i % layout.teams * each + i / layout.teams % each;
            cell sum = cells[i];
            add_cell(&sum, cells[i + kept], spills + index * LONG_WORDS);
            cells[i] = sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < sums; i += GROUP_SIZE) {
        ulong at = me.first_team * each + i;
        if (at >= layout.sums)
            break;
        at += layout.first + me.slice * layout.sums;
        local uint *spill = spills + i * LONG_WORDS;
        cell sum = cells[i % each * layout.teams + i / each];
        if (layout.action == PT_SUMS_ADD)
            add_stored(&sum, ((global cell *)to)[at], to_longs + at * LONG_WORDS, spill);
        sum = settled(sum, spill);
        if (layout.action == PT_SUMS_FINISH) {
            to[at] = total_of(sum, spill, overflow);
            continue;
        }
        ((global cell *)to)[at] = sum;
        for (int word = 0; word < LONG_WORDS && is_long(sum); word++)
            to_longs[at * LONG_WORDS + word] = spill[word];
    }
}

/* The host keeps a work-item's share short enough for 32 bits. */
#if BITS_BYTES <= 2
typedef int running;
#else
typedef cell running;
#endif

/* Adds what the batch holds for one cell, if that is cheap. */
static inline bool add_batch(running *sum, const unit batch[BATCH], uint k, local uint *spill) {
#define TERM(i) SAMPLE_AT(batch[(i) / PER_CELL], (i) % PER_CELL * CELLS + k)
#if BITS_BYTES <= 2
    EACH(i, BATCH * PER_CELL) {
        *sum += TERM(i);
    }
    return true;
#elif !IS_FLOAT
    EACH(i, BATCH * PER_CELL) {
        add_sample(sum, TERM(i), spill);
    }
    return true;
#elif HAS_FP64
    cell next = *sum;
#if IS_F32
    pt_run run = pt_run_of(TERM(0));
    EACH(i, BATCH * PER_CELL - 1) {
        run = pt_run_join(run, pt_run_of(TERM(i + 1)));
    }
    bool exact = (pt_pair_try(&next, run.sum) == 0) & pt_run_is_exact(run);
#else
    bool exact = true;
    EACH(i, BATCH * PER_CELL) {
        exact &= pt_pair_try(&next, as_double(TERM(i))) == 0;
    }
#endif
    if (exact)
        *sum = next;
    return exact;
#else
    return false;
#endif
}

/* Team t starts at unit t % across of row t / across. After its last step come `tail` samples. */
kernel void sum_samples(pt_sums_layout layout, DESTINATION, BAND(in), uint across, ulong step,
                        uint tail) {
    local cell cells[CELLS * GROUP_SIZE];
    clear_spills(spills, layout.teams * CELLS);
    place me = place_in(layout);
    ulong team = me.first_team + me.team, first = me.slice * layout.slice_steps;
    bool active = team * CELLS < layout.sums;
    uint steps = active ? min(layout.slice_steps, layout.steps - first) : 0;
    global const uchar *start = ROW(in, team / across) + team % across * sizeof(unit);
    global const uchar *from = start + (first + me.rank) * step;
    ulong stride = me.ranks * step;
    local uint *spill = spills + me.team * CELLS * LONG_WORDS;

    running sums[CELLS];
    EACH(k, CELLS) {
        sums[k] = NOTHING;
    }
    for (uint at = me.rank; at < steps; at += BATCH * me.ranks, from += BATCH * stride) {
        unit batch[BATCH];
        EACH(b, BATCH) {
            EACH(p, PIECES) {
                batch[b].pieces[p] = at + b * me.ranks < steps
                                         ? ((global const PIECE *)(from + b * stride))[p]
                                         : (PIECE)0;
            }
        }
        EACH(k, CELLS) {
            /* A row's padding may hold anything, and is not worth the slow way. */
            if (add_batch(&sums[k], batch, k, spill + k * LONG_WORDS) ||
                team * CELLS + k >= layout.sums)
                continue;
#if IS_FLOAT
#pragma unroll 1
            for (uint i = 0; i < BATCH * PER_CELL && at + i / PER_CELL * me.ranks < steps; i++) {
                global const BITS *samples = (global const BITS *)(from + i / PER_CELL * stride);
                add_sample(&sums[k], samples[i % PER_CELL * CELLS + k], spill + k * LONG_WORDS);
            }
#endif
        }
    }

    EACH(k, CELLS) {
        cell sum = sums[k];
#if PER_CELL > 1
        global const BITS *rest = (global const BITS *)(start + layout.steps * step);
        for (uint i = me.rank * CELLS + k; i < tail && active && !me.slice; i += me.ranks * CELLS)
            add_sample(&sum, rest[i], spill + k * LONG_WORDS);
#endif
        cells[(me.rank * CELLS + k) * layout.teams + me.team] = sum;
    }
    deliver(layout, me, CELLS, cells, to, to_longs, overflow, spills);
}

/* Joins the slices of an earlier launch, one for each step. */
kernel void sum_slices(pt_sums_layout layout, DESTINATION, global const cell *from,
                       global const uint *from_longs) {
    local cell cells[GROUP_SIZE];
    clear_spills(spills, layout.teams);
    place me = place_in(layout);
    ulong team = me.first_team + me.team;
    cell sum = NOTHING;
    for (ulong slice = me.rank; slice < layout.steps && team < layout.sums; slice += me.ranks) {
        ulong at = slice * layout.sums + team;
        add_stored(&sum, from[at], from_longs + at * LONG_WORDS, spills + me.team * LONG_WORDS);
    }
    cells[me.rank * layout.teams + me.team] = sum;
    deliver(layout, me, 1, cells, to, to_longs, overflow, spills);
}
