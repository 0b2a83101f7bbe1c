/* What a filter says about itself. Hosts build their options and help from it. Descriptors and all
 * that they point to are constant, and live as long as the process. */
#ifndef PIXTALLY_DESCRIPTOR_H
#define PIXTALLY_DESCRIPTOR_H

#include <pixtally/queue.h>

PT_BEGIN_DECLS

typedef enum pt_param_type {
    PT_PARAM_BOOL,   /* "true" or "false" */
    PT_PARAM_INT,    /* between minimum and maximum */
    PT_PARAM_REAL,   /* finite, between minimum and maximum */
    PT_PARAM_CHOICE, /* one of `choices` */
    PT_PARAM_TEXT,   /* anything; `choices`, if any, are suggestions */
    PT_PARAM_SIZE,   /* "WxH", or "N" for both; each between minimum and maximum */
    PT_PARAM_RANGE,  /* "LO:HI", with LO below HI */
    PT_PARAM_IMAGE,  /* a file, a folder or a template; or set with pt_filter_set_input */
    PT_PARAM_POINTS, /* set with pt_filter_set_points */
    PT_PARAM_TABLE,  /* an extra table of this name, made if set to "true" or to its file */
} pt_param_type;

enum {
    PT_PARAM_REQUIRED = 1 << 0,
    PT_PARAM_3D = 1 << 1,            /* a size may be "WxHxD"; a range is 2 or 3, between commas */
    PT_PARAM_SPANS_FRAMES = 1 << 2,  /* when true, the passes cover all frames before any `apply` */
    PT_PARAM_NOT_ON_LAYERS = 1 << 3, /* an image editor leaves it out */
    PT_PARAM_OVERLAYS = 1 << 4,      /* an image that lies over the input, pixel for pixel */
    PT_PARAM_NODATA = 1 << 5, /* a number or "none", which replaces the input's no-data value */
    PT_PARAM_EACH_INPUT =
        1 << 6, /* when true, a filter that folds makes one result for each file */
    PT_PARAM_PAIRED =
        1 << 7, /* text that names a file; a folder or template gives each input its own */
    PT_PARAM_EXPERT = 1 << 8, /* an image editor shows it only when asked to */
};

/* Grows at the end. */
typedef struct pt_param {
    size_t size;
    const char *key; /* lower case, with hyphens */
    const char *title;
    const char *help;        /* one sentence, without the default */
    const char *placeholder; /* stands for the value in help: "N", "FILE|PRESET" */
    pt_param_type type;
    uint32_t flags;
    const char *default_value; /* NULL: unset, or false */
    const char *layer_default; /* in an image editor, where that differs */
    double minimum, maximum;
    double slider_minimum, slider_maximum; /* the useful part; both 0 for the whole */
    const char *const *choices;            /* ends with NULL */
    const char *const *choice_titles;      /* one for each choice, in an image editor; or NULL */
    const char *layer_help;                /* a tooltip, where `help` would not suit; or NULL */
} pt_param;

enum {
    PT_FILTER_MAKES_IMAGE = 1 << 0, /* otherwise only tables, and it ends a chain */
    PT_FILTER_FOLDS = 1 << 1,       /* its passes cover all frames, and it makes one image */
    PT_FILTER_GENERATES = 1 << 2,   /* it reads no image, and starts a chain */
    PT_FILTER_UPRIGHT = 1 << 3,     /* an orientation tag is applied first, as it is by default */
    PT_FILTER_NOT_ON_LAYERS = 1 << 4,
    PT_FILTER_PLOTS = 1 << 5, /* its table is curves over the first column */
    PT_FILTER_ANY_ORIENTATION =
        1 << 6,                     /* turning the input only turns the result, so a tag may stay */
    PT_FILTER_NAMES_FILES = 1 << 7, /* its table names the file even if there is only one */
    PT_FILTER_MAKES_CLASSES = 1 << 8, /* a mask or labels, which never inherit a lossy format */
    /* It folds frames of any formats into a JSON document, such as a model, and ends a chain. */
    PT_FILTER_MAKES_DOCUMENT = 1 << 9,
    /* It hides something, so an image editor must make its result final, and show nothing if it
       fails. */
    PT_FILTER_CONCEALS = 1 << 10,
    /* It adapts to the levels of all pixels but transparent ones, and has no mask to leave out
       others. */
    PT_FILTER_ADAPTS = 1 << 11,
    /* It skips passes over an input whose `revision` it has seen in its last run. */
    PT_FILTER_REMEMBERS = 1 << 12,
};

