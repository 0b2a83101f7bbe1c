/* The text of the help, the man page and the reference. */
#include "base/sizes.h"
#include "base/text.h"
#include "command.h"
#include "help/help.h"
#include "help/page.h"

#define TAGLINE "image filters with the same bits on every device"

static const char synopsis[] =
    "pixtally COMMAND [OPTIONS] [then COMMAND [OPTIONS]]... INPUT... [-o OUTPUT]";

static const char examples[] =
    "pixtally resize --fit 1600 photos/ -o web/ --format webp --drop private\n"
    "pixtally enhance dark.jpg -o bright.jpg\n"
    "pixtally redact photos/ -o public/\n"
    "pixtally deskew then even-lighting then trim scans/ --join -o book.tif\n"
    "pixtally threshold then label --split then measure plate/ -o nuclei.csv\n"
    "pixtally compare golden/ rendered/ --perceptual --report report/";

static const char *const rules[] = {
    "Options and inputs come in any order, and a filter's options belong to the command before "
    "them. An input is a PNG, TIFF, JPEG, WebP, AVIF, HEIC or NPY file, a folder of them, or - for "
    "standard input.",
    "An output's format comes from its extension or from --format. An output folder mirrors the "
    "inputs. Tables go to standard output as CSV, or to -o as CSV, JSON, NPY or a plot in PNG or "
    "SVG. An old file is replaced only once the new one is complete.",
};

static const char *const statuses[][2] = {
    {"0", "Done."},
    {"1", "compare found differences."},
    {"2", "An error. In a batch, the other files were still processed."},
};

static const char *const variables[][2] = {
    {"PIXTALLY_DEVICE", "The default of --device."},
    {"PIXTALLY_PLUGIN_PATH", "Folders with more filters, separated by colons."},
    {"PIXTALLY_MODEL_PATH", "Folders with more models for detect and redact, separated by colons."},
    {"PIXTALLY_CACHE", "The folder for compiled OpenCL programs, or off."},
    {"PIXTALLY_OPENCL_LIBRARY", "An OpenCL loader to use in place of libOpenCL.so.1."},
    {"PIXTALLY_SIMD", "base, avx2 or avx512: the best vector instructions that may be used."},
    {"TMPDIR", "Where pixels and rows wait when they do not fit in memory."},
};

static void append_placeholder(GString *term, const pt_param *option) {
    static const char *const by_type[] = {
        [PT_PARAM_INT] = "N",      [PT_PARAM_REAL] = "X",      [PT_PARAM_TEXT] = "TEXT",
        [PT_PARAM_SIZE] = "WxH",   [PT_PARAM_RANGE] = "LO:HI", [PT_PARAM_IMAGE] = "FILE",
        [PT_PARAM_TABLE] = "FILE",
    };
    if (option->type == PT_PARAM_CHOICE)
        for (const char *const *choice = option->choices; *choice; choice++)
            g_string_append_printf(term, "%c%s", choice == option->choices ? ' ' : '|', *choice);
    else if (option->type != PT_PARAM_BOOL)
        g_string_append_printf(term, " %s",
                               option->placeholder ? option->placeholder : by_type[option->type]);
}

static void append_limits(GString *text, const pt_param *option) {
    /* Beyond this a limit only guards the arithmetic, and would be noise. */
    const double notable = 1e5;
    char low[PT_REAL_TEXT_SIZE], high[PT_REAL_TEXT_SIZE];
    if ((option->type == PT_PARAM_INT || option->type == PT_PARAM_REAL) &&
        !(option->flags & PT_PARAM_NODATA) && option->minimum > -notable &&
        option->maximum < notable)
        g_string_append_printf(text, " From %s to %s.", pt_real_text(option->minimum, low),
                               pt_real_text(option->maximum, high));
}

static void describe_option(const cli_markup *markup, GString *out, const pt_param *option) {
    g_autoptr(GString) term = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(option->help);
    bool on = false;
    if (option->type == PT_PARAM_BOOL && option->default_value)
        pt_parse_bool(option->default_value, &on);
    if (cli_option_letter(option))
        g_string_printf(term, "-%c, ", cli_option_letter(option));
    g_string_append_printf(term, "--%s", option->key);
    append_placeholder(term, option);
    append_limits(text, option);
    if (option->flags & PT_PARAM_REQUIRED)
        g_string_append(text, " Required.");
    else if (on)
        g_string_append_printf(text, " On, unless --no-%s is given.", option->key);
    else if (option->default_value && option->type != PT_PARAM_BOOL &&
             option->type != PT_PARAM_TABLE)
        g_string_append_printf(text, " Default: %s.", option->default_value);
    markup->item(out, term->str, text->str);
}

