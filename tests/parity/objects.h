/* Masks for the checks of label, measure and despeckle, and a flood fill for their oracles. */
#ifndef PT_TESTS_PARITY_OBJECTS_H
#define PT_TESTS_PARITY_OBJECTS_H

#include "base/sizes.h"
#include "gaps.h"

/* One number a pixel. */
typedef struct plane {
    int64_t width, height;
    uint32_t *values;
} plane;

#define EACH_PIXEL(image)                                                                          \
    for (int64_t y = 0; y < (image).height; y++)                                                   \
        for (int64_t x = 0; x < (image).width; x++)

static inline plane plane_new(check *t, int64_t width, int64_t height) {
    return (plane){width, height, check_alloc(t, width * height, sizeof(uint32_t))};
}

static inline bool is_inside(plane image, int64_t x, int64_t y) {
    return x >= 0 && y >= 0 && x < image.width && y < image.height;
}

/* 0 outside the image. */
static inline uint32_t plane_get(plane image, int64_t x, int64_t y) {
    return is_inside(image, x, y) ? image.values[y * image.width + x] : 0;
}

static inline void plane_set(plane image, int64_t x, int64_t y, uint32_t value) {
    if (is_inside(image, x, y))
        image.values[y * image.width + x] = value;
}

static inline picture plane_picture(plane image) {
    return (picture){pt_format_make(image.width, image.height, 1, PT_U32), image.values};
}

typedef enum pattern { DISCS, SPECKLE, SPIRAL, COMB, CHECKERS, PATTERN_COUNT } pattern;

static inline void draw_discs(check *t, plane mask) {
    for (int64_t left = mask.width * mask.height / 250 + 1; left > 0; left--) {
        int64_t x = random_between(t, 0, mask.width), y = random_between(t, 0, mask.height);
        int64_t radius = random_between(t, 1, 11), hole = random_bits(t) % 6 ? 0 : radius / 2;
        for (int64_t dy = -radius; dy <= radius; dy++)
            for (int64_t dx = -radius; dx <= radius; dx++)
                if (dx * dx + dy * dy < radius * radius)
                    plane_set(mask, x + dx, y + dy, dx * dx + dy * dy >= hole * hole);
    }
}

/* Rings, each of which is opened and joined to the next. */
static inline bool is_on_spiral(plane mask, int64_t x, int64_t y) {
    int64_t ring = pt_min(pt_min(x, mask.width - 1 - x), pt_min(y, mask.height - 1 - y));
    return (ring % 2 == 0) != (x == ring && y == ring + 1);
}

static inline plane random_mask(check *t, int64_t width, int64_t height, pattern look) {
    plane mask = plane_new(t, width, height);
    uint64_t density = random_between(t, 0, 10);
    int64_t spine = random_bits(t) & 1 ? height - 1 : height / 2;
    if (look == DISCS)
        draw_discs(t, mask);
    else
        EACH_PIXEL(mask) {
            plane_set(mask, x, y,
                      look == SPECKLE  ? random_between(t, 0, 9) < density
                      : look == SPIRAL ? is_on_spiral(mask, x, y)
                      : look == COMB   ? x % 2 == 0 || (y == spine && x % 50 != 49)
                                       : (x + y) % 2);
        }
    return mask;
}

/* Odd shapes first, and then some that are taller than a strip of the C back end. */
static inline plane mask_for_round(check *t, unsigned round) {
    pt_format format = random_format(t, round, 1, PT_U8);
    if (t->small || round > 4) {
        format.width = random_between(t, 1, t->small ? 70 : 200);
        format.height = random_between(t, 1, t->small ? 20 : 300);
    }
    return random_mask(t, format.width, format.height, round % PATTERN_COUNT);
}

/* Numbers the connected pixels that have `value`, in raster order. */
static inline plane flood(check *t, plane mask, uint32_t value, bool joins_corners) {
    plane labels = plane_new(t, mask.width, mask.height);
    int64_t *stack = check_alloc(t, mask.width * mask.height, sizeof *stack);
    uint32_t count = 0;
    for (int64_t start = 0; start < mask.width * mask.height; start++) {
        if (mask.values[start] != value || labels.values[start])
            continue;
        labels.values[stack[0] = start] = ++count;
        for (int64_t depth = 1; depth;) {
            int64_t at = stack[--depth];
            for (int i = 0; i < 9; i++) {
                int64_t x = at % mask.width + i % 3 - 1, y = at / mask.width + i / 3 - 1;
                if ((joins_corners || i % 2) && is_inside(mask, x, y) &&
                    plane_get(mask, x, y) == value && !plane_get(labels, x, y))
                    labels.values[stack[depth++] = y * mask.width + x] = count;
            }
        }
    }
    return labels;
}

/* Drops objects, and numbers the rest in raster order. No label is above the number of pixels. */
static inline void keep_objects(check *t, plane labels, uint64_t min_area, uint64_t max_area,
                                bool drops_border) {
    struct {
        uint32_t area, number;
        bool is_at_border;
    } *objects = check_alloc(t, labels.width * labels.height + 1, sizeof *objects), *own;
    EACH_PIXEL(labels) {
        own = &objects[plane_get(labels, x, y)];
        own->area++;
        own->is_at_border |= !x || !y || x == labels.width - 1 || y == labels.height - 1;
    }
    uint32_t count = 0;
    EACH_PIXEL(labels) {
        own = &objects[plane_get(labels, x, y)];
        if (own != objects && !own->number && own->area >= min_area && own->area <= max_area &&
            !(drops_border && own->is_at_border))
            own->number = ++count;
        plane_set(labels, x, y, own->number);
    }
}

/* `set` and `clear` go into every colour. */
static inline picture mask_picture(check *t, plane mask, uint32_t channels, pt_type type,
                                   double set, double clear) {
    picture image = picture_new(t, pt_format_make(mask.width, mask.height, channels, type));
    for (size_t i = 0; i < sample_count(&image); i++)
        set_any_sample(&image, i,
                       is_alpha_at(&image.format, i) ? opaque_of(type)
                       : mask.values[i / channels]   ? set
                                                     : clear);
    return image;
}

static inline bool is_present_at(const picture *image, const pt_meaning *meaning, size_t index) {
    return !isnan(any_sample(image, index)) && !is_nodata_at(image, meaning, index) &&
           (is_alpha_at(&image->format, index) || alpha_at(image, index) != 0);
}

#endif
