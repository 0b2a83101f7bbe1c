/* The measure filter, against sums over each object's pixels. */
#include "objects.h"

enum { LABEL, AREA, PERIMETER, X, Y, LEFT, TOP, WIDTH, HEIGHT, SHAPE_COLUMNS };
enum { MEAN, DEVIATION, LEAST, GREATEST, SUM, CHANNEL_COLUMNS };

static bool is_on_outline(plane labels, int64_t x, int64_t y, uint32_t label) {
    int alike = 0;
    for (int i = 1; i < 9; i += 2)
        alike += plane_get(labels, x + i % 3 - 1, y + i / 3 - 1) == label;
    return plane_get(labels, x, y) == label && alike < 4;
}

/* By Benkrid and Crookes's code: 1 for the pixel, 2 for each side and 10 for each corner. */
static double outline_length(plane labels, int64_t x, int64_t y, uint32_t label) {
    int code = 0;
    for (int i = 0; i < 9; i++)
        if (is_on_outline(labels, x + i % 3 - 1, y + i / 3 - 1, label))
            code += i == 4 ? 1 : i % 2 ? 2 : 10;
    if (code < 30 && (code % 10 == 5 || code % 10 == 7))
        return 1;
    if (code == 21 || code == 33)
        return sqrt(2);
    return code == 13 || code == 23 ? (1 + sqrt(2)) / 2 : 0;
}

static bool is_near(double actual, long double expected, long double scale) {
    return actual == (double)expected || fabsl(actual - expected) <= 1e-13L * scale ||
           (isnan(actual) && isnan(expected));
}

/* The indices of one object's pixels, in raster order. */
typedef struct object {
    int64_t *pixels, area;
} object;

static void check_shape(check *t, plane labels, object own, const cell *row) {
    int64_t left = labels.width, right = 0, top = own.pixels[0] / labels.width, bottom = 0;
    int64_t x_sum = 0, y_sum = 0;
    long double perimeter = 0;
    for (int64_t i = 0; i < own.area; i++) {
        int64_t x = own.pixels[i] % labels.width, y = bottom = own.pixels[i] / labels.width;
        left = pt_min(left, x);
        right = pt_max(right, x);
        x_sum += x;
        y_sum += y;
        perimeter += outline_length(labels, x, y, plane_get(labels, x, y));
    }
    EXPECT(row[AREA].i == own.area && is_near(row[PERIMETER].f, perimeter, perimeter));
    EXPECT(row[X].f == (double)x_sum / (double)own.area);
    EXPECT(row[Y].f == (double)y_sum / (double)own.area);
    EXPECT(row[LEFT].i == left && row[WIDTH].i == right + 1 - left);
    EXPECT(row[TOP].i == top && row[HEIGHT].i == bottom + 1 - top);
}

static void check_channel(check *t, const picture *image, const pt_meaning *meaning, uint32_t c,
                          object own, const cell *row) {
    long double *samples = check_alloc(t, own.area, sizeof *samples);
    long double sum = 0, squares = 0, least = NAN, greatest = NAN;
    size_t count = 0;
    for (int64_t i = 0; i < own.area; i++)
        if (is_present_at(image, meaning, own.pixels[i] * image->format.channels + c))
            samples[count++] = any_sample(image, own.pixels[i] * image->format.channels + c);
    for (size_t i = 0; i < count; i++) {
        sum += samples[i];
        least = fminl(least, samples[i]);
        greatest = fmaxl(greatest, samples[i]);
    }
    for (size_t i = 0; i < count; i++)
        squares += (samples[i] - sum / count) * (samples[i] - sum / count);
    long double scale = fmaxl(fabsl(least), fabsl(greatest)) + 1e-300L;
    scale = isfinite(scale) ? scale : 0;
    EXPECT(is_near(row[LEAST].f, least, 0) && is_near(row[GREATEST].f, greatest, 0));
    EXPECT(is_near(row[MEAN].f, sum / count, scale));
    EXPECT(is_near(row[DEVIATION].f, sqrtl(squares / count), scale));
    EXPECT(pt_type_is_float(image->format.type) ? is_near(row[SUM].f, sum, scale * count)
                                                : row[SUM].u == (uint64_t)(__int128)sum);
}

