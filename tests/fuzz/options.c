/* The command line, one word a line, as far as it goes without touching a file's content. */
#include "arguments.h"
#include "jobs/pattern.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expand_output(const char *const *settings) {
    const char *output = pt_setting(settings, "output");
    pt_inputs inputs;
    pt_inputs_init(&inputs, NULL);
    pt_inputs_add(&inputs, "in/sub/a.png");
    if (output && pt_pattern_check(pt_pattern_of(output), &inputs, NULL)) {
        g_free(pt_pattern_path(pt_pattern_of(output), pt_inputs_at(&inputs, 0), "png", 0));
        g_free(pt_pattern_folder(pt_pattern_of(output)));
    }
    pt_inputs_shard(&inputs, pt_setting(settings, "shard"), NULL);
    pt_inputs_free(&inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) words = g_strsplit(text, "\n", -1);
    cli_call call;
    if (cli_call_parse(&call, (const char *const *)words, NULL))
        expand_output(cli_strings(call.for_library));
    cli_call_free(&call);
    pt_chain *chain = pt_chain_parse(text, NULL);
    pt_chain_free(&chain);
    return 0;
}
