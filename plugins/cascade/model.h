/* A pixel cascade as its author wrote it, for any image. */
#ifndef PT_CASCADE_MODEL_H
#define PT_CASCADE_MODEL_H

#include <pixtally/error.h>

#define CASCADE_MAX_STAGES 4096
#define CASCADE_MAX_STAGE_TAPS 65535

/* Channels by name follow those by number, in the order of cascade_channel_names. */
enum {
    CASCADE_LUMA = 65536,
    CASCADE_RED,
    CASCADE_GREEN,
    CASCADE_BLUE,
    CASCADE_ALPHA,
};

/* Ends with NULL. */
extern const char *const cascade_channel_names[];

typedef struct model_tap {
    int32_t dx, dy;
    uint32_t channel;
    double weight;
} model_tap;

/* A stage that only adds taps to the one before has the same `first`, and goes on from its sum. */
typedef struct model_stage {
    uint32_t first, count;
    double threshold;
} model_stage;

typedef struct cascade_model {
    char *name;       /* for messages */
    double white;     /* 0: thresholds are in the image's units */
    bool finds_white; /* an image that states no white level is surveyed for one, as presets do */
    model_stage *stages;
    model_tap *taps;
    uint32_t stage_count, tap_count;
    struct trained_model *trained; /* in place of the stages, for version 2 */
} cascade_model;

/* The caller frees each result with cascade_model_free. */
cascade_model *cascade_model_new(const char *name, uint32_t stages, pt_error **error);
cascade_model *cascade_model_grow(uint32_t stages, double threshold, pt_error **error);
cascade_model *cascade_model_parse(const char *name, const char *json, size_t bytes,
                                   pt_error **error);
cascade_model *cascade_model_load(const char *preset_or_path, pt_error **error);
void cascade_model_free(cascade_model *model);

/* Ends with NULL. */
extern const char *const cascade_preset_names[];

void cascade_list_presets(void (*found)(void *user, const char *name, const char *detail),
                          void *user);

#endif
