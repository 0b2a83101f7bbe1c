/* `pixtally-check bench`: times chains and primitives beside a plain copy. */
#include "measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "runtime/context.h"

static const char usage[] =
    "usage: pixtally-check bench [OPTION VALUE | CHAIN | NAME]...\n"
    "Each chain (\"max-pool --size 2\") or primitive's name is timed with the options before it.\n"
    "  --device NAME   cpu (the default), opencl, gpu, auto or an index\n"
    "  --threads N\n"
    "  --size WxH      (8192x8192)\n"
    "  --type TYPE     u8 (the default), u16, i32, f32...\n"
    "  --channels N    (1)\n"
    "  --data KIND     flat, few, smooth (the default), noise, or a file of raw samples\n"
    "  --memory WHERE  a chain's input and result: resident (the default), pinned or pageable\n"
    "  --seconds S     to repeat for (0.2)\n"
    "  --save FILE     write the next result's raw values\n"
    "  --profile       print each kernel's time\n"
    "  --json          one object a line\n"
    "Times are medians in ms: `host` by the host's clock, `span` from the first kernel's start to "
    "the\n"
    "last one's end, `kernels` their sum, and `copy` for a copy that moves as many bytes.\n";

enum { DEVICE, THREADS, SIZE, TYPE, CHANNELS, DATA, MEMORY, SECONDS, SAVE, OPTION_COUNT };
enum { MAX_BENCHES = 64 };

static const char *const keys[] = {"--device", "--threads", "--size",    "--type", "--channels",
                                   "--data",   "--memory",  "--seconds", "--save"};
static const char *options[] = {"cpu",    NULL,       "8192x8192", "u8", "1",
                                "smooth", "resident", "0.2",       NULL};
static bool profiles, prints_json;
static const char *current;
static FILE *saved;

static struct {
    const char *name;
    void (*run)(check *t, const picture *input);
} benches[MAX_BENCHES];
static size_t bench_count;

void harness_add_bench(const char *name, void (*run)(check *t, const picture *input)) {
    if (bench_count == MAX_BENCHES)
        abort();
    benches[bench_count].name = name;
    benches[bench_count++].run = run;
}

void bench_result(check *t, const void *data, size_t bytes) {
    if (saved)
        EXPECT(fwrite(data, 1, bytes, saved) == bytes);
}

typedef struct copies {
    pt_buffer *from[BENCH_COPIES], *to[BENCH_COPIES];
    size_t bytes;
} copies;

static void copy_once(check *t, void *user, unsigned copy) {
    const copies *buffers = user;
    pt_buffer_copy(t->queue, buffers->to[copy], 0, buffers->from[copy], 0, buffers->bytes);
}

static measurement measure_copy(check *t, uint64_t moved) {
    copies buffers = {.bytes = pt_round_up(pt_max(moved / 2, 1), 16)};
    for (size_t i = 0; i < BENCH_COPIES; i++) {
        buffers.from[i] = pt_buffer_new(t->queue, buffers.bytes);
        buffers.to[i] = pt_buffer_new(t->queue, buffers.bytes);
        pt_buffer_zero(t->queue, buffers.from[i], 0, buffers.bytes);
    }
    measurement result = measure(t, copy_once, &buffers, strtod(options[SECONDS], NULL));
    for (size_t i = 0; i < BENCH_COPIES; i++) {
        pt_buffer_free(t->queue, &buffers.from[i]);
        pt_buffer_free(t->queue, &buffers.to[i]);
    }
    return result;
}

