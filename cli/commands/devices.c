#include <inttypes.h>
#include <pixtally/host.h>

#include "base/sizes.h"
#include "command.h"
#include "console.h"
#include "escape.h"

static const struct {
    uint32_t bit;
    const char *name;
} features[] = {{PT_FEATURE_FP64, "fp64"},
                {PT_FEATURE_DENORMALS, "denormals"},
                {PT_FEATURE_INT64_ATOMICS, "int64-atomics"},
                {PT_FEATURE_NESTING, "device-enqueue"}};

static const char *simd_name(void) {
    static const char *const names[] = {"base", "avx2", "avx512"};
    return names[pt_simd_level()];
}

static void append_features(GString *out, const pt_device_info *device, const char *quote) {
    for (size_t i = 0, shown = 0; i < PT_COUNT(features); i++)
        if (device->features & features[i].bit)
            g_string_append_printf(out, "%s%s%s%s", shown++ ? ", " : "", quote, features[i].name,
                                   quote);
}

static void describe_as_json(GString *out, pt_context *context, size_t count) {
    g_string_append_printf(out,
                           "[\n{\"index\": null, \"name\": \"cpu\", \"type\": \"cpu\", "
                           "\"backend\": \"c\", \"threads\": %u, \"simd\": \"%s\"}",
                           pt_context_threads(context), simd_name());
    for (size_t i = 0; i < count; i++) {
        const pt_device_info *device = pt_context_device(context, i);
        g_string_append_printf(out, ",\n{\"index\": %zu, \"name\": ", i);
        cli_append_json(out, device->name);
        g_string_append_printf(out, ", \"type\": \"%s\", \"backend\": \"opencl\", \"platform\": ",
                               device->is_gpu ? "gpu" : "cpu");
        cli_append_json(out, device->platform);
        cli_append_json(g_string_append(out, ", \"driver\": "), device->driver);
        g_string_append_printf(
            out, ", \"compute_units\": %u, \"memory_bytes\": %" PRIu64 ", \"features\": [",
            device->compute_units, device->global_bytes);
        append_features(out, device, "\"");
        cli_append_json(g_string_append(out, "], \"problem\": "), device->problem);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "\n]\n");
}

static void describe_as_text(GString *out, pt_context *context, size_t count) {
    g_string_append_printf(out, "cpu  The C back end\n     threads: %u, vectors: %s\n",
                           pt_context_threads(context), simd_name());
    for (size_t i = 0; i < count; i++) {
        const pt_device_info *device = pt_context_device(context, i);
        g_string_append_printf(out, "%-4zu %s\n     OpenCL %s of %s, driver %s\n", i, device->name,
                               device->is_gpu ? "GPU" : "CPU", device->platform, device->driver);
        g_string_append_printf(out, "     compute units: %u, memory: %.1f GiB%s",
                               device->compute_units, (double)device->global_bytes / PT_GIB,
                               device->features ? ", features: " : "");
        append_features(out, device, "");
        g_string_append_c(out, '\n');
        if (device->problem)
            g_string_append_printf(out, "     cannot be used: %s\n", device->problem);
    }
}

static int run(const cli_call *call, pt_error **error) {
    size_t count = 0;
    pt_error *missing = NULL;
    if (!pt_context_count_devices(call->context, &count, &missing)) {
        cli_say(CLI_NOTE, "%s", pt_error_message(missing));
        count = 0;
    }
    pt_error_free(&missing);
    g_autoptr(GString) text = g_string_new(NULL);
    (cli_flag(call, "json") ? describe_as_json : describe_as_text)(text, call->context, count);
    return cli_print(text, error);
}

static const pt_param *const options[] = {&cli_json_option, NULL};

static const cli_command devices = {
    .about = {.name = "devices",
              .summary = "List the devices that can run filters",
              .help = "The first word of each entry is its name for --device.",
              .params = options},
    .run = run,
};

CLI_COMMAND(devices)
