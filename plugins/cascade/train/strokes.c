#include "cascade/train/strokes.h"

#include "base/sizes.h"
#include "cascade/trained/fit.h"

#include <inttypes.h>

#define MOST_DRAWN 32768

/* What a pixel labels depends on the whole picture, so it is first kept as a code: its opacity from
 * 1 to 63 above its tone, or 0 if it is transparent. */
typedef enum tone { TONE_ZERO, TONE_DARK, TONE_LIGHT } tone;
#define TONE_BITS 2
#define TONE_MASK 3
#define OPAQUE 63

/* Lumas are counted in bins, of which this many at either end still pass for a mask's two tones. */
enum { LUMA_BINS = 64, BINS_OF_A_TONE = 2 };

typedef struct reading {
    pt_step *step;
    pt_format format;
    trained_input input;
    float half_white, opacity_scale;
    pt_store *codes;
    uint8_t *row;
    float *lumas;
    uint64_t codes_seen[TONE_LIGHT + 1]; /* for each tone, a bit for each opacity */
    uint64_t bins[LUMA_BINS], opaque, zeros;
    float lightest;
} reading;

static bool check_format(pt_step *step, const pt_format *strokes) {
    const pt_format *image = pt_step_input(step);
    if (strokes->width != image->width || strokes->height != image->height)
        return pt_fail(pt_step_error(step), PT_ERROR_DATA,
                       "the strokes are %" PRIu64 " x %" PRIu64 ", but the image is %" PRIu64
                       " x %" PRIu64 ": they must be the same size",
                       strokes->width, strokes->height, image->width, image->height);
    return strokes->color == PT_GRAY || strokes->color == PT_RGB ||
           pt_fail(pt_step_error(step), PT_ERROR_DATA,
                   "the strokes have %u channels, but must be grey or RGB, with or without alpha",
                   strokes->channels);
}

static void encode_row(reading *self, const void *pixels) {
    trained_input input = self->input;
    trained_read_amounts(input, TRAINED_LUMA, pixels, self->format.width, self->lumas);
    memset(self->row, 0, self->format.width);
    for (size_t x = 0; x < self->format.width; x++) {
        float luma = self->lumas[x], opacity = OPAQUE;
        if (isnan(luma))
            continue;
        if (self->format.alpha)
            opacity = self->opacity_scale *
                      pt_sample_load_float(pixels, input.type, x * input.channels + input.colors);
        unsigned level = opacity > OPAQUE ? OPAQUE : opacity > 1 ? (unsigned)opacity : 1;
        tone shade = luma > self->half_white ? TONE_LIGHT : luma > 0 ? TONE_DARK : TONE_ZERO;
        self->codes_seen[shade] |= (uint64_t)1 << level;
        self->bins[(size_t)fminf(fmaxf(luma / self->half_white * (LUMA_BINS / 2.0F), 0),
                                 LUMA_BINS - 1)]++;
        self->opaque += level == OPAQUE;
        self->zeros += shade == TONE_ZERO;
        self->lightest = fmaxf(self->lightest, luma);
        self->row[x] = (uint8_t)(level << TONE_BITS | shade);
    }
}

static bool encode(reading *self) {
    pt_queue *queue = pt_step_queue(self->step);
    pt_error **error = pt_step_error(self->step);
    size_t width = self->format.width, row_bytes = pt_format_row_bytes(&self->format);
    void *pixels = NULL;
    pt_band band;
    for (uint64_t top = 0; top < self->format.height && pt_step_continue(self->step);
         top += band.rows) {
        void *room = pt_step_image_rows(self->step, "strokes", top, 0, &band)
                         ? pt_resize(pixels, band.rows, row_bytes, error)
                         : NULL;
        if (!room || !pt_band_read(queue, &band, pixels = room, 0))
            break;
        for (uint64_t y = 0; y < band.rows && !*error; y++) {
            encode_row(self, (const char *)pixels + y * row_bytes);
            pt_store_write(self->codes, (top + y) * width, self->row, width, error);
        }
    }
    pt_free(pixels);
    return !*error;
}

/* A mask of 0 and 1, or of numbered objects, has nothing light. */
static bool is_numbered(const reading *self) {
    return !self->format.alpha && !self->codes_seen[TONE_LIGHT] && self->zeros;
}

/* How many pixels are neither of the darkest tone nor of the lightest. */
static uint64_t count_middle_tones(const reading *self) {
    size_t first = 0, end = LUMA_BINS;
    while (first < end && !self->bins[first])
        first++;
    while (first < end && !self->bins[end - 1])
        end--;
    uint64_t count = 0;
    for (size_t bin = first + BINS_OF_A_TONE; bin + BINS_OF_A_TONE < end; bin++)
        count += self->bins[bin];
    return count;
}

