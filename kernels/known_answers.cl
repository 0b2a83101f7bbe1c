/* What the other kernels trust a device to do. opencl/known_answers.c knows the right results, and
 * has the same structs. */
#include "parts/rank.cl"

typedef struct arithmetic {
    float near_one, its_square, least_normal, one_half;
    ulong wide_near_one, wide_square, factor, divisor;
    uint unfused, denormal;
    ulong wide_unfused, wide_quotient, product, quotient;
} arithmetic;

kernel void check_arithmetic(global arithmetic *a) {
    a->unfused = as_uint(a->near_one * a->near_one - a->its_square);
    a->denormal = as_uint(a->least_normal * a->one_half);
    a->product = a->factor * a->factor;
    a->quotient = a->factor / a->divisor;
#if HAS_FP64
    double near_one = as_double(a->wide_near_one);
    a->wide_unfused = as_ulong(near_one * near_one - as_double(a->wide_square));
    a->wide_quotient = as_ulong(near_one / (double)a->divisor);
#endif
}

typedef struct totals {
    ulong wide;
    uint narrow, flagged;
} totals;

typedef struct item_result {
    ulong value;
    totals before, group;
} item_result;

kernel void check_groups(global item_result *items, global totals *all) {
    local uint scratch[SCAN_SCRATCH], ballots[RANK_WORDS], flagged;
    local ulong wide_scratch[SCAN_SCRATCH];
    global item_result *own = items + get_global_id(0);
    ulong value = own->value, wide_total;
    uint total, flag_total;
    bool flag = value >> 63;
    if (group_item() < RANK_WORDS)
        ballots[group_item()] = 0;
    if (group_item() == 0)
        flagged = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (flag)
        atomic_inc(&flagged);
    own->before.wide = group_scan64(value, wide_scratch, &wide_total);
    own->before.narrow = group_scan32((uint)value, scratch, &total);
    own->before.flagged = group_rank(flag, ballots, &flag_total);
    own->group = (totals){wide_total, total, flag_total};

    atomic_add(&all->narrow, (uint)value);
    if (group_item() == 0)
        atomic_add(&all->flagged, flagged);
#if HAS_INT64_ATOMICS
    atom_add(&all->wide, value);
#endif
}
