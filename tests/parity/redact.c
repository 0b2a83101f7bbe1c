#include <glib.h>
#include <glib/gstdio.h>

#include "base/sizes.h"
#include "detect/models.h"
#include "detect/recall.h"
#include "detect_oracle.h"

/* Accepts a window whose centre is brighter than all around it, at two sizes. */
static const char spot_model[] =
    "<opencv_storage><cascade><stageType>BOOST</stageType><featureType>LBP</featureType>"
    "<width>18</width><height>12</height><stages><_><stageThreshold>2</stageThreshold>"
    "<weakClassifiers>"
    "<_><internalNodes>0 -1 0 1 0 0 0 0 0 0 0</internalNodes><leafValues>1 0</leafValues></_>"
    "<_><internalNodes>0 -1 1 1 0 0 0 0 0 0 0</internalNodes><leafValues>1 0</leafValues></_>"
    "</weakClassifiers></_></stages><features><_><rect>0 0 6 4</rect></_>"
    "<_><rect>6 3 2 2</rect></_></features></cascade></opencv_storage>";

static char *write_model(check *t) {
    char *path = NULL;
    int file = g_file_open_tmp("spot-XXXXXX.xml", &path, NULL);
    EXPECT(file >= 0 && g_close(file, NULL));
    EXPECT(g_file_set_contents(path, spot_model, -1, NULL));
    return path;
}

static void remove_model(char *path) {
    g_unlink(path);
    g_free(path);
}

static bool is_transparent(const picture *image, uint64_t x, uint64_t y) {
    return image->format.alpha && picture_get(image, x, y, image->format.channels - 1) == 0;
}

static double naive_white(const picture *image) {
    const pt_format *format = &image->format;
    double largest = 0, samples = 0, above_one = 0;
    for (uint64_t i = 0; i < format->width * format->height; i++) {
        for (uint32_t c = 0; c < (format->color == PT_RGB ? 3 : 1); c++) {
            double value = picture_get(image, i % format->width, i / format->width, c);
            if (isfinite(value) && !is_transparent(image, i % format->width, i / format->width))
                largest = fmax(largest, value), samples++, above_one += value > 1;
        }
    }
    int bits = format->type == PT_U8 ? 8 : format->type == PT_F32 ? 1 : 12;
    while (ldexp(1, bits) - 1 < largest && (format->type != PT_F32 || 100 * above_one > samples))
        bits++;
    return ldexp(1, bits) - 1;
}

static picture naive_luma(check *t, const picture *image) {
    const pt_format *format = &image->format;
    picture luma = picture_new(t, pt_format_make(format->width, format->height, 1, PT_U8));
    double white = naive_white(image);
    for (uint64_t i = 0; i < format->width * format->height; i++) {
        int bytes[3];
        for (uint32_t c = 0; c < 3; c++) {
            double value = picture_get(image, i % format->width, i / format->width,
                                       format->color == PT_RGB ? c : 0);
            value = (value > 0 ? fmin(value, white) : 0) * 255 / white;
            bytes[c] = (int)rint(format->type == PT_F32 ? (float)value : value);
        }
        ((uint8_t *)luma.pixels)[i] =
            (uint8_t)((9798 * bytes[0] + 19235 * bytes[1] + 3735 * bytes[2] + 16384) >> 15);
    }
    return luma;
}

static double cell_mean(const picture *image, const int64_t low[2], const int64_t high[2],
                        uint32_t channel) {
    uint32_t last = image->format.channels - 1;
    double sum = 0, count = 0;
    for (int64_t y = low[1]; y < high[1]; y++) {
        for (int64_t x = low[0]; x < high[0]; x++) {
            double value = picture_get(image, x, y, channel);
            double weight =
                image->format.alpha && channel != last ? picture_get(image, x, y, last) : 1;
            if (!isnan(value) && weight > 0)
                sum += value * weight, count += weight;
        }
    }
    double mean = count ? sum / count : 0;
    return isnan(mean) ? NAN : image->format.type == PT_F32 ? mean : rint(mean);
}

enum { PIXELATE, FILL, OUTLINE };

static void cover_pixel(const picture *result, const picture *image, int style, double white,
                        const int64_t start[2], const int64_t size[2], const int64_t at[2]) {
    int64_t low[2], high[2], from_edge = INT64_MAX;
    for (int axis = 0; axis < 2; axis++) {
        int64_t cells = (int64_t)pt_max(1, 8 * size[axis] / pt_max(size[0], size[1])), part = 0;
        while (size[axis] * (part + 1) / cells <= at[axis])
            part++;
        low[axis] = start[axis] + size[axis] * part / cells;
        high[axis] = start[axis] + size[axis] * (part + 1) / cells;
        from_edge = (int64_t)pt_min(from_edge, pt_min(at[axis], size[axis] - 1 - at[axis]));
    }
    if (style == OUTLINE && from_edge * 50 >= (int64_t)pt_min(size[0], size[1]))
        return;
    const pt_format *format = &image->format;
    for (uint32_t c = 0; c < format->channels; c++) {
        double plain = format->alpha && c == format->channels - 1 ? pt_type_maximum(format->type)
                       : style == OUTLINE && c == 0               ? white
                                                                  : 0;
        picture_set(result, start[0] + at[0], start[1] + at[1], c,
                    style == PIXELATE ? cell_mean(image, low, high, c) : plain);
    }
}

