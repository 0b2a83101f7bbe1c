/* Small ICC profiles of primaries and one curve. Their bytes depend on nothing but these. */
#ifndef PT_IO_ICC_H
#define PT_IO_ICC_H

#include "base/profile.h"
#include "io/span.h"

/* The chromaticities x and y of red, green, blue and white. */
typedef struct pt_primaries {
    double corners[4][2];
} pt_primaries;

/* Whether they span a gamut that has their white inside. */
bool pt_primaries_are_sound(const pt_primaries *primaries);

enum { PT_ICC_CURVE_HEAD = 12, PT_ICC_CURVE_STEPS = 1024 };

/* The tag of a curve from a sample to its light, both from 0 to 1. */
typedef struct pt_icc_curve {
    uint8_t tag[PT_ICC_CURVE_HEAD + 2 * PT_ICC_CURVE_STEPS];
    size_t size;
} pt_icc_curve;

void pt_icc_curve_of_gamma(pt_icc_curve *curve, double gamma);
void pt_icc_curve_of_srgb(pt_icc_curve *curve);
void pt_icc_curve_of_function(pt_icc_curve *curve, double (*light)(double sample));

/* `curve` is a whole tag, of type curv or para. Without primaries the profile is grey. */
bool pt_icc_write(pt_bytes *to, const char *description, const pt_primaries *primaries,
                  pt_span curve, pt_error **error);

static inline pt_color pt_icc_color(const pt_bytes *profile) {
    return pt_profile_color((pt_profile){profile->data, profile->size});
}

/* Empty if the profile has no such tag. */
pt_span pt_icc_find_tag(const pt_bytes *profile, const char *name);

#endif