/* The tasks of the built-in filters. */
#define PT_TASK_LIGHT "Light and Contrast"
#define PT_TASK_SCANS "Scanned Pages"
#define PT_TASK_OBJECTS "Find Objects"
#define PT_TASK_PRIVACY "Privacy"
#define PT_TASK_MEASURE "Measure"
#define PT_TASK_EFFECTS "Simple Effects"

#define PT_TYPE_BIT(type) (1u << (type))
#define PT_TYPES_COMMON                                                                            \
    (PT_TYPE_BIT(PT_U8) | PT_TYPE_BIT(PT_U16) | PT_TYPE_BIT(PT_I16) | PT_TYPE_BIT(PT_F32))
#define PT_TYPES_ALL ((1u << PT_TYPE_COUNT) - 1)

typedef struct pt_chain pt_chain;   /* in chain.h */
typedef struct pt_filter pt_filter; /* a descriptor with values for its parameters */
typedef struct pt_plan pt_plan;     /* in plugin.h */
typedef struct pt_step pt_step;     /* a filter at work */

/* Grows at the end. */
typedef struct pt_descriptor {
    size_t size;
    const char *name;
    const char *title;
    const char *summary;           /* one line, without a full stop */
    const char *help;              /* a short paragraph */
    const pt_param *const *params; /* ends with NULL */
    uint32_t flags;
    uint32_t types;        /* PT_TYPE_BITs */
    uint32_t max_channels; /* 0: any */
    const char *table;     /* the name of the table that it always makes, or NULL */

    /* The rest is for the engine; plugin.h gives the order of the calls. All but `plan` may be
     * NULL. Several steps of one filter may run at once, so only a step's own state changes. */
    size_t state_size;
    bool (*prepare)(const pt_filter *filter, void **prepared, pt_error **error);
    void (*release)(void *prepared);
    bool (*plan)(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error);
    void (*begin)(pt_step *step);
    void (*accumulate)(pt_step *step, const pt_band *input);
    void (*finalize)(pt_step *step);
    void (*apply)(pt_step *step, const pt_band *input, const pt_band *output);
    void (*finish)(pt_step *step);
    void (*end)(pt_step *step);

    /* Reports each model or preset that is at hand, with its path or a line about it. */
    void (*list_models)(void (*found)(void *user, const char *name, const char *detail),
                        void *user);

    /* For GEGL's tests, or NULL: the MD5 of the default result as R'G'B'A u8, on the pictures that
     * the operation's `reference-composition` names; "unstable" if fonts play a part. */
    const char *reference_hash;

    /* For any geometry, in place of `halo`, `align` and `shrink`: stores the input rows that output
     * rows `top` to `end` come from. Neither bound may fall as those rise. */
    void (*input_rows)(const pt_step *step, uint64_t top, uint64_t end, uint64_t *input_top,
                       uint64_t *input_end);

    /* For a filter that picks or groups frames: which input frame is number `member` among the
     * plan's `fold` that make output frame `frame`. */
    uint64_t (*input_frame)(const pt_step *step, uint64_t frame, uint64_t member);

    /* For a filter that is a chain of others, in place of `plan` and all that follows it: adds
     * those to `parts`, after `prepare`. Each shares this filter's image parameters that have its
     * own keys. A filter that has `plan` too may add none, and then computes by itself. */
    bool (*compose)(const pt_filter *filter, pt_chain *parts, pt_error **error);

    /* The name of its submenu in an image editor, or NULL. */
    const char *task;
    const char *layer_summary; /* in an image editor, where `summary` would not suit; or NULL */
} pt_descriptor;

/* The filters, by name: the built-in ones and those in the folders of PIXTALLY_PLUGIN_PATH, which
 * are loaded on first use. NULL past the end. Thread-safe. */
PT_API const pt_descriptor *pt_descriptor_at(size_t index);

/* Thread-safe. The error suggests a near name. */
PT_API const pt_descriptor *pt_descriptor_find(const char *name, pt_error **error);

/* NULL if there is no such key. Pure. */
PT_API const pt_param *pt_descriptor_param(const pt_descriptor *descriptor, const char *key);

/* Why a plugin file was refused, naming it; NULL past the end. Static. Thread-safe. */
PT_API const char *pt_plugin_problem(size_t index);

PT_END_DECLS

#endif
