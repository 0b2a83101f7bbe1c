#include "io/metadata/code_points.h"

#include <glib.h>
#include <math.h>

static const struct gamut {
    unsigned code;
    const char *name;
    pt_primaries primaries;
} gamuts[] = {
    {PT_SRGB_PRIMARIES, "BT.709", {{{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, {0.3127, 0.329}}}},
    {4, "BT.470 M", {{{0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}, {0.310, 0.316}}}},
    {5, "BT.601 PAL", {{{0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06}, {0.3127, 0.329}}}},
    {6, "BT.601 NTSC", {{{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, {0.3127, 0.329}}}},
    {7, "SMPTE 240", {{{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, {0.3127, 0.329}}}},
    {8, "Generic film", {{{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, {0.310, 0.316}}}},
    {PT_BT2020_PRIMARIES,
     "BT.2020",
     {{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, {0.3127, 0.329}}}},
    {11, "DCI P3", {{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.314, 0.351}}}},
    {12, "Display P3", {{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.3127, 0.329}}}},
    {22, "EBU 3213", {{{0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077}, {0.3127, 0.329}}}},
};

/* These two are series, because the last bit of libm's results differs between systems. */
static double exponential(double x) {
    double sum = 1;
    for (int term = 12; term; term--)
        sum = 1 + sum * x / 1024 / term;
    for (int i = 0; i < 10; i++)
        sum *= sum;
    return sum;
}

static double power(double base, double exponent) {
    if (base <= 0)
        return 0;
    int octaves;
    double fraction = frexp(base, &octaves), ratio = (fraction - 1) / (fraction + 1), sum = 0;
    for (int odd = 31; odd > 0; odd -= 2)
        sum = 1.0 / odd + sum * ratio * ratio;
    return exponential(exponent * (2 * ratio * sum + octaves * G_LN2));
}

/* The light of a signal, where 1 is the white of paper that ITU-R BT.2408 gives. */
static double pq_light(double signal) {
    double root = power(signal, 1 / 78.84375);
    return power((root - 0.8359375) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125) * 10000 /
           203;
}

static double hlg_light(double signal) {
    double scene = signal <= 0.5
                       ? signal * signal / 3
                       : (exponential((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return power(scene, 1.2) * 1000 / 203;
}

/* Light stays as it is up to a knee, and the highlights share the rest of the range. */
static double compress_highlights(double light) {
    const double knee = 0.6, excess = (light - knee) / (1 - knee);
    return light <= knee ? light : knee + (1 - knee) * excess / (1 + excess);
}

static double show_pq(double signal) {
    return compress_highlights(pq_light(signal));
}

static double show_hlg(double signal) {
    return compress_highlights(hlg_light(signal));
}

/* Browsers show still pictures with the curves of video cameras as they show sRGB. */
static bool is_shown_as_srgb(unsigned transfer) {
    static const uint8_t codes[] = {0, 1, PT_UNSPECIFIED_POINT, 6, 7, 11, 12, 13, 14, 15};
    return transfer <= UINT8_MAX && memchr(codes, (int)transfer, sizeof codes);
}

/* False if there is none for this transfer. */
static bool make_curve(pt_icc_curve *curve, unsigned transfer, const char **name) {
    static const struct {
        unsigned code;
        double gamma;
        const char *name;
    } gammas[] = {{4, 2.2, ", gamma 2.2"}, {5, 2.8, ", gamma 2.8"}, {8, 1, ", linear"}};
    for (size_t i = 0; i < PT_COUNT(gammas); i++) {
        if (gammas[i].code == transfer) {
            *name = gammas[i].name;
            pt_icc_curve_of_gamma(curve, gammas[i].gamma);
            return true;
        }
    }
    if (transfer == PT_PQ_TRANSFER || transfer == PT_HLG_TRANSFER) {
        *name = transfer == PT_PQ_TRANSFER ? ", PQ, tone-mapped" : ", HLG, tone-mapped";
        pt_icc_curve_of_function(curve, transfer == PT_PQ_TRANSFER ? show_pq : show_hlg);
        return true;
    }
    pt_icc_curve_of_srgb(curve);
    return is_shown_as_srgb(transfer);
}

static const struct gamut *find_gamut(unsigned code) {
    code = !code || code == PT_UNSPECIFIED_POINT ? PT_SRGB_PRIMARIES : code;
    for (size_t i = 0; i < PT_COUNT(gamuts); i++)
        if (gamuts[i].code == code)
            return &gamuts[i];
    return NULL;
}

const pt_primaries *pt_srgb_primaries(void) {
    return &gamuts[0].primaries;
}

bool pt_code_points_are_srgb(pt_code_points points) {
    return find_gamut(points.primaries) == &gamuts[0] && is_shown_as_srgb(points.transfer);
}

bool pt_code_points_write_profile(pt_bytes *profile, pt_code_points points, bool is_gray,
                                  pt_error **error) {
    pt_icc_curve curve;
    const char *curve_name = "";
    points.primaries = is_gray ? PT_SRGB_PRIMARIES : points.primaries;
    const struct gamut *gamut = find_gamut(points.primaries);
    if (pt_code_points_are_srgb(points) || !gamut ||
        !make_curve(&curve, points.transfer, &curve_name))
        return true;
    g_autofree char *name = g_strconcat(is_gray ? "Gray" : gamut->name, curve_name, NULL);
    return pt_icc_write(profile, name, is_gray ? NULL : &gamut->primaries,
                        (pt_span){curve.tag, curve.size}, error);
}
