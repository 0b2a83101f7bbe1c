/* A filter that is a chain of others. */
#include <pixtally/plugin.h>

static bool compose(const pt_filter *filter, pt_chain *parts, pt_error **error) {
    pt_filter *pool =
        pt_chain_add(parts, "equalize", error) ? pt_chain_add(parts, "max-pool", error) : NULL;
    return pool && pt_filter_set(pool, "size", pt_filter_text(filter, "shrink"), error);
}

static const pt_param shrink = {
    .size = sizeof shrink,
    .key = "shrink",
    .help = "How many times smaller the preview is.",
    .type = PT_PARAM_INT,
    .default_value = "4",
    .minimum = 1,
    .maximum = 1000,
};

/* `equalize` has an image parameter with this key, and so gets it. */
static const pt_param mask = {
    .size = sizeof mask,
    .key = "mask",
    .help = "Brighten only where this image is not zero.",
    .type = PT_PARAM_IMAGE,
    .flags = PT_PARAM_OVERLAYS | PT_PARAM_NOT_ON_LAYERS,
};

static const pt_descriptor preview = {
    .size = sizeof preview,
    .name = "preview",
    .summary = "Make a small, bright copy",
    .params = (const pt_param *const[]){&shrink, &mask, NULL},
    .flags = PT_FILTER_MAKES_IMAGE,
    .types = PT_TYPES_COMMON,
    .compose = compose,
};

PT_PLUGIN(&preview);
