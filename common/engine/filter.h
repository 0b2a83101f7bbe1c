/* Inside filters and chains. */
#ifndef PT_ENGINE_FILTER_H
#define PT_ENGINE_FILTER_H

#include <pixtally/plugin.h>

#include <pthread.h>

typedef struct pt_value {
    bool present;
    char *text;
    int64_t whole; /* a truth value, an integer, or a choice's index */
    double numbers[PT_MAX_NUMBERS];
    size_t count;
    pt_input input;
    pt_points points;
} pt_value;

/* The one place where parameters are checked. Leaves `text` NULL. */
bool pt_value_parse(const pt_param *param, const char *text, pt_value *value, pt_error **error);

struct pt_filter {
    const pt_descriptor *descriptor;
    pthread_mutex_t lock; /* held while it is prepared */
    bool is_prepared;
    void *prepared;
    size_t value_count;
    pt_value values[]; /* in the order of the descriptor's parameters */
};

struct pt_chain {
    pt_filter **filters;
    size_t length;
};

pt_filter *pt_filter_new(const pt_descriptor *descriptor, pt_error **error);
void pt_filter_free(pt_filter *filter);
bool pt_filter_prepare(pt_filter *filter, pt_error **error);

/* NULL for an unknown key. */
const pt_value *pt_filter_value(const pt_filter *filter, const char *key);

/* Whether its passes cover all frames. */
bool pt_filter_spans(const pt_filter *filter);

/* Checks the input, which is NULL for a generator, and has the prepared filter plan for it. */
bool pt_filter_plan(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                    pt_error **error);

static inline bool pt_filter_is(const pt_filter *filter, uint32_t flag) {
    return filter->descriptor->flags & flag;
}

#endif
