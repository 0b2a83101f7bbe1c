#include "primitives/threshold/classes.h"

#include <math.h>

/* In noises. Pure noise gives 1.6, and busy textures with real objects as little as 3.8. */
#define LEAST_CONTRAST 2.5
/* In deviations within the classes. One hump cut in two gives about 3. */
#define CLEAN_CONTRAST 6

pt_bin_class pt_bin_class_of(const uint64_t *counts, uint32_t first, uint32_t end) {
    pt_bin_class class = {0};
    double sum = 0, squares = 0;
    for (uint32_t bin = first; bin < end; bin++) {
        if (!counts[bin])
            continue;
        if (!class.levels++)
            class.first = bin;
        else if (!class.step || bin - class.last < class.step)
            class.step = bin - class.last;
        class.last = bin;
        class.pixels += counts[bin];
        sum += bin * (double)counts[bin];
    }
    if (!class.pixels)
        return class;
    class.mean = sum / (double)class.pixels;
    for (uint32_t bin = class.first; bin <= class.last; bin++)
        squares += (bin - class.mean) * (bin - class.mean) * (double)counts[bin];
    class.variance = squares / (double)class.pixels;
    return class;
}

/* Rounding settles ties, so the operations are in the order that OpenCV's result needs. */
uint32_t pt_otsu_bin(const uint64_t *counts, const pt_bin_class *all) {
    double scale = 1 / (double)all->pixels, mean = 0, dark_share = 0, dark_mean = 0, best = 0;
    for (uint32_t bin = all->first; bin <= all->last; bin++)
        mean += bin * (double)counts[bin];
    mean *= scale;
    uint32_t cut = all->first;
    for (uint32_t bin = all->first; bin < all->last; bin++) {
        double share = (double)counts[bin] * scale, moment = dark_mean * dark_share + bin * share;
        dark_share += share;
        dark_mean = moment / dark_share;
        double light_share = 1 - dark_share;
        double apart = dark_mean - (mean - dark_share * dark_mean) / light_share;
        double between = dark_share * light_share * apart * apart;
        if (between > best) {
            best = between;
            cut = bin;
        }
    }
    return cut;
}

bool pt_cuts_noise(const uint64_t *counts, const pt_bin_class *all, uint32_t cut, double noise,
                   bool starts_at_zero) {
    /* A mask is one whatever its pattern, but 10 and 11 may be a sensor's last bit. */
    if (all->levels == 2 && (all->step > 1 || starts_at_zero))
        return false;
    pt_bin_class dark = pt_bin_class_of(counts, all->first, cut + 1);
    pt_bin_class light = pt_bin_class_of(counts, cut + 1, all->last + 1);
    double contrast = light.mean - dark.mean;
    /* Noise below one level shows only in stray pixels, which are a whole level away. */
    bool is_grain = noise * noise > 0.64 * all->variance;
    if (contrast < LEAST_CONTRAST * all->step)
        return is_grain || contrast < LEAST_CONTRAST * noise;
    double within = (dark.variance * (double)dark.pixels + light.variance * (double)light.pixels) /
                    (double)all->pixels;
    return contrast < LEAST_CONTRAST * noise && contrast < CLEAN_CONTRAST * sqrt(within);
}
