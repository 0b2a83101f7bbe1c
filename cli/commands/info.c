#include <inttypes.h>

#include "base/sizes.h"
#include "command.h"
#include "console.h"
#include "info_meaning.h"

static const char *const color_names[] = {
    [PT_GRAY] = "gray", [PT_RGB] = "rgb", [PT_CMYK] = "cmyk", [PT_BANDS] = "bands"};

static json_t *list_metadata(const pt_page_info *page) {
    static const char *const names[] = {"profile", "exif", "text", "geo"};
    const bool present[] = {page->has_profile, page->has_exif, page->has_text, page->has_geo};
    json_t *list = json_array();
    for (size_t i = 0; i < PT_COUNT(names); i++)
        if (present[i])
            json_array_append_new(list, json_string(names[i]));
    return list;
}

static json_t *describe_page(const pt_page_info *page) {
    const pt_format *format = &page->format;
    bool has_dpi = page->x_dpi > 0 && page->y_dpi > 0;
    return json_pack(
        "{sI sI si ss si ss sb si ss? so* so}", "width", (json_int_t)format->width, "height",
        (json_int_t)format->height, "channels", (int)format->channels, "type",
        pt_type_name(format->type), "bits", (int)page->stored_bits, "color",
        color_names[format->color], "alpha", format->alpha, "orientation", (int)page->orientation,
        "compression", page->compression, "dpi",
        has_dpi ? json_pack("[oo]", pt_json_number(page->x_dpi), pt_json_number(page->y_dpi))
                : NULL,
        "metadata", list_metadata(page));
}

static void add_page(json_t *file, const pt_page_info *page, const pt_meaning *meaning,
                     uint64_t frame, uint64_t frames) {
    json_auto_t *fields = describe_page(page);
    cli_add_meaning(fields, &page->format, meaning);
    if (!frame) {
        json_object_set_new(file, "format", json_string(page->codec));
        json_object_set_new(file, "pages", json_integer((json_int_t)page->pages));
        json_object_update(file, fields);
    }
    if (!frame && frames > 1)
        json_object_set_new(file, "each_page", json_array());
    if (frames > 1)
        json_array_append(json_object_get(file, "each_page"), fields);
}

static void append_line(GString *out, const char *path, const pt_page_info *page,
                        const pt_meaning *meaning, uint64_t number) {
    const pt_format *format = &page->format;
    pt_append_printable(out, path);
    if (page->pages > 1)
        g_string_append_printf(out, ": page %" PRIu64 " of %" PRIu64, number, page->pages);
    g_string_append_printf(out, ": %s, %" PRIu64 " x %" PRIu64 ", %u channel%s (%s%s), %s",
                           page->codec, format->width, format->height, format->channels,
                           format->channels > 1 ? "s" : "", color_names[format->color],
                           format->alpha ? " and alpha" : "", pt_type_name(format->type));
    g_string_append_printf(out, ", %u-bit", page->stored_bits);
    if (page->compression)
        g_string_append_printf(out, ", compression %s", page->compression);
    if (page->orientation > 1)
        g_string_append_printf(out, ", orientation %u", page->orientation);
    if (page->x_dpi > 0 && page->y_dpi > 0)
        g_string_append_printf(out, ", %.5g x %.5g dpi", page->x_dpi, page->y_dpi);
    cli_append_meaning(out, format, meaning);
    json_auto_t *metadata = list_metadata(page);
    for (size_t i = 0; i < json_array_size(metadata); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : ", with ",
                               json_string_value(json_array_get(metadata, i)));
    g_string_append_c(out, '\n');
}

typedef struct listing {
    const cli_call *call;
    bool is_many; /* so the JSON is an array */
    size_t described;
} listing;

static bool notice_many(void *user, double done, size_t skipped, size_t total) {
    (void)done, (void)skipped, (void)total;
    return ((listing *)user)->is_many = true;
}

static bool describe(void *user, const char *path, pt_reader *reader, pt_error **error) {
    listing *list = user;
    bool as_json = cli_flag(list->call, "json");
    uint64_t first_page = (uint64_t)pt_setting_number(cli_strings(list->call->for_library), "page"),
             frames = pt_reader_input(reader)->frames;
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *file = json_pack("{so}", "file", pt_json_text(path));
    for (uint64_t frame = 0; frame < frames; frame++) {
        pt_page_info page = {.size = sizeof page};
        pt_meaning meaning = {.size = sizeof meaning};
        if (!pt_reader_describe(reader, frame, &page, error) ||
            !pt_reader_meaning(reader, frame, &meaning, error))
            return false;
        if (as_json)
            add_page(file, &page, &meaning, frame, frames);
        else
            append_line(text, path, &page, &meaning, first_page + frame);
    }
    if (as_json && !list->is_many)
        return cli_print_json(json_incref(file), error) == CLI_DONE;
    if (as_json)
        pt_append_json(g_string_append(text, list->described++ ? ",\n" : "[\n"), json_incref(file));
    return cli_print(text, error) == CLI_DONE;
}

static int run(const cli_call *call, pt_error **error) {
    listing list = {.call = call};
    pt_job_observer observer = cli_job_observer();
    observer.user = &list;
    observer.progress = notice_many;
    bool done = pt_visit_inputs(call->context, cli_strings(call->operands),
                                cli_strings(call->for_library), describe, &list, &observer, error);
    g_autoptr(GString) end = g_string_new(!cli_flag(call, "json") || !list.is_many ? ""
                                          : list.described                         ? "\n]\n"
                                                                                   : "[]\n");
    return cli_print(end, error) == CLI_DONE && done ? CLI_DONE : CLI_FAILED;
}

static const pt_param *const options[] = {&cli_json_option, NULL};

static const cli_command info = {
    .about = {.name = "info",
              .summary = "Describe images from their headers",
              .help = "Prints a line for each page. The JSON is an object for one file, and an "
                      "array of them for a folder or several inputs.",
              .params = options},
    .operands = "INPUT...",
    .groups = CLI_GROUP_READING | CLI_GROUP_INPUTS,
    .run = run,
};

CLI_COMMAND(info)
