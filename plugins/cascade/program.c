#include "cascade/program.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/white/presence.h"
#include "primitives/white/white.h"

#include <float.h>
#include <stdlib.h>

/* Planes have margins this wide, in every tile. */
#define MAX_REACH 1024

/* Testing a sum costs about as much as this many taps. */
#define TEST_WORK 2

/* The plane that a channel is read from, or -1 if the image has no such channel. */
static int source_of(uint32_t channel, const pt_format *format) {
    if (channel == CASCADE_LUMA)
        return format->color == PT_RGB ? CASCADE_SOURCE_LUMA : format->color == PT_CMYK ? -1 : 0;
    if (channel == CASCADE_ALPHA)
        return format->alpha ? (int)format->channels - 1 : -1;
    if (channel >= CASCADE_RED)
        return format->color == PT_RGB ? (int)(channel - CASCADE_RED) : -1;
    return channel < format->channels ? (int)channel : -1;
}

/* `planes` if there is none for it yet. */
static uint32_t plane_of(const cascade_fit *fit, int source) {
    uint32_t plane = 0;
    while (plane < fit->planes && fit->sources[plane] != source)
        plane++;
    return plane;
}

/* A tap that leaves the image from every pixel reads the same as one that just does. */
static int32_t within(int32_t distance, uint64_t side) {
    int32_t size = (int32_t)pt_min((uint64_t)abs(distance), side - 1);
    return distance < 0 ? -size : size;
}

static bool refuse_channel(uint32_t channel, const pt_format *format, pt_error **error) {
    static const char *const colors[] = {"grey", "RGB", "CMYK", "made of bands"};
    if (channel >= CASCADE_LUMA)
        return pt_fail(error, PT_ERROR_ARGUMENT, "there is no %s channel: the image is %s%s",
                       cascade_channel_names[channel - CASCADE_LUMA], colors[format->color],
                       format->alpha ? ", with alpha" : "");
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "there is no channel %u: the image has %u, numbered from 0", channel,
                   format->channels);
}

static bool fit_tap(cascade_fit *fit, const model_tap *tap, bool exact, pt_error **error) {
    int source = source_of(tap->channel, &fit->format);
    if (source < 0)
        return refuse_channel(tap->channel, &fit->format, error);
    if (plane_of(fit, source) == fit->planes)
        fit->sources[fit->planes++] = (uint8_t)source;
    fit->reach_x = pt_max(fit->reach_x, abs(within(tap->dx, fit->format.width)));
    fit->reach_y = pt_max(fit->reach_y, abs(within(tap->dy, fit->format.height)));
    if (pt_max(fit->reach_x, fit->reach_y) > MAX_REACH)
        return pt_fail(error, PT_ERROR_LIMIT, "a tap may be at most %d pixels away", MAX_REACH);
    if (exact && fabs(tap->weight) > INT32_MAX)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "a whole weight beyond %d cannot be summed exactly; scale the stage down",
                       INT32_MAX);
    return true;
}

/* Follows the stages in order, looking at each tap once unless the kind of sum changes. */
typedef struct stage_walk {
    double weights; /* the sum of their sizes */
    bool fractions;
    uint8_t kind;
    bool continues;
} stage_walk;

static void walk_to(stage_walk *walk, const cascade_fit *fit, uint32_t index) {
    const model_stage *stage = &fit->model->stages[index];
    bool extends = index > 0 && stage->first == stage[-1].first;
    uint8_t kind_before = walk->kind;
    if (!extends)
        *walk = (stage_walk){0};
    for (uint32_t i = extends ? stage[-1].count : 0; i < stage->count; i++) {
        double weight = fit->model->taps[stage->first + i].weight;
        walk->weights += fabs(weight);
        walk->fractions |= weight != floor(weight);
    }
    double largest_sum = walk->weights * (pt_type_maximum(fit->format.type) + 1);
    walk->kind = walk->fractions || fit->format.type == PT_F32 ? CASCADE_FLOAT
                 : largest_sum < INT32_MAX                     ? CASCADE_NARROW
                                                               : CASCADE_WIDE;
    walk->continues = extends && walk->kind == kind_before && walk->kind != CASCADE_WIDE;
}

/* A bit for each colour channel that has a plane, or for all if only alpha has. */
static uint32_t channels_read(const cascade_fit *fit) {
    uint32_t channels = 0;
    for (uint32_t channel = 0; channel < fit->format.channels - fit->format.alpha; channel++)
        channels |= (uint32_t)(plane_of(fit, (int)channel) < fit->planes) << channel;
    return channels ? channels : UINT32_MAX;
}

