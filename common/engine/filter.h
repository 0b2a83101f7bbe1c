/* Inside filters and chains. */
#ifndef PT_ENGINE_FILTER_H
#define PT_ENGINE_FILTER_H

#include <pthread.h>

#include "base/value.h"

/* What a filter has for one parameter. */
typedef struct pt_slot {
    bool present;
    char *text;
    pt_value value;
    pt_input input;
    pt_points points;
} pt_slot;

struct pt_filter {
    const pt_descriptor *descriptor;
    unsigned depth;       /* how many composed filters it is inside */
    pthread_mutex_t lock; /* held while it is prepared */
    bool is_prepared;
    bool is_borrowed; /* the next two belong to the filter that this is a copy of */
    void *prepared;
    pt_chain *parts; /* of a composed filter */
    size_t slot_count;
    pt_slot slots[]; /* in the order of the descriptor's parameters */
};

/* Each filter pulls from the one before it, so a chain's length is a depth of the stack. */
#define PT_MAX_CHAIN 256

struct pt_chain {
    pt_filter **filters;
    size_t length;
    const pt_filter *whole; /* the filter whose parts these are, while they are being added */
    char **settings;        /* its own options, as in base/value.h */
    pt_filter *converter;   /* for those of them that the last filter does not take; or NULL */
};

pt_filter *pt_filter_new(const pt_descriptor *descriptor, pt_error **error);
pt_filter *pt_filter_copy(const pt_filter *filter, pt_error **error);
void pt_filter_free(pt_filter *filter);
bool pt_filter_prepare(pt_filter *filter, pt_error **error);

/* NULL for an unknown key. */
const pt_slot *pt_filter_slot(const pt_filter *filter, const char *key);

/* Whether its passes cover all frames. */
bool pt_filter_spans(const pt_filter *filter);

static inline bool pt_filter_is(const pt_filter *filter, uint32_t flag) {
    return filter->descriptor->flags & flag;
}

/* compose.c: has a composed filter name its parts, and prepares them. */
pt_chain *pt_filter_compose(const pt_filter *filter, pt_error **error);

/* compose.c: call it whenever the chain's last filter or its PT_CHAIN_SAMPLES options change. */
bool pt_chain_renew_converter(pt_chain *chain, pt_error **error);

/* A filter that computes, as opposed to one that is composed. */
typedef struct pt_stage {
    const pt_filter *filter;
    const pt_filter *whole; /* the chain's filter that it is, or is a part of */
    uint32_t place;         /* of that one in the chain */
} pt_stage;

/* What a chain comes to once its composed filters and its conversion are spelled out. */
typedef struct pt_stages {
    pt_stage *list;
    size_t count;
    pt_filter *last; /* a copy of the last filter, if that takes some of the chain's options */
} pt_stages;

/* compose.c: prepares the chain too. Clear `stages` whatever the result. */
bool pt_chain_expand(const pt_chain *chain, pt_stages *stages, pt_error **error);
void pt_stages_clear(pt_stages *stages);

/* A plan, with what it points to. */
typedef struct pt_planning {
    pt_plan plan;
    pt_meaning input_meaning, meaning;
    const void *state; /* what the next plan is to see */
} pt_planning;

/* plan.c: checks the input, which is NULL for a generator, and has the prepared filter plan for it.
 * `meaning` may be NULL. */
bool pt_filter_plan(const pt_filter *filter, const pt_format *input, const pt_meaning *meaning,
                    uint64_t frames, pt_planning *planning, pt_error **error);

#endif
