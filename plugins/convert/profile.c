#include "convert/profile.h"

#include <glib.h>
#include <stdatomic.h>

#include "base/color_transform.h"
#include "base/whole_file.h"

#define PROFILE_PART "profile"

enum { MAX_PROFILE_MIB = 64, TRANSFORM_COST = 16 /* against a copy of the bytes */ };

typedef struct target {
    void *data;
    size_t bytes;
    bool is_srgb; /* by name, and so without a say in whether a picture is grey */
} target;

static pt_profile profile_of(const target *self) {
    return self->is_srgb ? PT_SRGB : (pt_profile){self->data, self->bytes};
}

static bool can_transform(const pt_format *format, pt_profile from, pt_color color, pt_profile to) {
    pt_color_transform transform;
    /* At 16 bits Little CMS builds no tables, so the trial is quick. */
    pt_format deep = *format;
    deep.type = PT_U16;
    bool opens = pt_color_transform_open(&transform, &deep, &(pt_meaning){0}, from, color, to);
    pt_color_transform_close(&transform);
    return opens;
}

static bool read_target(target *self, const char *path, pt_error **error) {
    self->data = pt_read_whole_file(path, MAX_PROFILE_MIB, &self->bytes, error);
    pt_profile profile = profile_of(self);
    pt_format rgb = pt_format_make(1, 1, 3, PT_U16);
    if (self->data && pt_profile_color(profile) == PT_BANDS)
        pt_fail(error, PT_ERROR_DATA, "not an ICC profile for grey, RGB or CMYK");
    else if (self->data && !can_transform(&rgb, PT_SRGB, pt_profile_color(profile), profile))
        pt_fail(error, PT_ERROR_DATA, "the profile is damaged, or only describes an input device");
    else if (self->data)
        return true;
    return pt_error_prefix(error, "expected srgb or a file; %s: ", path);
}

static void release(void *prepared) {
    pt_free(((target *)prepared)->data);
    pt_free(prepared);
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    const char *name = pt_filter_text(filter, "profile");
    target *self = pt_profiles_load(error) ? pt_alloc_zeroed(1, sizeof *self, error) : NULL;
    if (!self)
        return false;
    self->is_srgb = g_ascii_strcasecmp(name, "srgb") == 0;
    if (self->is_srgb)
        self->data = pt_profile_make_srgb(&self->bytes, error);
    if (self->is_srgb ? !self->data : !read_target(self, name, error)) {
        release(self);
        return false;
    }
    *prepared = self;
    return true;
}

/* Viewers pass over a profile that is for other colours than the picture's. */
static pt_profile source_of(const pt_format *input, const pt_meaning *meaning) {
    pt_profile profile = {meaning->profile, meaning->profile_bytes};
    return profile.data && pt_profile_color(profile) == input->color ? profile : PT_SRGB;
}

static bool plan_colors(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                        pt_error **error) {
    const target *self = pt_filter_prepared(filter);
    if (input->color == PT_BANDS)
        return pt_fail(
            error, PT_ERROR_UNSUPPORTED,
            "{{profile}} needs colours, but these are %u plain bands: select three first",
            input->channels - input->alpha);
    pt_profile from = source_of(input, plan->input_meaning), to = profile_of(self);
    pt_color color = !self->is_srgb            ? pt_profile_color(to)
                     : input->color == PT_GRAY ? PT_GRAY
                                               : PT_RGB;
    bool copies = color == input->color && pt_profiles_look_alike(from, to);
    plan->keeps_levels = true;
    plan->output = pt_format_with_color(input, color);
    if (copies)
        plan->flags |= PT_FRAME_UNCHANGED;
    else
        plan->meaning->flags &= ~(uint32_t)PT_MEANING_CLASSES;
    /* What is sRGB already keeps its own way of saying so. Without any, 16 bits would still pass
     * for measurements. */
    bool is_unnamed = input->type == PT_U16 && color == PT_RGB && !from.data;
    if (!copies || !self->is_srgb || is_unnamed) {
        bool is_tagged = !self->is_srgb || color == PT_RGB;
        plan->meaning->profile = is_tagged ? self->data : NULL;
        plan->meaning->profile_bytes = is_tagged ? self->bytes : 0;
    }
    double pixels = (double)input->width * (double)input->height;
    plan->cpu_seconds = pixels * (copies ? 0.3e-9 : input->type == PT_U8 ? 10e-9 : 150e-9);
    plan->gpu_seconds = copies ? 10e-6 : plan->cpu_seconds;
    return true;
}

typedef struct host_rows {
    const pt_color_transform *transform;
    uint8_t *to, *from;
    size_t to_pitch, from_pitch;
    atomic_size_t clamped;
} host_rows;

static void transform_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    host_rows *rows = user;
    for (size_t y = first; y < end; y++)
        rows->clamped += pt_color_transform_row(rows->transform, rows->to + y * rows->to_pitch,
                                                rows->from + y * rows->from_pitch);
}