/* Those of `hiding`, if it is given, have been described already. */
static void describe_shared_options(const cli_markup *markup, GString *out, unsigned groups,
                                    const pt_descriptor *hiding) {
    markup->list(out, "Option");
    for (unsigned group = 1; group <= groups; group <<= 1)
        for (const pt_param *const *option = cli_group_options(group); groups & group && *option;
             option++)
            if (!hiding || !pt_option_find(hiding->params, (*option)->key))
                describe_option(markup, out, *option);
}

static char *usage_of(const pt_descriptor *about) {
    const cli_command *command = cli_command_of(about);
    const char *operands = about->flags & PT_FILTER_GENERATES ? "[POINTS]..." : "INPUT...";
    const char *output = about->table ? " [-o OUTPUT]" : " -o OUTPUT";
    if (command) {
        operands = command->operands;
        output = "";
    }
    return g_strdup_printf("pixtally %s [OPTIONS]%s%s%s", about->name, operands ? " " : "",
                           operands ? operands : "", output);
}

static void describe_command(const cli_markup *markup, GString *out, const pt_descriptor *about) {
    g_autofree char *usage = usage_of(about);
    g_autofree char *summary =
        g_strconcat(about->summary ? about->summary : about->name, ".", NULL);
    markup->code(out, usage);
    markup->paragraph(out, summary);
    if (about->help)
        markup->paragraph(out, about->help);
    bool listed = false;
    for (const pt_param *const *option = about->params; option && *option; option++) {
        if ((*option)->type == PT_PARAM_POINTS)
            continue;
        if (!listed && markup == &cli_plain)
            markup->section(out, "Options");
        if (!listed)
            markup->list(out, "Option");
        listed = true;
        describe_option(markup, out, *option);
    }
}

static void describe_usage(const cli_markup *markup, GString *out, const char *title) {
    markup->section(out, title);
    markup->code(out, synopsis);
    for (size_t i = 0; i < PT_COUNT(rules); i++)
        markup->paragraph(out, rules[i]);
}

static void describe_pairs(const cli_markup *markup, GString *out, const char *title,
                           const char *kind, const char *const (*pairs)[2], size_t count) {
    markup->section(out, title);
    markup->list(out, kind);
    for (size_t i = 0; i < count; i++)
        markup->item(out, pairs[i][0], pairs[i][1]);
}

static void describe_everything(const cli_markup *markup, GString *out) {
    describe_usage(markup, out, "Synopsis");
    markup->section(out, "Examples");
    markup->code(out, examples);
    markup->section(out, "Shared options");
    describe_shared_options(markup, out, CLI_GROUP_ALL, NULL);
    markup->section(out, "Commands");
    const pt_descriptor *about;
    for (size_t i = 0; (about = cli_about_at(i)); i++) {
        markup->subsection(out, about->name);
        describe_command(markup, out, about);
    }
    describe_pairs(markup, out, "Exit status", "Status", statuses, PT_COUNT(statuses));
    describe_pairs(markup, out, "Environment", "Variable", variables, PT_COUNT(variables));
}

static void describe_overview(GString *out) {
    cli_plain.paragraph(out, "Pixtally: " TAGLINE ".");
    describe_usage(&cli_plain, out, "Usage");
    cli_plain.section(out, "Examples");
    cli_plain.code(out, examples);
    cli_plain.section(out, "Commands");
    const pt_descriptor *about;
    for (size_t i = 0; (about = cli_about_at(i)); i++)
        cli_plain.item(out, about->name, about->summary ? about->summary : "");
    cli_plain.section(out, "Shared options");
    describe_shared_options(&cli_plain, out, CLI_GROUP_ALL, NULL);
    cli_plain.paragraph(out, "'pixtally COMMAND --help' describes a command's own options.");
}

void cli_help(GString *out, const pt_descriptor *about) {
    if (!about) {
        describe_overview(out);
        return;
    }
    unsigned groups = cli_groups_of(about);
    if (!(about->flags & PT_FILTER_MAKES_IMAGE) && !cli_command_of(about))
        groups &= ~(unsigned)(CLI_GROUP_ENCODING | CLI_GROUP_SAMPLES);
    cli_plain.section(out, "Usage");
    describe_command(&cli_plain, out, about);
    cli_plain.section(out, "Shared options");
    describe_shared_options(&cli_plain, out, groups, about);
}

void cli_man_page(GString *out) {
    g_string_append(out, ".TH PIXTALLY 1 \"\" \"Pixtally " PT_VERSION "\" \"User Commands\"\n"
                         ".SH NAME\npixtally \\- " TAGLINE "\n");
    describe_everything(&cli_roff, out);
}

void cli_markdown_reference(GString *out) {
    g_string_append(out, "# Command reference\n\nThis page is generated: `build/cli/pixtally help "
                         "--as markdown > docs/reference.md`.\n");
    describe_everything(&cli_markdown, out);
}
