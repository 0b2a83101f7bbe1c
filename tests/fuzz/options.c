/* The command line, one word a line, as far as it goes without touching a file's content. */
#include "arguments.h"
#include "run/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expand_targets(const cli_call *call) {
    static const cli_input input = {.path = "in/sub/a.png", .relative = "sub/a.png"};
    cli_targets targets;
    if (cli_targets_choose(&targets, call, call->operands->len > 1, NULL))
        for (size_t i = 0; i < targets.count; i++)
            g_free(cli_target_path(&targets.list[i], &input));
    g_free(targets.list);
    g_free(cli_output_folder(call));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) words = g_strsplit(text, "\n", -1);
    cli_call call;
    pt_error *error = NULL;
    if (cli_call_parse(&call, words, g_strv_length(words), &error) && call.chain) {
        cli_inputs none = {.list = g_array_new(false, false, sizeof(cli_input))};
        cli_inputs_shard(&none, &call, NULL);
        cli_inputs_free(&none);
        expand_targets(&call);
    }
    pt_error_free(&error);
    cli_call_free(&call);
    return 0;
}
