#include <inttypes.h>

#include "base/sizes.h"
#include "command.h"
#include "console.h"
#include "escape.h"
#include "inputs.h"

static const char *const color_names[] = {
    [PT_GRAY] = "gray", [PT_RGB] = "rgb", [PT_CMYK] = "cmyk", [PT_BANDS] = "bands"};

static void append_metadata(GString *out, const pt_page_info *page, const char *before,
                            const char *quote) {
    static const char *const names[] = {"profile", "exif", "text", "geo"};
    const bool present[] = {page->has_profile, page->has_exif, page->has_text, page->has_geo};
    for (size_t i = 0, shown = 0; i < PT_COUNT(names); i++)
        if (present[i])
            g_string_append_printf(out, "%s%s%s%s", shown++ ? ", " : before, quote, names[i],
                                   quote);
}

static void append_fields(GString *out, const pt_page_info *page) {
    const pt_format *format = &page->format;
    g_string_append_printf(out,
                           "\"width\": %" PRIu64 ", \"height\": %" PRIu64 ", \"channels\": %u, "
                           "\"type\": \"%s\", \"bits\": %u, \"color\": \"%s\", \"alpha\": %s, "
                           "\"orientation\": %u, \"compression\": ",
                           format->width, format->height, format->channels,
                           pt_type_name(format->type), page->stored_bits,
                           color_names[format->color], format->alpha ? "true" : "false",
                           page->orientation);
    cli_append_json(out, page->compression);
    if (page->x_dpi > 0 && page->y_dpi > 0) {
        cli_append_json_real(g_string_append(out, ", \"dpi\": ["), page->x_dpi);
        cli_append_json_real(g_string_append(out, ", "), page->y_dpi);
        g_string_append_c(out, ']');
    }
    append_metadata(g_string_append(out, ", \"metadata\": ["), page, "", "\"");
    g_string_append_c(out, ']');
}

static void append_json(GString *out, const char *path, const pt_page_info *page, uint64_t frame,
                        uint64_t frames) {
    if (!frame) {
        cli_append_json(g_string_append(out, "{\"file\": "), path);
        g_string_append_printf(out, ", \"format\": \"%s\", \"pages\": %" PRIu64 ", ", page->codec,
                               page->pages);
        append_fields(out, page);
    }
    if (frames > 1) {
        append_fields(g_string_append(out, frame ? ",\n  {" : ", \"each_page\": [\n  {"), page);
        g_string_append(out, frame + 1 < frames ? "}" : "}]");
    }
    if (frame + 1 == frames)
        g_string_append_c(out, '}');
}

static void append_line(GString *out, const char *path, const pt_page_info *page, uint64_t number) {
    const pt_format *format = &page->format;
    cli_append_printable(out, path);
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
    append_metadata(out, page, ", with ", "");
    g_string_append_c(out, '\n');
}

static bool describe(GString *out, const cli_call *call, const char *path, pt_error **error) {
    pt_reader *reader = cli_open_image(call, path, error);
    uint64_t frames = reader ? pt_reader_input(reader)->frames : 0;
    bool described = reader;
    for (uint64_t frame = 0; described && frame < frames; frame++) {
        pt_page_info page = {.size = sizeof page};
        described = pt_reader_describe(reader, frame, &page, error);
        if (described && cli_flag(call, "json"))
            append_json(out, path, &page, frame, frames);
        else if (described)
            append_line(out, path, &page, frame + (uint64_t)cli_number(call, "page"));
    }
    pt_reader_close(&reader);
    return described;
}

static int describe_all(const cli_call *call, const cli_inputs *inputs, pt_error **error) {
    bool json = cli_flag(call, "json"), array = json && inputs->several;
    size_t shown = 0;
    g_autoptr(GString) text = g_string_new(array ? "[" : "");
    for (size_t i = 0; i < inputs->list->len; i++) {
        size_t start = text->len;
        pt_error *problem = NULL;
        g_string_append(text, !array ? "" : shown ? ",\n" : "\n");
        if (!describe(text, call, cli_input_at(inputs, i)->path, &problem)) {
            cli_say(CLI_ERROR, "%s", pt_error_message(problem));
            pt_error_free(&problem);
            g_string_truncate(text, start);
            continue;
        }
        if (cli_print(text, error) != CLI_DONE)
            return CLI_FAILED;
        g_string_truncate(text, 0);
        shown++;
    }
    g_string_append(text, array ? "\n]\n" : json && shown ? "\n" : "");
    int status = cli_print(text, error);
    return shown < inputs->list->len || inputs->unreadable ? CLI_FAILED : status;
}

static int run(const cli_call *call, pt_error **error) {
    cli_inputs inputs;
    bool ready = cli_inputs_gather(&inputs, call, NULL, error) &&
                 (inputs.list->len ||
                  pt_fail(error, PT_ERROR_ARGUMENT, "info needs an input: a file or a folder")) &&
                 cli_inputs_shard(&inputs, call, error);
    int status = ready ? describe_all(call, &inputs, error) : CLI_FAILED;
    cli_inputs_free(&inputs);
    return status;
}

static const pt_param *const options[] = {&cli_json_option, NULL};

static const cli_command info = {
    .about = {.name = "info",
              .summary = "Describe images from their headers",
              .help = "Prints a line for each page. The JSON is an object for one file, and an "
                      "array of them for a folder or several inputs.",
              .params = options},
    .operands = "INPUT...",
    .groups = CLI_GROUP_PAGE | CLI_GROUP_INPUTS,
    .run = run,
};

CLI_COMMAND(info)
