#include "cascade/trained/fit.h"

#include "base/simd.h"

#include <float.h>

static bool refuse_channels(const trained_model *model, const pt_format *format, pt_error **error) {
    uint32_t colors = format->channels - format->alpha;
    if (model->channels == 1)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the model is for grey or RGB images, but this one has %u channels; pick "
                       "one with select",
                       colors);
    if (model->planes[0].channel == TRAINED_LUMA && colors == 1)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the model goes by colour, but this image is grey; train on grey images, "
                       "or with one among them");
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "the model is for images of %u channels besides alpha, but this one has %u",
                   model->channels, colors);
}

trained_input trained_input_of(const pt_format *format, const pt_meaning *meaning) {
    bool has_nodata = meaning->flags & PT_MEANING_NODATA;
    return (trained_input){
        .type = format->type,
        .channels = format->channels,
        .colors = format->channels - format->alpha,
        .whole_pixels = has_nodata && format->color != PT_BANDS,
        .nodata = has_nodata && fabs(meaning->nodata) <= FLT_MAX ? (float)meaning->nodata : NAN,
    };
}

bool trained_fit_open(trained_fit *fit, const trained_model *model, const pt_format *format,
                      const pt_meaning *meaning, pt_error **error) {
    uint32_t colors = format->channels - format->alpha;
    if (colors != model->channels && (model->channels != 1 || format->color != PT_RGB))
        return refuse_channels(model, format, error);
    bool has_nodata = meaning->flags & PT_MEANING_NODATA;
    *fit = (trained_fit){
        .model = model,
        .format = *format,
        .input = trained_input_of(format, meaning),
        .white = meaning->white > 0 ? meaning->white : pt_type_maximum(format->type),
        .has_gaps = has_nodata || format->alpha || pt_type_is_float(format->type),
    };
    for (uint32_t i = 0; i < model->source_count; i++)
        fit->sources[i].channel = model->planes[i].channel;
    return true;
}

static float gain_for(double contrast) {
    double gain = (TRAINED_LIGHT_LEVEL - TRAINED_DARK_LEVEL) / (contrast > 0 ? contrast : 1);
    return (float)fmin(fmax(gain, FLT_MIN), FLT_MAX);
}

/* The least contrast keeps the faint shading of an empty field from being stretched into objects.
 */
static trained_source scale_source(const trained_plane *plane, const trained_classes *classes) {
    return (trained_source){
        .channel = plane->channel,
        .origin = (float)(plane->light_background ? classes->light_mean : classes->dark_mean),
        .gain = gain_for(
            fmax(classes->light_mean - classes->dark_mean, plane->least_contrast * classes->noise)),
        .base = trained_background_level(plane),
    };
}

static trained_classes classes_for(const trained_fit *fit, uint32_t source,
                                   const trained_classes *found) {
    const trained_plane *plane = &fit->model->planes[source];
    return plane->light > plane->dark ? (trained_classes){.dark_mean = plane->dark * fit->white,
                                                          .light_mean = plane->light * fit->white}
                                      : found[source];
}

void trained_fit_scale(trained_fit *fit, const trained_classes *found) {
    bool expects_objects = false, has_objects = false;
    for (uint32_t i = 0; i < fit->model->source_count; i++) {
        const trained_plane *plane = &fit->model->planes[i];
        if (!trained_has_histogram(plane->channel)) {
            /* Colours may differ widely where luma has next to no contrast. */
            double brightness = fabs(classes_for(fit, 0, found).light_mean);
            float gain = fminf(fit->sources[0].gain, gain_for(brightness / 2));
            fit->sources[i] =
                (trained_source){plane->channel, 0, gain, trained_background_level(plane)};
            continue;
        }
        trained_classes classes = classes_for(fit, i, found);
        fit->sources[i] = scale_source(plane, &classes);
        double contrast = classes.light_mean - classes.dark_mean;
        expects_objects |= plane->least_contrast > 0;
        has_objects |= found[i].has_objects || (plane->least_contrast > 0 &&
                                                contrast > plane->least_contrast * classes.noise);
    }
    fit->is_empty = expects_objects && !has_objects;
}

PT_INLINE void read_pixels(trained_input input, uint32_t channel, const void *restrict pixels,
                           size_t count, float *restrict amounts) {
    for (size_t x = 0; x < count; x++)
        amounts[x] = trained_amount(input, pixels, x, channel);
}

PT_INLINE void read_color(trained_input input, uint32_t channel, const void *pixels, size_t count,
                          float *amounts) {
    if (channel == TRAINED_LUMA)
        read_pixels(input, TRAINED_LUMA, pixels, count, amounts);
    else if (channel == TRAINED_RED_GREEN)
        read_pixels(input, TRAINED_RED_GREEN, pixels, count, amounts);
    else
        read_pixels(input, TRAINED_BLUE_GREEN, pixels, count, amounts);
}

PT_INLINE void read_type(trained_input input, pt_type type, uint32_t channel, const void *pixels,
                         size_t count, float *amounts) {
    float nodata = input.nodata;
    input.type = type;
    if (channel < TRAINED_LUMA)
        read_pixels(input, channel, pixels, count, amounts);
    else if (input.channels == 1)
        read_pixels((trained_input){type, 1, 1, 0, nodata}, 0, pixels, count, amounts);
    else if (input.channels == 2)
        read_pixels((trained_input){type, 2, 1, 0, nodata}, 0, pixels, count, amounts);
    else if (input.channels == 3)
        read_color((trained_input){type, 3, 3, 0, nodata}, channel, pixels, count, amounts);
    else
        read_color((trained_input){type, 4, 3, 0, nodata}, channel, pixels, count, amounts);
}

PT_INLINE void read_amounts_body(trained_input input, uint32_t channel, const void *pixels,
                                 size_t count, float *amounts) {
    if (input.type == PT_U8)
        read_type(input, PT_U8, channel, pixels, count, amounts);
    else if (input.type == PT_U16)
        read_type(input, PT_U16, channel, pixels, count, amounts);
    else if (input.type == PT_F32)
        read_type(input, PT_F32, channel, pixels, count, amounts);
    else
        read_pixels(input, channel, pixels, count, amounts);
}
PT_VECTORIZE(read_amounts,
             (trained_input input, uint32_t channel, const void *pixels, size_t count,
              float *amounts),
             (input, channel, pixels, count, amounts))

void trained_read_amounts(trained_input input, uint32_t channel, const void *pixels, size_t count,
                          float *amounts) {
    read_amounts(input, channel, pixels, count, amounts);
}
