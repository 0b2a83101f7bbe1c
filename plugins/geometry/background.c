#include "geometry/background.h"

#include <glib.h>

#include "base/color_transform.h"
#include "base/sizes.h"
#include "base/text.h"
#include "primitives/gaps/gaps.h"
#include "primitives/warp/mix.h"

enum { RED, GREEN, BLUE, ALPHA };

const pt_param pt_background_param = {
    .size = sizeof(pt_param),
    .key = "background",
    .title = "Background",
    .help = "What fills the rest of the canvas: a name such as white, a code such as #ffcc00, "
            "samples such as 255,204,0, or transparent. Without it, the rest is transparent or "
            "no-data if the image has either, and otherwise black.",
    .placeholder = "COLOR",
    .type = PT_PARAM_TEXT,
};

/* As in CSS. */
static const struct {
    const char *name, *code;
} named_colors[] = {
    {"transparent", "0000"}, {"none", "0000"},    {"black", "000"},        {"white", "fff"},
    {"gray", "808080"},      {"grey", "808080"},  {"lightgray", "d3d3d3"}, {"lightgrey", "d3d3d3"},
    {"silver", "c0c0c0"},    {"red", "f00"},      {"green", "008000"},     {"blue", "00f"},
    {"yellow", "ff0"},       {"cyan", "0ff"},     {"aqua", "0ff"},         {"magenta", "f0f"},
    {"fuchsia", "f0f"},      {"lime", "0f0"},     {"maroon", "800000"},    {"navy", "000080"},
    {"olive", "808000"},     {"teal", "008080"},  {"purple", "800080"},    {"orange", "ffa500"},
    {"pink", "ffc0cb"},      {"brown", "a52a2a"}, {"beige", "f5f5dc"},     {"ivory", "fffff0"},
};

static bool parse_code(const char *digits, pt_background *background) {
    size_t length = strlen(digits), each = length > 4 ? 2 : 1, count = length / each;
    if (strspn(digits, "0123456789abcdefABCDEF") != length || length % each || count < 3 ||
        count > 4)
        return false;
    *background = (pt_background){PT_BACKGROUND_COLOR, .numbers[ALPHA] = 1};
    for (size_t i = 0; i < count; i++, digits += each)
        background->numbers[i] =
            (16 * g_ascii_xdigit_value(digits[0]) + g_ascii_xdigit_value(digits[each - 1])) / 255.0;
    return true;
}

static bool parse_samples(const char *text, pt_background *background) {
    char **words = g_strsplit(text, ",", PT_BACKGROUND_NUMBERS);
    bool parsed = words[0] != NULL;
    *background = (pt_background){.kind = PT_BACKGROUND_SAMPLES};
    for (char **word = words; parsed && *word; word++)
        parsed = pt_parse_real(g_strstrip(*word), &background->numbers[background->count++]);
    g_strfreev(words);
    return parsed;
}

bool pt_background_parse(const pt_filter *filter, pt_background *background, pt_error **error) {
    const char *text = pt_filter_text(filter, pt_background_param.key);
    *background = (pt_background){0};
    if (!text)
        return true;
    for (size_t i = 0; i < PT_COUNT(named_colors); i++)
        if (g_ascii_strcasecmp(text, named_colors[i].name) == 0)
            return parse_code(named_colors[i].code, background);
    /* A shell takes # for a comment, so a code may come without it if it is no number. */
    return (*text == '#' ? parse_code(text + 1, background)
                         : parse_samples(text, background) || parse_code(text, background)) ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "{{background}} takes a name such as white, a code such as '#ffcc00', samples "
                   "such as 255,204,0, or transparent, not '%s'",
                   text);
}

static bool is_neutral(const pt_background *background) {
    const double *color = background->numbers;
    return color[RED] == color[GREEN] && color[GREEN] == color[BLUE];
}

static bool is_transparent(const pt_background *background) {
    return background->kind == PT_BACKGROUND_COLOR && background->numbers[ALPHA] == 0;
}

static bool has_nodata(const pt_format *format, const pt_meaning *meaning) {
    return pt_gaps_of(format, meaning).flags & PT_GAPS_NODATA;
}

static bool check_samples(const pt_background *background, const pt_format *canvas,
                          pt_error **error) {
    uint32_t count = background->count, colors = canvas->channels - canvas->alpha;
    double top = pt_type_maximum(canvas->type);
    double bottom = pt_type_is_signed(canvas->type) ? -top - 1 : 0;
    if (count != 1 && count != colors && count != canvas->channels)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{background}} has %u samples, and the image %u channel%s", count,
                       canvas->channels, canvas->channels == 1 ? "" : "s");
    for (uint32_t i = 0; i < count && !pt_type_is_float(canvas->type); i++) {
        double sample = background->numbers[i];
        if (sample < bottom || sample > top || sample != floor(sample))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "{{background}} has %.15g, and samples of %s are whole numbers from "
                           "%.0f to %.0f; the code of a colour starts with #",
                           sample, pt_type_name(canvas->type), bottom, top);
    }
    return true;
}

/* The picture's own, but a grey one is widened for a canvas of RGB. */
static pt_profile profile_for(const pt_meaning *meaning, pt_color canvas) {
    pt_profile own = {meaning->profile, meaning->profile_bytes};
    bool widens = own.data && canvas == PT_RGB && pt_profile_color(own) == PT_GRAY;
    return widens && pt_profiles_load(NULL) ? pt_profile_widen(own) : own;
}