/* Returns how many samples were clamped. */
static size_t transform_band(pt_queue *queue, const pt_color_transform *transform,
                             const pt_band *input, const pt_band *output) {
    pt_context *context = pt_queue_context(queue);
    size_t cost = TRANSFORM_COST * pt_format_row_bytes(&input->format);
    if (!pt_queue_device(queue)) {
        host_rows rows = {transform,
                          pt_band_row(output, output->top),
                          pt_band_row(input, input->top),
                          output->pitch,
                          input->pitch,
                          0};
        pt_parallel_ranges(context, input->rows, cost, transform_rows, &rows);
        return rows.clamped;
    }
    host_rows rows = {.transform = transform,
                      .to_pitch = pt_format_row_bytes(&output->format),
                      .from_pitch = pt_format_row_bytes(&input->format)};
    rows.to = pt_alloc(input->rows, rows.to_pitch, pt_queue_error(queue));
    rows.from = pt_alloc(input->rows, rows.from_pitch, pt_queue_error(queue));
    if (pt_band_read(queue, input, rows.from, rows.from_pitch)) {
        pt_parallel_ranges(context, input->rows, cost, transform_rows, &rows);
        pt_band_write(queue, output, rows.to, rows.to_pitch);
    }
    pt_free(rows.to);
    pt_free(rows.from);
    return rows.clamped;
}

typedef struct state {
    pt_color_transform transform;
    uint64_t clamped;
} state;

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    state *self = pt_step_state(step);
    const pt_plan *plan = pt_step_plan(step);
    const pt_format *format = &input->format;
    if (plan->flags & PT_FRAME_UNCHANGED) {
        pt_band_copy(pt_step_queue(step), output, input);
        return;
    }
    if (!self->transform.handle &&
        !pt_color_transform_open(&self->transform, format, plan->input_meaning,
                                 source_of(format, plan->input_meaning), plan->output.color,
                                 profile_of(pt_filter_prepared(pt_step_filter(step))))) {
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "the image's own profile is damaged, so its colours are unknown; {{drop=profile}} "
                "in place of {{profile}} takes them for sRGB");
        return;
    }
    self->clamped += transform_band(pt_step_queue(step), &self->transform, input, output);
}

/* The last band is not written before this, so a refused output is never complete. */
static void finish(pt_step *step) {
    const state *self = pt_step_state(step);
    const pt_format *format = pt_step_input(step);
    uint64_t samples = format->width * format->height * (format->channels - format->alpha);
    if (self->clamped > samples / 100 && !pt_filter_bool(pt_step_filter(step), "clamp"))
        pt_fail(pt_step_error(step), PT_ERROR_DATA,
                "%.3g%% of the samples lie outside 0 to %.10g, where a profile gives no colour: "
                "use stretch first, or give {{clamp}}",
                100 * (double)self->clamped / (double)samples, self->transform.white);
}

static void end(pt_step *step) {
    pt_color_transform_close(&((state *)pt_step_state(step))->transform);
}

const pt_param pt_profile_param = {
    .size = sizeof(pt_param),
    .key = "profile",
    .title = "Profile",
    .help = "Convert the pixels to sRGB, or to the ICC profile in this file.",
    .placeholder = "srgb|FILE",
    .type = PT_PARAM_TEXT,
    .choices = (const char *const[]){"srgb", NULL},
};

static const pt_param clamp = {.size = sizeof(pt_param), .key = "clamp", .type = PT_PARAM_BOOL};

const pt_descriptor pt_builtin_convert_profile = {
    .size = sizeof(pt_descriptor),
    .name = PROFILE_PART,
    .params = (const pt_param *const[]){&pt_profile_param, &clamp, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(state),
    .prepare = prepare,
    .release = release,
    .plan = plan_colors,
    .apply = apply,
    .finish = finish,
    .end = end,
};

/* Adds a part with those values of `whole` for which `keys` asks. */
static bool add_part(pt_chain *parts, const char *name, const pt_filter *whole,
                     const char *const *keys, pt_error **error) {
    pt_filter *part = pt_chain_add(parts, name, error);
    while (part && *keys && pt_filter_set(part, *keys, pt_filter_text(whole, *keys), error))
        keys++;
    return !*keys;
}

bool pt_profile_compose(const pt_filter *filter, pt_chain *parts, pt_error **error) {
    static const char *const color_keys[] = {"profile", "clamp", NULL};
    static const char *const sample_keys[] = {"depth", "flatten", "clamp", NULL};
    if (!pt_filter_has(filter, "profile"))
        return true;
    /* Colours change at the greater of the two depths. */
    const char *depth = pt_filter_text(filter, "depth");
    bool deepens = !g_strcmp0(depth, "16") || !g_strcmp0(depth, "float");
    bool follows = !deepens && (depth || pt_filter_bool(filter, "flatten"));
    return (!deepens || add_part(parts, "convert", filter, sample_keys, error)) &&
           add_part(parts, PROFILE_PART, filter, color_keys, error) &&
           (!follows || add_part(parts, "convert", filter, sample_keys, error));
}
