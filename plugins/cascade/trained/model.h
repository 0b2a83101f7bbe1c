/* A trained cascade: planes made from the image, features read from those, and stages of boosted
 * trees. docs/training.md has the format. */
#ifndef PT_CASCADE_TRAINED_MODEL_H
#define PT_CASCADE_TRAINED_MODEL_H

#include <pixtally/error.h>

#include "shared/trained.h"

#define TRAINED_VERSION 2

#define TRAINED_MAX_CHANNELS 32
#define TRAINED_MAX_PLANES 255
/* A work-group keeps a byte of each for all its items in local memory. */
#define TRAINED_MAX_FEATURES 112
/* Training may choose them among this many. */
#define TRAINED_MAX_CANDIDATES 512
/* With this many, a score fits into 16 bits. */
#define TRAINED_MAX_TREES 240
#define TRAINED_MAX_OFFSET 16383
#define TRAINED_MAX_SHIFT 7
#define TRAINED_MAX_REACH 128

/* The score that multiplies the odds by e. */
#define TRAINED_SCORE_UNIT 128

typedef struct trained_plane {
    trained_plane_kind kind;
    uint32_t from[2], step;
    /* For TRAINED_CHANNEL. */
    uint32_t channel;
    bool light_background;
    double least_contrast; /* in noises; 0 if what was marked may look like noise */
    double dark, light; /* if they differ, these shares of white stand in for the classes' means */

    uint32_t margin; /* how far around a pixel it is read */
    uint32_t stage;  /* the first that needs it, or `stage_count` */
} trained_plane;

typedef struct trained_feature {
    trained_feature_kind kind;
    uint32_t from[3], step;
    int32_t offset, shift;
    uint32_t stage;
} trained_feature;

/* Numbered like a trained_walk. A node that does not split has the threshold INT8_MAX. */
typedef struct trained_tree {
    uint16_t features[TRAINED_LEAVES];
    int8_t thresholds[TRAINED_LEAVES];
    int8_t leaves[TRAINED_LEAVES];
} trained_tree;

/* One block of memory, freed with pt_free. */
typedef struct trained_model {
    uint32_t channels;     /* of colour; a model of 1 takes the luma of RGB too */
    uint32_t source_count; /* the planes of kind TRAINED_CHANNEL, which come first */
    uint32_t plane_count, feature_count, stage_count, tree_count;
    uint32_t reach; /* the widest margin */
    trained_plane planes[TRAINED_MAX_PLANES];
    trained_feature features[TRAINED_MAX_CANDIDATES];
    trained_stage stages[TRAINED_MAX_STAGES];
    trained_tree trees[TRAINED_MAX_TREES];
} trained_model;

/* What the file calls a kind, and what that reads. The lists end with a NULL name. */
typedef struct trained_kind {
    const char *name;
    uint32_t planes;
    uint32_t steps; /* how many of them away it reads its first plane */
} trained_kind;

extern const trained_kind trained_plane_kinds[], trained_feature_kinds[];
extern const char *const trained_channel_names[];

/* Whether a channel is scaled by its own histogram, and not by that of luma. */
static inline bool trained_has_histogram(uint32_t channel) {
    return channel <= TRAINED_LUMA;
}

/* The level that a source plane has on the background. */
static inline float trained_background_level(const trained_plane *plane) {
    return !trained_has_histogram(plane->channel) ? TRAINED_MIDDLE_LEVEL
           : plane->light_background              ? TRAINED_LIGHT_LEVEL
                                                  : TRAINED_DARK_LEVEL;
}

/* Works out the margins, the reach, and when each plane and feature is first needed. A model
 * without trees needs them all at once. */
void trained_model_link(trained_model *model);

/* Drops the features and planes that no tree needs, and links the rest. */
void trained_model_prune(trained_model *model);

trained_probe trained_probe_of(const trained_feature *feature, size_t pitch, size_t plane_step);

/* Makes a node a leaf. One above the last level stands for all the leaves below it. */
void trained_tree_set_leaf(trained_tree *tree, uint32_t node, int8_t score);

/* `places` says where each feature is. */
trained_walk trained_walk_of(const trained_tree *tree, const uint32_t *places);

/* Only one of the two exits moves with the sensitivity, as early scores lie too close together to
 * be shifted. */
trained_exits trained_exits_of(const trained_model *model, uint32_t stage, double sensitivity);

/* How a model did on strokes that it had not seen. */
typedef struct trained_accuracy {
    uint64_t pixels;
    double all, light, dark; /* the shares that were right: of all, of light and of dark strokes */
} trained_accuracy;

/* The caller frees both results with pt_free. An accuracy without pixels is left out. */
char *trained_model_write(const trained_model *model, const trained_accuracy *held_out,
                          pt_error **error);
struct json_t;
trained_model *trained_model_read(struct json_t *root, pt_error **error);

#endif
