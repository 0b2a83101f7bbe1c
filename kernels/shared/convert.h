/* Changing a sample's type, in double. For integers of up to 32 bits the result is the exactly
 * rounded one: every maximum is odd, so no quotient comes near enough to a tie. */
#ifndef PT_SHARED_CONVERT_H
#define PT_SHARED_CONVERT_H

#include "shared/portable.h"

typedef struct pt_conversion {
    double white;           /* the input's maximum */
    double ratio;           /* the output's over the input's */
    double lowest, highest; /* the doubles that an integer output can hold */
} pt_conversion;

PT_SHARED double pt_convert_over_white(const pt_conversion *rule, double sample, double alpha) {
    double opacity = alpha / rule->white;
    if (!(opacity > 0))
        return rule->white;
    return opacity >= 1 ? sample : sample * opacity + rule->white * (1 - opacity);
}

/* NaN becomes 0. */
PT_SHARED double pt_convert_to_whole(const pt_conversion *rule, double sample) {
    double value = sample * rule->ratio;
    value = value == value ? value : 0;
    value = value > rule->lowest ? value : rule->lowest;
    return rint(value < rule->highest ? value : rule->highest);
}

PT_SHARED float pt_convert_to_float(const pt_conversion *rule, double sample) {
    return sample == sample ? (float)(sample * rule->ratio) : pt_bits_float(PT_NAN_BITS);
}

/* Only a flattened f64 image stays f64. */
PT_SHARED double pt_convert_to_double(double sample) {
    return sample == sample ? sample : (double)pt_bits_float(PT_NAN_BITS);
}

#endif
