#include "objects/page.h"

#include "base/sizes.h"
#include "objects/host_rows.h"
#include "primitives/tones/span.h"

/* Ink begins this share of the contrast away from the paper. That is beyond the ripples of JPEG,
 * and near enough that faint writing stays in one piece. */
#define INK_CONTRAST (1.0 / 6)
#define EVEN_SHARE 0.85

static void find_commonest(const pt_threshold *threshold, pt_page_tone tones[2]) {
    const pt_luma_classes *classes = pt_threshold_classes(threshold);
    uint64_t most[2] = {0};
    float above = -INFINITY;
    for (uint32_t bin = 0; bin < classes->bins; bin++) {
        float level = (float)pt_threshold_bin_top(threshold, bin);
        int tone = level > classes->threshold;
        tones[tone].pixels += classes->counts[bin];
        if (classes->counts[bin] > most[tone]) {
            most[tone] = classes->counts[bin];
            tones[tone].above = above;
            tones[tone].level = level;
        }
        above = level;
    }
}

static uint64_t count_near(const pt_threshold *threshold, double level, double reach) {
    const pt_luma_classes *classes = pt_threshold_classes(threshold);
    uint64_t count = 0;
    for (uint32_t bin = 0; bin < classes->bins; bin++)
        if (classes->counts[bin] && fabs(pt_threshold_bin_top(threshold, bin) - level) <= reach)
            count += classes->counts[bin];
    return count;
}

bool pt_page_find_tones(pt_page *page) {
    pt_page_tone *tones = page->tones;
    find_commonest(page->classes, tones);
    if (!tones[PT_DARK_TONE].pixels || !tones[PT_LIGHT_TONE].pixels)
        return false;
    double reach = INK_CONTRAST * ((double)tones[PT_LIGHT_TONE].level - tones[PT_DARK_TONE].level);
    for (int i = PT_DARK_TONE; i <= PT_LIGHT_TONE; i++) {
        tones[i].is_even = (double)count_near(page->classes, tones[i].level, reach) >=
                           EVEN_SHARE * (double)tones[i].pixels;
        tones[i].limit = (float)(tones[i].level + (i == PT_DARK_TONE ? reach : -reach));
        tones[i].ink =
            pt_bits_make(pt_queue_context(pt_step_queue(page->step)), pt_step_input(page->step));
        pt_bits_open(&tones[i].ink, pt_step_error(page->step));
    }
    return true;
}

/* `offset` is that of the span in the band's buffer. */
static void look_for_color(pt_queue *queue, pt_page_tone *tone, const float *levels,
                           const int32_t *counts, size_t count, const pt_band *band,
                           size_t offset) {
    size_t bytes = pt_format_pixel_bytes(&band->format);
    for (size_t x = 0; !tone->has_color && x < count; x++)
        if (counts[x] && levels[x] > tone->above && levels[x] <= tone->level) {
            pt_buffer_read(queue, band->buffer, offset + x * bytes, tone->color, bytes);
            tone->has_color = true;
        }
}

/* `words` has room for a row of each tone's ink. */
static void add_row(pt_page *page, const pt_band *band, const pt_host_rows *narrowed, uint64_t y,
                    uint64_t *words) {
    const pt_tones *rule = pt_threshold_tones(page->classes);
    const uint8_t *pixels = pt_host_row(narrowed, y);
    size_t width = band->format.width, pitch = page->tones->ink.words;
    float dark_below = page->tones[PT_LIGHT_TONE].limit;
    float light_above = page->tones[PT_DARK_TONE].limit;
    pt_span span;
    for (size_t x = 0; x < width; x += PT_SPAN) {
        size_t count = pt_min(width - x, PT_SPAN);
        pt_span_load(&span, rule, pixels + x * pt_format_pixel_bytes(&rule->format), NULL, count);
        const float *levels = pt_span_levels(&span, rule, 0);
        uint8_t is_ink[2][PT_SPAN];
        for (size_t i = 0; i < count; i++) {
            is_ink[PT_DARK_TONE][i] = span.counts[i] & (levels[i] < dark_below);
            is_ink[PT_LIGHT_TONE][i] = span.counts[i] & (levels[i] > light_above);
        }
        size_t offset =
            band->offset + (y - band->top) * band->pitch + x * pt_format_pixel_bytes(&band->format);
        for (size_t i = PT_DARK_TONE; i <= PT_LIGHT_TONE; i++) {
            pt_bits_pack_bytes(is_ink[i], count, words + i * pitch + x / 64);
            look_for_color(rule->queue, &page->tones[i], levels, span.counts, count, band, offset);
        }
    }
    for (size_t i = PT_DARK_TONE; i <= PT_LIGHT_TONE; i++)
        pt_bits_write(&page->tones[i].ink, y, 1, words + i * pitch, pt_step_error(page->step));
}

void pt_page_add(pt_page *page, const pt_band *band, const pt_band *narrowed) {
    pt_error **error = pt_step_error(page->step);
    pt_host_rows rows = pt_host_rows_read(pt_step_queue(page->step), narrowed);
    uint64_t *words = pt_alloc(2 * page->tones->ink.words, sizeof *words, error);
    for (uint64_t y = band->top; y < band->top + band->rows && !*error; y++)
        add_row(page, band, &rows, y, words);
    pt_free(words);
    pt_host_rows_free(&rows);
}

void pt_page_close(pt_page *page) {
    pt_threshold_free(&page->classes);
    for (int i = PT_DARK_TONE; i <= PT_LIGHT_TONE; i++)
        pt_store_free(&page->tones[i].ink.store);
}