/* Strokes that were saved without their transparency would label every pixel, and most wrongly. */
static bool check_opaque(const reading *self) {
    static const char advice[] = "paint white on what to find and black on what to leave, on a "
                                 "transparent layer, and export that alone";
    uint64_t pixels = self->format.width * self->format.height;
    pt_error **error = pt_step_error(self->step);
    if (self->opaque < pixels)
        return true;
    if (is_numbered(self))
        return self->lightest != 2 || 2 * self->zeros < pixels ||
               pt_fail(
                   error, PT_ERROR_DATA,
                   "the strokes are numbered 1 and 2, which may be two objects or two classes; %s",
                   advice);
    if (2 * count_middle_tones(self) > pixels)
        return pt_fail(error, PT_ERROR_DATA,
                       "the strokes have no transparency, and are no mask of two tones; %s",
                       advice);
    return true;
}

static void choose_labels(const reading *self, uint8_t labels[256]) {
    const uint64_t *seen = self->codes_seen;
    uint64_t opacities = seen[TONE_ZERO] | seen[TONE_DARK] | seen[TONE_LIGHT];
    /* A soft brush counts where it is half as opaque as the strongest paint. */
    unsigned strongest = opacities ? 63 - (unsigned)__builtin_clzll(opacities) : 1;
    tone lightest_to_leave = is_numbered(self) ? TONE_ZERO : TONE_DARK;
    for (unsigned code = 0; code < 256; code++)
        labels[code] = 2 * (code >> TONE_BITS) < strongest      ? TRAIN_UNLABELLED
                       : (code & TONE_MASK) > lightest_to_leave ? TRAIN_LIGHT
                                                                : TRAIN_DARK;
}

static bool is_drawn(const train_draw *draw, train_pixel pixel) {
    return train_hash(pixel.frame, pixel.x, pixel.y) <= draw->highest_hash;
}

static void offer(train_draw *draw, train_pixel pixel) {
    draw->offered++;
    if (!is_drawn(draw, pixel))
        return;
    draw->pixels[draw->count++] = pixel;
    while (draw->count == MOST_DRAWN) {
        draw->highest_hash -= draw->highest_hash / 8 + 1;
        draw->count = 0;
        for (size_t i = 0; i < MOST_DRAWN; i++)
            if (is_drawn(draw, draw->pixels[i]))
                draw->pixels[draw->count++] = draw->pixels[i];
    }
}

static bool draw_pixels(const reading *self, train_draw draws[2]) {
    pt_error **error = pt_step_error(self->step);
    for (train_draw *draw = draws; draw < draws + 2; draw++)
        if (!draw->pixels && !*error)
            *draw = (train_draw){.pixels = pt_alloc(MOST_DRAWN, sizeof(train_pixel), error),
                                 .highest_hash = UINT32_MAX};
    uint8_t labels[256];
    choose_labels(self, labels);
    uint32_t frame = (uint32_t)pt_step_frame(self->step), width = (uint32_t)self->format.width;
    for (uint64_t y = 0; y < self->format.height && !*error &&
                         pt_store_read(self->codes, y * width, self->row, width, error);
         y++)
        for (uint32_t x = 0; x < width; x++) {
            train_label label = labels[self->row[x]];
            if (label != TRAIN_UNLABELLED)
                offer(&draws[label], (train_pixel){frame, x, (uint32_t)y, label});
        }
    return !*error;
}

bool train_read_strokes(pt_step *step, train_draw draws[2], bool *labels_all) {
    pt_error **error = pt_step_error(step);
    const pt_format *format = pt_step_image_format(step, "strokes");
    if (!format || !check_format(step, format))
        return false;
    const pt_meaning *meaning = pt_step_image_meaning(step, "strokes");
    double white = meaning->white > 0 ? meaning->white : pt_type_maximum(format->type);
    reading self = {.step = step,
                    .format = *format,
                    .input = trained_input_of(format, meaning),
                    .half_white = (float)(white / 2),
                    .opacity_scale = (float)((OPAQUE + 0.5) / white)};
    bool is_read = (self.codes = pt_store_new(pt_queue_context(pt_step_queue(step)),
                                              format->width * format->height, error)) &&
                   (self.row = pt_alloc(format->width, 1, error)) &&
                   (self.lumas = pt_alloc(format->width, sizeof(float), error)) && encode(&self) &&
                   check_opaque(&self) && draw_pixels(&self, draws);
    *labels_all = self.opaque == format->width * format->height;
    pt_free(self.lumas);
    pt_free(self.row);
    pt_store_free(&self.codes);
    return is_read;
}