static picture naive_redact(check *t, const picture *image, pt_boxes boxes, int style, int margin) {
    const pt_format *format = &image->format;
    picture result = picture_new(t, *format);
    memcpy(result.pixels, image->pixels, pt_format_row_bytes(format) * format->height);
    double white = naive_white(image);
    for (const pt_box *box = boxes.at; box < boxes.at + boxes.count; box++) {
        double dx = rint(box->width * margin / 100.0), dy = rint(box->height * margin / 100.0);
        const int64_t start[] = {(int64_t)fmax(0, box->x - dx), (int64_t)fmax(0, box->y - dy)};
        const int64_t size[] = {(int64_t)fmin(format->width, box->x + box->width + dx) - start[0],
                                (int64_t)fmin(format->height, box->y + box->height + dy) -
                                    start[1]};
        for (int64_t i = 0; i < size[0] * size[1]; i++)
            cover_pixel(&result, image, style, white, start, size,
                        (int64_t[]){i % size[0], i / size[0]});
    }
    return result;
}

static void expect_table(check *t, const outcome *result, pt_boxes boxes) {
    const gathered *table = outcome_table(t, result, "boxes");
    EXPECT(table->columns == 5 && table->rows == boxes.count);
    EXPECT(!boxes.count || memcmp(table->cells, boxes.at, boxes.count * sizeof(pt_box)) == 0);
}

CHECK(redact_and_detect_every_format) {
    static const pt_type types[] = {PT_U8, PT_U16, PT_I16, PT_F32};
    static const char *const styles[] = {"pixelate", "fill", "outline"};
    char *path = write_model(t);
    const pt_detector *detector = pt_models_load(path, NULL);
    EXPECT(detector);
    bool samples = pt_queue_device(t->queue) && t->effort == 1; /* each format is a build */
    size_t found = 0;
    for (unsigned round = 0; round < (t->small ? 1 : samples ? 4 : 48); round++) {
        uint32_t channels = (round + 2 + round / 4) % 4 + 1;
        pt_format format = pt_format_make(t->small ? 41 : random_between(t, 60, 130),
                                          t->small ? 23 : 70, channels, types[round % 4]);
        int style = round % 3, margin = (int)random_between(t, 0, 90);
        check_case(t, "%s x %u, %s", pt_type_name(format.type), channels, styles[style]);
        picture image = picture_random(t, format, round % 5 == 3 ? TEXTURE_EXTREME : TEXTURE_NOISE);
        picture luma = naive_luma(t, &image);
        pt_boxes boxes = oracle_detect(t, &detector->model, &(pt_search){.scale_factor = 3}, &luma);
        found += boxes.count;

        char *options = g_strdup_printf("--model '%s' --scale-factor 3 --min-neighbors 0", path);
        outcome listed =
            check_run(t, check_chain(t, "detect %s", options), check_input(t, &image, 1));
        expect_table(t, &listed, boxes);
        pt_chain *chain = check_chain(t, "redact %s --if-none copy --style %s --margin %d", options,
                                      styles[style], margin);
        outcome covered = check_run(t, chain, check_input(t, &image, 1));
        picture expected = naive_redact(t, &image, boxes, style, margin);
        check_same(t, &covered.frames[0], &expected);
        EXPECT(covered.notes == (boxes.count == 0));
        g_free(options);
        check_clean_up(t);
    }
    EXPECT(t->small || found > 10);
    pt_detector_release(detector);
    remove_model(path);
}

static void count_recalls(void *count, pt_log_level level, const char *message) {
    (void)level;
    *(uint64_t *)count += strstr(message, "same picture and search as before") != NULL;
}

/* How many searches `redact` makes with these options. */
static uint64_t searches_for(check *t, const char *path, const picture *image,
                             const char *options) {
    uint64_t recalls = 0;
    pt_context_set_log(t->context, count_recalls, &recalls);
    check_run(t, check_chain(t, "redact --if-none copy --model '%s' %s", path, options),
              check_input(t, image, 1));
    pt_context_set_log(t->context, NULL, NULL);
    return 1 - recalls;
}

CHECK(redact_searches_again_only_if_it_must) {
    if (t->small)
        return;
    char *path = write_model(t);
    picture image = picture_random(t, pt_format_make(90, 60, 1, PT_U8), TEXTURE_NOISE);
    EXPECT(searches_for(t, path, &image, "") == 1);
    EXPECT(searches_for(t, path, &image, "--style fill") == 0);
    EXPECT(searches_for(t, path, &image, "--margin 30") == 0);
    static const char *const changes[] = {"--scale-factor 1.2", "--min-neighbors 1",
                                          "--min-size 0x20", "--max-size 50x40"};
    for (size_t i = 0; i < PT_COUNT(changes); i++) {
        EXPECT(searches_for(t, path, &image, changes[i]) == 1);
        EXPECT(searches_for(t, path, &image, "") == 1);
    }
    ((uint8_t *)image.pixels)[90 * 60 - 1] ^= 1;
    EXPECT(searches_for(t, path, &image, "") == 1);
    image.format = pt_format_make(60, 90, 1, PT_U8);
    EXPECT(searches_for(t, path, &image, "") == 1);

    char *edited = g_strconcat(spot_model, "\n", NULL);
    EXPECT(g_file_set_contents(path, edited, -1, NULL));
    EXPECT(searches_for(t, path, &image, "") == 1);
    g_free(edited);
    remove_model(path);
}

UNIT(detect_parses_a_model_once) {
    const pt_detector *first = pt_detector_open(spot_model, strlen(spot_model), NULL);
    const pt_detector *second = pt_detector_open(spot_model, strlen(spot_model), NULL);
    EXPECT(first && first == second);
    pt_detector_release(first);
    pt_detector_release(second);
}
