#include <inttypes.h>
#include <pixtally/host.h>

#include "base/sizes.h"
#include "command.h"
#include "console.h"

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

static void append_features(GString *out, const pt_device_info *device) {
    for (size_t i = 0, shown = 0; i < PT_COUNT(features); i++)
        if (device->features & features[i].bit)
            g_string_append_printf(out, "%s%s", shown++ ? ", " : "", features[i].name);
}

static json_t *describe_as_json(pt_context *context, size_t count) {
    json_t *list =
        json_pack("[{sn ss ss ss si ss}]", "index", "name", "cpu", "type", "cpu", "backend", "c",
                  "threads", (int)pt_context_threads(context), "simd", simd_name());
    for (size_t i = 0; i < count; i++) {
        const pt_device_info *device = pt_context_device(context, i);
        json_t *present = json_array();
        for (size_t f = 0; f < PT_COUNT(features); f++)
            if (device->features & features[f].bit)
                json_array_append_new(present, json_string(features[f].name));
        json_array_append_new(list, json_pack("{si so ss ss so so si sI so so}", "index", (int)i,
                                              "name", pt_json_text(device->name), "type",
                                              device->is_gpu ? "gpu" : "cpu", "backend", "opencl",
                                              "platform", pt_json_text(device->platform), "driver",
                                              pt_json_text(device->driver), "compute_units",
                                              (int)device->compute_units, "memory_bytes",
                                              (json_int_t)device->global_bytes, "features", present,
                                              "problem", pt_json_text(device->problem)));
    }
    return list;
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
        append_features(out, device);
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
    if (cli_flag(call, "json"))
        return cli_print_json(describe_as_json(call->context, count), error);
    g_autoptr(GString) text = g_string_new(NULL);
    describe_as_text(text, call->context, count);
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