/* `factor` takes the labels of the plane to those of the table. */
static void check_table(check *t, const gathered *table, plane labels, uint64_t factor,
                        const picture *image, const pt_meaning *meaning) {
    int64_t pixels = labels.width * labels.height;
    object *objects = check_alloc(t, pixels + 1, sizeof *objects);
    int64_t *indices = check_alloc(t, pixels, sizeof *indices);
    for (int64_t i = 0; i < pixels; i++)
        objects[labels.values[i]].area++;
    for (object *own = objects; own <= objects + pixels; own++) {
        own->pixels = indices;
        indices += own->area;
        own->area = 0;
    }
    for (int64_t i = 0; i < pixels; i++)
        objects[labels.values[i]].pixels[objects[labels.values[i]].area++] = i;

    EXPECT(table->columns == SHAPE_COLUMNS + CHANNEL_COLUMNS * image->format.channels);
    uint64_t rows = 0;
    for (int64_t label = 1; label <= pixels && objects[label].area; label++) {
        EXPECT(rows < table->rows);
        const cell *row = table->cells + rows++ * table->columns;
        EXPECT(row[LABEL].u == label * factor);
        check_shape(t, labels, objects[label], row);
        for (size_t c = 0; c < image->format.channels; c++)
            check_channel(t, image, meaning, c, objects[label],
                          row + SHAPE_COLUMNS + CHANNEL_COLUMNS * c);
    }
    EXPECT(rows == table->rows);
}

/* Objects that touch, and whose parts may lie apart. */
static plane patchwork(check *t, plane mask) {
    plane labels = plane_new(t, mask.width, mask.height);
    int64_t side = random_between(t, 1, 9);
    uint64_t count = pt_min(mask.width * mask.height, 23);
    EACH_PIXEL(mask) {
        plane_set(labels, x, y,
                  plane_get(mask, x, y) * (1 + (x / side * 7 + (x + y) / side * 3) % count));
    }
    keep_objects(t, labels, 0, UINT64_MAX, false);
    return labels;
}

enum { AFTER_LABEL, OF_MASK, OF_PATCHWORK };

static void check_measures(check *t, plane mask, int way, uint32_t channels, pt_type type) {
    check_case(t, "way %d, %d x %d, %u channels of %s", way, (int)mask.width, (int)mask.height,
               channels, pt_type_name(type));
    picture image = picture_random(t, pt_format_make(mask.width, mask.height, channels, type),
                                   random_between(t, TEXTURE_FLAT, TEXTURE_EXTREME));
    leave_room_for_sums(&image);
    pt_meaning meaning = add_gaps(t, &image, random_bits(t) % 3 ? 0 : PT_MEANING_NODATA);
    plane labels = way == OF_PATCHWORK ? patchwork(t, mask) : flood(t, mask, 1, true);
    uint64_t factor = way == OF_PATCHWORK ? 1000000007000 : 1;
    picture input = mask_picture(t, mask, 1, way == OF_PATCHWORK ? PT_I64 : PT_U8, 255, 0);
    for (size_t i = 0; way == OF_PATCHWORK && i < sample_count(&input); i++)
        set_whole_sample(&input, i, (__int128)labels.values[i] * factor);

    pt_chain *chain = check_chain(t, "%smeasure", way == AFTER_LABEL ? "label then " : "");
    EXPECT(pt_filter_set_input(pt_chain_filter(chain, pt_chain_length(chain) - 1), "image",
                               input_with_meanings(t, &image, &meaning, 1), NULL));
    outcome result = check_run(t, chain, check_input(t, &input, 1));
    check_table(t, outcome_table(t, &result, "objects"), labels, factor, &image, &meaning);
    check_clean_up(t);
}

CHECK(measure_matches_oracle) {
    for (unsigned round = 0; round < (t->small ? 3 : 20) * t->effort; round++) {
        /* Most rounds have the types that a device measures itself. */
        pt_type type = round % 2 ? round / 2 % PT_TYPE_COUNT : random_between(t, PT_U8, PT_I16);
        plane mask = round == 4 ? random_mask(t, 66000, 2, DISCS) : mask_for_round(t, round);
        check_measures(t, mask, (int)round % 3, random_between(t, 1, 5), type);
    }
    const pt_device_info *device = pt_queue_device(t->queue);
    for (int way = 0; device && device->is_gpu && !t->small && way < 3; way++)
        check_measures(t, random_mask(t, 1200, 700, way ? SPIRAL : DISCS), way, 3, PT_U16);
}

CHECK(measure_reads_the_input_of_the_chain) {
    for (unsigned round = 0; round < (t->small ? 1 : 8) * t->effort; round++) {
        plane mask = mask_for_round(t, 5 * round + 5);
        picture image = mask_picture(t, mask, 1, PT_U16, 1, 0);
        for (size_t i = 0; i < sample_count(&image); i++)
            set_whole_sample(&image, i, mask.values[i] * random_between(t, 1, UINT16_MAX));
        outcome result =
            check_run(t, check_chain(t, "label then measure"), check_input(t, &image, 1));
        check_table(t, outcome_table(t, &result, "objects"), flood(t, mask, 1, true), 1, &image,
                    &(pt_meaning){.size = sizeof(pt_meaning)});
        check_clean_up(t);
    }
}