void bench_measure(check *t, uint64_t bytes, bench_work work, void *user) {
    measurement ours = measure(t, work, user, strtod(options[SECONDS], NULL));
    measurement copy = measure_copy(t, bytes);
    bool on_device = ours.span > 0;
    double time = on_device ? ours.span : ours.host, floor = on_device ? copy.span : copy.host;
    if (prints_json) {
        printf("{\"device\": \"%s\", \"bytes\": %" PRIu64 ", \"host\": %.5f, \"span\": %.5f, "
               "\"kernels\": %.5f, \"copy\": %.5f}\n",
               check_device_name(t), bytes, 1e3 * ours.host, 1e3 * ours.span, 1e3 * ours.busy,
               1e3 * floor);
    } else {
        printf("%s | %s %sx%s %s %s | host %.4f", current, options[SIZE], options[TYPE],
               options[CHANNELS], options[DATA], options[MEMORY], 1e3 * ours.host);
        if (on_device)
            printf(" span %.4f kernels %.4f", 1e3 * ours.span, 1e3 * ours.busy);
        printf(" copy %.4f (%.0f%%) | %s\n", 1e3 * floor, 100 * floor / time, check_device_name(t));
    }
    for (size_t i = 0; profiles && i < ours.kernel_count; i++)
        printf("    %-32s %.4f in %.0f\n", ours.kernels[i].name, 1e3 * ours.kernels[i].seconds,
               ours.kernels[i].launches);
    fflush(stdout);
}

typedef struct chain_bench {
    const pt_chain *chain;
    pt_image *inputs[BENCH_COPIES], *results[BENCH_COPIES];
    bool makes_image;
    pt_observer observer;
} chain_bench;

static void run_chain(check *t, void *user, unsigned copy) {
    chain_bench *bench = user;
    const pt_input *input = pt_image_input(bench->inputs[copy]);
    pt_error *error = NULL;
    if (bench->makes_image)
        pt_apply(t->context, bench->chain, input, &bench->results[copy], &bench->observer, &error);
    else
        pt_run(t->context, bench->chain, input, NULL, &bench->observer, &error);
    check_no_error(t, error);
}

static bool drop_table(void *user, const pt_table *table, pt_error **error) {
    (void)user, (void)table, (void)error;
    return true;
}

static bool save_table(void *user, const pt_table *table, pt_error **error) {
    (void)error;
    for (uint64_t row = 0; row < table->rows; row++)
        for (const pt_column *each = table->columns; each < table->columns + table->column_count;
             each++)
            bench_result(user, (const char *)each->values + row * each->stride, sizeof(cell));
    return true;
}

/* An image where --memory asks for it, with the picture's pixels if there is one. */
static pt_image *place(check *t, const pt_format *format, const picture *content) {
    pt_error *error = NULL;
    pt_image *image = NULL;
    if (strcmp(options[MEMORY], "pinned") == 0)
        image = pt_image_new(t->context, format, &error);
    else if (strcmp(options[MEMORY], "pageable") == 0)
        image = pt_image_wrap(format, picture_new(t, *format).pixels, 0, &error);
    if (content) {
        pt_image *source = pt_image_wrap(format, content->pixels, 0, &error);
        pt_apply(t->context, check_chain(t, " "), pt_image_input(source), &image, NULL, &error);
        pt_image_free(&source);
    }
    check_no_error(t, error);
    return image;
}

static uint64_t bytes_of(const pt_format *format) {
    return pt_format_row_bytes(format) * format->height;
}

static void bench_chain(check *t, const picture *input) {
    chain_bench bench = {check_chain(t, "%s", current),
                         .observer = {sizeof(pt_observer), t, .table = drop_table}};
    size_t length = pt_chain_length(bench.chain);
    bench.makes_image =
        !length || pt_filter_descriptor(pt_chain_filter(bench.chain, length - 1))->flags &
                       PT_FILTER_MAKES_IMAGE;
    for (size_t i = 0; i < BENCH_COPIES; i++)
        bench.inputs[i] = place(t, &input->format, input);
    /* Only a run tells the size of some results, such as a trimmed page. */
    run_chain(t, &bench, 0);
    pt_format output = bench.makes_image ? *pt_image_format(bench.results[0]) : input->format;
    pt_image_free(&bench.results[0]);
    for (size_t i = 0; i < BENCH_COPIES && bench.makes_image; i++)
        bench.results[i] = place(t, &output, NULL);
    bench_measure(t, bytes_of(&input->format) + (bench.makes_image ? bytes_of(&output) : 0),
                  run_chain, &bench);
    if (saved && bench.makes_image) {
        picture result = picture_new(t, output);
        EXPECT(pt_image_read(bench.results[0], result.pixels, 0, NULL));
        bench_result(t, result.pixels, bytes_of(&output));
    } else if (saved) {
        bench.observer.table = save_table;
        run_chain(t, &bench, 0);
    }
    for (size_t i = 0; i < BENCH_COPIES; i++) {
        pt_image_free(&bench.inputs[i]);
        pt_image_free(&bench.results[i]);
    }
}

