/* Pictures with no-data and masks, and the manual's rules for them, for the oracles. */
#ifndef PT_TESTS_PARITY_GAPS_H
#define PT_TESTS_PARITY_GAPS_H

#include "samples.h"

static inline long double any_sample(const picture *image, size_t index) {
    return pt_type_is_float(image->format.type) ? real_sample(image, index)
                                                : (long double)whole_sample(image, index);
}

static inline void set_any_sample(const picture *image, size_t index, long double value) {
    if (pt_type_is_float(image->format.type))
        set_real_sample(image, index, (double)value);
    else
        set_whole_sample(image, index, (__int128)value);
}

static inline long double opaque_of(pt_type type) {
    int bits = 8 * (int)pt_type_size(type) - pt_type_is_signed(type);
    return pt_type_is_float(type) ? 1 : ldexpl(1, bits) - 1;
}

static inline bool is_alpha_at(const pt_format *format, size_t index) {
    return format->alpha && (index + 1) % format->channels == 0;
}

static inline bool marks_pixels(const pt_format *format) {
    return format->color == PT_RGB || format->color == PT_CMYK;
}

static inline bool is_nodata_at(const picture *image, const pt_meaning *meaning, size_t index) {
    const pt_format *format = &image->format;
    size_t first = marks_pixels(format) ? index - index % format->channels : index;
    size_t count = marks_pixels(format) ? format->channels - format->alpha : 1;
    bool all = meaning->flags & PT_MEANING_NODATA && !is_alpha_at(format, index);
    for (size_t i = first; all && i < first + count; i++)
        all = isnan(meaning->nodata) ? isnan(any_sample(image, i))
                                     : any_sample(image, i) == meaning->nodata;
    return all;
}

static inline long double alpha_at(const picture *image, size_t index) {
    size_t channels = image->format.channels;
    return image->format.alpha ? any_sample(image, index - index % channels + channels - 1)
                               : opaque_of(image->format.type);
}

/* Scatters no-data, and makes alpha a mask, as the flags ask. Some pictures get values close to
 * the no-data value, so that results land on it. */
static inline pt_meaning add_gaps(check *t, const picture *image, uint32_t flags) {
    const pt_format *format = &image->format;
    static const double values[] = {0, 7, 127, -100, NAN};
    size_t choices = 3 + pt_type_is_signed(format->type) + pt_type_is_float(format->type);
    pt_meaning meaning = {sizeof meaning,
                          flags & (format->alpha ? ~0U : ~(uint32_t)PT_MEANING_MASK),
                          .nodata = values[random_between(t, 0, choices - 1)]};
    uint64_t share = random_between(t, 0, 8);
    double lowest = pt_type_is_signed(format->type) ? -INFINITY : 0;
    bool is_near = random_bits(t) & 1 && !isnan(meaning.nodata);
    for (size_t i = 0; i < sample_count(image); i += format->channels) {
        bool is_hole = random_between(t, 0, 7) < share;
        for (size_t c = 0; flags & PT_MEANING_NODATA && c < format->channels - format->alpha; c++)
            if (is_hole && random_bits(t) % 16)
                set_any_sample(image, i + c, meaning.nodata);
            else if (is_near)
                set_any_sample(image, i + c,
                               fmax(meaning.nodata + (double)random_between(t, 0, 2) - 1, lowest));
        if (meaning.flags & PT_MEANING_MASK)
            set_any_sample(image, i + format->channels - 1,
                           random_between(t, 0, 7) < share ? 0 : opaque_of(format->type));
    }
    return meaning;
}

typedef struct meant_input {
    pt_input plain;
    const pt_meaning *meanings;
} meant_input;

static inline bool open_meant(void *user, uint64_t index, pt_frame *frame, void **cursor,
                              pt_error **error) {
    const meant_input *input = user;
    frame->meaning = &input->meanings[index];
    return input->plain.open(input->plain.user, index, frame, cursor, error);
}

/* Like check_input, with a meaning for each frame. */
static inline const pt_input *input_with_meanings(check *t, const picture *frames,
                                                  const pt_meaning *meanings, size_t count) {
    meant_input *user = check_alloc(t, 1, sizeof *user);
    pt_input *input = check_alloc(t, 1, sizeof *input);
    *user = (meant_input){*check_input(t, frames, count), meanings};
    *input = user->plain;
    input->user = user;
    input->open = open_meant;
    return input;
}

#endif
