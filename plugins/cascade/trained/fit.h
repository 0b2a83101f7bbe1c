/* Fitting a trained model to one image: how its pixels are read, and how they become levels. */
#ifndef PT_CASCADE_TRAINED_FIT_H
#define PT_CASCADE_TRAINED_FIT_H

#include <pixtally/meaning.h>

#include "cascade/trained/model.h"

/* What a channel's histogram says, in its own units. */
typedef struct trained_classes {
    double dark_mean, light_mean, noise;
    double light_share; /* of the pixels */
    bool has_objects;
} trained_classes;

typedef struct trained_fit {
    const trained_model *model;
    pt_format format;
    trained_input input;
    double white;
    bool has_gaps; /* some pixel may be missing */
    bool is_empty; /* the image is noise alone */
    trained_source sources[TRAINED_MAX_CHANNELS];
} trained_fit;

/* For each stage, the pixels that are left undecided and those that it accepts. */
typedef struct trained_tally {
    uint64_t undecided[TRAINED_MAX_STAGES], accepted[TRAINED_MAX_STAGES];
} trained_tally;

/* Fails if the image lacks the model's channels. */
bool trained_fit_open(trained_fit *fit, const trained_model *model, const pt_format *format,
                      const pt_meaning *meaning, pt_error **error);

/* `found` has an entry for each source plane; only those with a histogram count. */
void trained_fit_scale(trained_fit *fit, const trained_classes *found);

trained_input trained_input_of(const pt_format *format, const pt_meaning *meaning);

/* trained_amount for `count` pixels in host memory. */
void trained_read_amounts(trained_input input, uint32_t channel, const void *pixels, size_t count,
                          float *amounts);

#endif