bool cascade_fit_model(cascade_fit *fit, const cascade_model *model, const pt_format *format,
                       const pt_meaning *meaning, pt_error **error) {
    *fit = (cascade_fit){.model = model, .format = *format};
    stage_walk walk = {0};
    for (uint32_t index = 0; index < model->stage_count; index++) {
        const model_stage *stage = &model->stages[index];
        walk_to(&walk, fit, index);
        uint32_t done = walk.continues ? stage[-1].count : 0;
        for (uint32_t i = done; i < stage->count; i++)
            if (!fit_tap(fit, &model->taps[stage->first + i], walk.kind != CASCADE_FLOAT, error))
                return pt_error_prefix(error, "%s: stage %u, tap %u: ", model->name, index + 1,
                                       i + 1);
        fit->has_floats |= walk.kind == CASCADE_FLOAT;
        fit->mixed |= format->type != PT_F32 && walk.kind != CASCADE_NARROW;
        fit->work += stage->count - done + TEST_WORK;
    }
    fit->presence = pt_presence_of(format, meaning, channels_read(fit));
    fit->white = pt_white_known(format, meaning);
    if (!fit->white && !model->finds_white)
        fit->white = pt_type_maximum(format->type);
    return true;
}

/* The largest value of the kind that is not above the threshold, so the same sums pass. */
static int64_t threshold_as(uint8_t kind, double threshold) {
    if (kind == CASCADE_FLOAT) {
        float near = (float)fmin(fmax(threshold, -FLT_MAX), FLT_MAX);
        return pt_float_bits(near > threshold ? nextafterf(near, -INFINITY) : near);
    }
    double end = kind == CASCADE_NARROW ? INT32_MAX : 0x1p63 - 1024;
    return (int64_t)floor(fmin(fmax(threshold, -end), end));
}

static size_t program_bytes(size_t stages, size_t taps) {
    return sizeof(cascade_program) + stages * sizeof(cascade_stage) + taps * sizeof(cascade_tap);
}

size_t cascade_program_bytes(const cascade_program *program) {
    return program_bytes(program->stage_count, program->tap_count);
}

cascade_program *cascade_program_new(const cascade_fit *fit, size_t row_step, size_t plane_step,
                                     bool count_all, pt_error **error) {
    const cascade_model *model = fit->model;
    uint32_t count = model->stage_count;
    cascade_program *program = pt_alloc(program_bytes(count, fit->work), 1, error);
    if (!program)
        return NULL;
    *program = (cascade_program){count, 0, count_all ? 0 : count - 1, 1, {count}};
    cascade_stage *stages = (cascade_stage *)cascade_stages(program);
    cascade_tap *taps = (cascade_tap *)cascade_taps(program);
    double scale = model->white ? fit->white / model->white : 1;
    stage_walk walk = {0};
    for (uint32_t index = 0; index < count; index++) {
        const model_stage *stage = &model->stages[index];
        walk_to(&walk, fit, index);
        uint32_t done = walk.continues ? stage[-1].count : 0;
        stages[index] =
            (cascade_stage){program->tap_count - done, (uint16_t)stage->count, walk.kind,
                            walk.continues, threshold_as(walk.kind, stage->threshold * scale)};
        for (uint32_t i = done; i < stage->count; i++) {
            const model_tap *tap = &model->taps[stage->first + i];
            int64_t offset =
                within(tap->dx, fit->format.width) +
                within(tap->dy, fit->format.height) * (int64_t)row_step +
                plane_of(fit, source_of(tap->channel, &fit->format)) * (int64_t)plane_step;
            uint32_t weight = walk.kind == CASCADE_FLOAT ? pt_float_bits((float)tap->weight)
                                                         : (uint32_t)(int32_t)tap->weight;
            taps[program->tap_count++] = (cascade_tap){(int32_t)offset, weight};
        }
    }
    return program;
}

void cascade_program_pace(cascade_program *program, cascade_pace pace) {
    const cascade_stage *stages = cascade_stages(program);
    uint64_t before = 0, work = 0;
    program->round_count = 0;
    for (uint32_t end = 1; end < program->stage_count; end++) {
        const cascade_stage *stage = &stages[end - 1];
        work += stage->count - (stage->continues ? stage[-1].count : 0) + TEST_WORK;
        /* A sum does not outlive its round, so a stage that continues one must make it again. */
        uint64_t repeated = stage[1].continues ? stage->count : 0;
        if (work >= pt_max(pace.least, before * pace.percent / 100) + repeated / 2 &&
            program->round_count < CASCADE_MAX_ROUNDS - 1) {
            program->round_ends[program->round_count++] = end;
            before += work;
            work = 0;
        }
    }
    program->round_ends[program->round_count++] = program->stage_count;
}
