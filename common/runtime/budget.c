/* Sharing a context's memory budget among its runs. */
#include "runtime/context.h"

#include "base/sizes.h"

/* Half of the budget is for what is reserved, and half for this many working buffers. */
#define WORKING_BUFFERS 16

bool pt_context_reserve(pt_context *context, uint64_t bytes) {
    uint64_t before = context->reserved;
    while (pt_plus(before, bytes) <= context->memory / 2)
        if (atomic_compare_exchange_weak(&context->reserved, &before, before + bytes))
            return true;
    return false;
}

void pt_context_release(pt_context *context, uint64_t bytes) {
    context->reserved -= bytes;
}

size_t pt_context_band_bytes(const pt_context *context) {
    uint64_t runs = pt_max(context->runs, 1);
    /* About a core's own cache for each thread that the run can count on. */
    uint64_t cached = pt_clamp(context->threads / runs, 1, 8) * PT_MIB;
    return pt_clamp(context->memory / 2 / WORKING_BUFFERS / runs, 32 * PT_KIB, cached);
}