static picture make_input(check *t) {
    static const char *const looks[] = {"flat", "few", "smooth", "noise", "extreme"};
    unsigned type = 0;
    while (type < PT_TYPE_COUNT && strcmp(options[TYPE], pt_type_name((pt_type)type)) != 0)
        type++;
    char *rest;
    uint64_t width = strtoull(options[SIZE], &rest, 10);
    pt_format format =
        pt_format_make(width, *rest ? strtoull(rest + 1, NULL, 10) : width,
                       (uint32_t)strtoul(options[CHANNELS], NULL, 10), (pt_type)type);
    pt_error *error = NULL;
    pt_format_check(&format, &error);
    check_no_error(t, error);
    for (size_t look = 0; look < PT_COUNT(looks); look++)
        if (strcmp(options[DATA], looks[look]) == 0)
            return picture_random(t, format, (texture)look);
    picture input = picture_new(t, format);
    FILE *file = fopen(options[DATA], "rb");
    EXPECT(file && fread(input.pixels, bytes_of(&format), 1, file) == 1);
    fclose(file);
    return input;
}

static void run_named(check *t, const picture *input) {
    size_t i = 0;
    while (i < bench_count && strcmp(benches[i].name, current) != 0)
        i++;
    saved = options[SAVE] ? fopen(options[SAVE], "wb") : NULL;
    EXPECT(saved || !options[SAVE]);
    (i < bench_count ? benches[i].run : bench_chain)(t, input);
    EXPECT(!saved || fclose(saved) == 0);
    options[SAVE] = NULL;
    check_clean_up(t);
}

static void open_context(check *t) {
    check_open(t, options[DEVICE], options[THREADS]);
    /* `auto` is timed as in a process where earlier work has opened the GPU. */
    if (t->context->choice == PT_CHOICE_AUTO) {
        pt_device *device = pt_context_choose_device(t->context, PT_CHOICE_GPU, NULL);
        t->context->automatic.device = device;
        t->context->automatic.state = device ? PT_AUTO_OPEN : PT_AUTO_NONE;
    }
}

int bench_main(int count, char **words) {
    check t = {.effort = 1};
    picture input = {0};
    for (int i = 1; i < count; i++) {
        size_t key = 0;
        while (key < OPTION_COUNT && strcmp(words[i], keys[key]) != 0)
            key++;
        if (key < OPTION_COUNT && i + 1 < count) {
            options[key] = words[++i];
            if (key <= THREADS)
                check_close(&t);
            if (key >= SIZE && key <= DATA)
                input.format.width = 0;
        } else if (strcmp(words[i], "--profile") == 0) {
            profiles = true;
        } else if (strcmp(words[i], "--json") == 0) {
            prints_json = true;
        } else if (words[i][0] == '-') {
            fputs(usage, stderr);
            return 2;
        } else {
            current = words[i];
            check_start("bench", 1);
            if (!t.context)
                open_context(&t);
            if (!input.format.width) {
                /* Kept for the next row, as making it takes longer than timing it. */
                picture made = make_input(&t);
                pt_free(input.pixels);
                input = (picture){made.format, pt_alloc(bytes_of(&made.format), 1, NULL)};
                if (!input.pixels)
                    check_fail(&t, "out of memory");
                memcpy(input.pixels, made.pixels, bytes_of(&made.format));
            }
            run_named(&t, &input);
        }
    }
    pt_free(input.pixels);
    check_close(&t);
    return 0;
}