bool pt_background_plan(const pt_background *background, pt_plan *plan, pt_error **error) {
    const pt_meaning *meaning = plan->input_meaning;
    pt_format *canvas = &plan->output;
    bool is_color = background->kind == PT_BACKGROUND_COLOR;
    bool is_tinted = (is_color || background->count == 3 || background->count == 4) &&
                     !is_neutral(background) && !is_transparent(background);
    if (is_tinted && canvas->color == PT_GRAY && !(meaning->flags & PT_MEANING_CLASSES)) {
        canvas->color = PT_RGB;
        canvas->channels += 2;
        pt_profile profile = profile_for(meaning, PT_RGB);
        plan->meaning->profile = profile.data;
        plan->meaning->profile_bytes = profile.bytes;
    }
    if (is_color && is_tinted && canvas->color != PT_RGB && canvas->color != PT_CMYK)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the samples of this image are not colours; give {{background}} as numbers");
    bool is_clear = is_color ? background->numbers[ALPHA] < 1
                             : background->count == 4 && canvas->color == PT_RGB;
    if (is_clear && !canvas->alpha &&
        !(is_transparent(background) && has_nodata(canvas, meaning))) {
        canvas->alpha = true;
        canvas->channels++;
    }
    if (background->kind != PT_BACKGROUND_SAMPLES)
        return true;
    pt_background given = *background;
    if (canvas->color == PT_GRAY && given.count == 3 && is_neutral(&given))
        given.count = 1;
    return check_samples(&given, canvas, error);
}

/* How much of a channel a colour has, from 0 to 1. */
static double share_of(const double color[4], pt_color model, uint32_t channel) {
    double lightest = fmax(fmax(color[RED], color[GREEN]), color[BLUE]);
    if (model != PT_CMYK)
        return color[model == PT_RGB ? channel : RED];
    return channel == 3 ? 1 - lightest : lightest > 0 ? 1 - color[channel] / lightest : 0;
}

/* Names and codes are sRGB, as in CSS, so that they look the same around every picture. White and
 * black stay at the ends of the range, and a damaged profile counts as none. */
static void match_profile(double *samples, const double color[4], double white, pt_color model,
                          pt_profile profile, pt_error **error) {
    double sum = color[RED] + color[GREEN] + color[BLUE];
    if (sum == 0 || sum == 3 || model == PT_BANDS || !profile.data ||
        pt_profile_color(profile) != model || !pt_profiles_load(error) ||
        (model != PT_CMYK && pt_profiles_look_alike(profile, PT_SRGB)))
        return;
    pt_format format = pt_format_make(1, 1, 3, PT_U16);
    pt_color_transform transform;
    if (!pt_color_transform_open(&transform, &format, &(pt_meaning){0}, PT_SRGB, model, profile))
        return;
    uint16_t given[3], matched[4];
    for (size_t c = 0; c < PT_COUNT(given); c++)
        given[c] = (uint16_t)rint(color[c] * UINT16_MAX);
    pt_color_transform_row(&transform, matched, given);
    for (uint32_t c = 0; c < transform.to.channels; c++)
        samples[c] = white * matched[c] / UINT16_MAX;
    pt_color_transform_close(&transform);
}

double *pt_background_samples(const pt_background *background, const pt_meaning *meaning,
                              const pt_format *canvas, pt_error **error) {
    static const pt_background black = {PT_BACKGROUND_COLOR, .numbers[ALPHA] = 1};
    bool is_unset = background->kind == PT_BACKGROUND_UNSET;
    if (is_transparent(background) || (is_unset && (canvas->alpha || has_nodata(canvas, meaning))))
        return NULL;
    const pt_background *given = is_unset ? &black : background;
    const double *numbers = given->numbers;
    uint32_t colors = canvas->channels - canvas->alpha;
    double top = pt_type_maximum(canvas->type), white = meaning->white > 0 ? meaning->white : top;
    double *samples = pt_alloc(canvas->channels, sizeof *samples, error);
    for (uint32_t c = 0; samples && c < colors; c++)
        samples[c] = given->kind == PT_BACKGROUND_COLOR
                         ? white * share_of(numbers, canvas->color, c)
                         : numbers[given->count > 1 ? c : 0];
    if (samples && given->kind == PT_BACKGROUND_COLOR)
        match_profile(samples, numbers, white, canvas->color, profile_for(meaning, canvas->color),
                      error);
    if (samples && canvas->alpha)
        samples[colors] = given->kind == PT_BACKGROUND_COLOR ? top * numbers[ALPHA]
                          : given->count == canvas->channels ? numbers[colors]
                                                             : top;
    return samples;
}

pt_buffer *pt_background_pixel(pt_queue *queue, const pt_background *background,
                               const pt_meaning *meaning, const pt_format *canvas) {
    pt_gaps gaps = pt_gaps_of(canvas, meaning);
    double *samples = pt_background_samples(background, meaning, canvas, pt_queue_error(queue));
    pt_buffer *pixel = pt_mix_new_pixel(queue, canvas, &gaps, samples);
    pt_free(samples);
    return pixel;
}
