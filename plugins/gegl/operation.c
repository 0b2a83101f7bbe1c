/* Every operation works on its whole input at once, and GEGL keeps the result in the node's cache.
 */
#include "gegl/operation.h"

#include "gegl/encoding.h"
#include "gegl/guard.h"
#include "gegl/keys.h"
#include "gegl/names.h"
#include "gegl/properties.h"
#include "gegl/render.h"
#include "gegl/wording.h"

static const char *const aux_pads[] = {"aux", "aux2", "aux3"};

#define MAX_AUX G_N_ELEMENTS(aux_pads)

typedef struct operation_class {
    GeglOperationFilterClass parent;
    const pt_descriptor *descriptor;
    bool plots;
    guint overlay;    /* the index of that property, if it plots */
    bool takes_marks; /* the aux pad is for what else to black out */
    bool conceals;
    GPtrArray *specs;
    GArray *bindings;
    const pt_param *images[MAX_AUX];
    size_t image_count;
} operation_class;

typedef struct operation {
    GeglOperationFilter parent;
    GRecMutex lock; /* GEGL may call back while it is held */
    GValue *values; /* one for each property */
    /* Kept between runs, with what its filter has prepared. */
    pt_chain *chain;
    char **texts; /* what the chain was last given, for each binding */

    pt_layer input, output, aux[MAX_AUX];
    bool aux_set[MAX_AUX];
    bool active; /* otherwise the input passes through */
    /* Until something changes, so that all chunks of a picture pass through, with one message. */
    gint failed;
    gint input_changed; /* as far as GEGL has said, since the last run */
    pt_history history;
    pt_guard *guard; /* if it conceals */
    gint guard_is_stale;
    char *told; /* the last message, which GIMP need not show again */
    const void *producers[1 + MAX_AUX];
} operation;

static const operation_class *class_of(const void *self) {
    return (const operation_class *)G_OBJECT_GET_CLASS(self);
}

static void log_from_core(G_GNUC_UNUSED void *user, pt_log_level level, const char *message) {
    if (level != PT_LOG_WARNING || !pt_gimp_tell(NULL, message))
        g_log(PT_LOG_DOMAIN, level == PT_LOG_WARNING ? G_LOG_LEVEL_MESSAGE : G_LOG_LEVEL_DEBUG,
              "%s", message);
}

/* Lives as long as the process. */
static pt_context *shared_context(pt_error **error) {
    static GMutex lock;
    static pt_context *context;
    g_mutex_lock(&lock);
    if (!context) {
        context = pt_context_new(error);
        /* GIMP's window waits for `process`, which must not wait for a driver. */
        if (context && pt_context_set(context, "wait", "false", error))
            pt_context_set_log(context, log_from_core, NULL);
        else
            pt_context_free(&context);
    }
    pt_context *made = context;
    g_mutex_unlock(&lock);
    return made;
}

static void say(operation *self, GLogLevelFlags level, const char *message, const char *end) {
    const pt_descriptor *descriptor = class_of(self)->descriptor;
    g_autofree char *name = g_strconcat(descriptor->name, ": ", NULL);
    message += g_str_has_prefix(message, name) ? strlen(name) : 0;
    g_autofree char *reworded = pt_reword(descriptor, message);
    g_autofree char *titled = g_strconcat(reworded, end, NULL);
    if (g_strcmp0(titled, self->told) == 0)
        return;
    /* A dialog opens before the user can have chosen its second image. */
    bool awaits_image = class_of(self)->image_count &&
                        !gegl_operation_get_source_node(GEGL_OPERATION(self), aux_pads[0]);
    if (!awaits_image && pt_gimp_tell(self, titled)) {
        g_free(self->told);
        self->told = g_steal_pointer(&titled);
    } else if (g_object_get_data(G_OBJECT(GEGL_OPERATION(self)->node), PT_DIALOG_DATA)) {
        g_log(PT_LOG_DOMAIN, level, "%s", titled);
    } else {
        g_log(PT_LOG_DOMAIN, level, PT_OPERATION_PREFIX "%s%s%s", name, message, end);
    }
}

static bool send_values(operation *self, pt_error **error) {
    const operation_class *class = class_of(self);
    if (!self->chain) {
        self->chain = pt_chain_new(error);
        if (!self->chain || !pt_chain_add(self->chain, class->descriptor->name, error)) {
            pt_chain_free(&self->chain);
            return false;
        }
        for (const pt_param *const *param = class->descriptor->params; *param; param++)
            if ((*param)->flags & PT_PARAM_NOT_ON_LAYERS && (*param)->layer_default &&
                !pt_filter_set(pt_chain_filter(self->chain, 0), (*param)->key,
                               (*param)->layer_default, error))
                return false;
    }
    for (guint i = 0; i < class->bindings->len; i++) {
        const pt_binding *binding = &g_array_index(class->bindings, pt_binding, i);
        g_autofree char *text = pt_binding_text(binding, self->values);
        if (g_strcmp0(text, self->texts[i]) == 0)
            continue;
        if (!pt_filter_set(pt_chain_filter(self->chain, 0), binding->param->key, text, error))
            return false;
        g_free(self->texts[i]);
        self->texts[i] = g_steal_pointer(&text);
    }
    return true;
}

static GeglRectangle source_box(GeglOperation *base, const char *pad) {
    const GeglRectangle *box = gegl_operation_source_get_bounding_box(base, pad);
    return box ? *box : (GeglRectangle){0, 0, 0, 0};
}

/* An infinite plane that was moved or cut on one side no longer has GEGL's exact marks. */
static bool is_endless(const GeglRectangle *box) {
    return box->width >= G_MAXINT / 2 || box->height >= G_MAXINT / 2;
}

/* An image parameter is read in the input's own encoding, so that their values compare. */
static bool send_image(operation *self, size_t index, pt_error **error) {
    GeglOperation *base = GEGL_OPERATION(self);
    const pt_param *param = class_of(self)->images[index];
    const char *pad = aux_pads[index];
    GeglRectangle box = source_box(base, pad);
    bool present = !gegl_rectangle_is_empty(&box);
    if (is_endless(&box) || (!present && param->flags & PT_PARAM_REQUIRED))
        return pt_fail(error, PT_ERROR_ARGUMENT, "the %s pad needs a finite image as the %s", pad,
                       param->key);

    uint32_t colors = self->input.format.channels - self->input.format.alpha;
    pt_format format = pt_format_make(box.width, box.height,
                                      colors + !!babl_format_has_alpha(pt_encoding_at(base, pad)),
                                      self->input.format.type);
    if (!pt_layer_derive(&self->input, &format, &self->aux[index], error))
        return false;
    self->aux[index].box = box;
    if (present == self->aux_set[index])
        return true;
    pt_input input = pt_layer_input(&self->aux[index]);
    if (!pt_filter_set_input(pt_chain_filter(self->chain, 0), param->key, present ? &input : NULL,
                             error))
        return false;
    self->aux_set[index] = present;
    return true;
}

/* Brings the chain and the layers up to date. False without an error if there is nothing to do. */
static bool plan(operation *self, pt_error **error) {
    GeglOperation *base = GEGL_OPERATION(self);
    const operation_class *class = class_of(self);
    GeglRectangle box = source_box(base, "input");
    if (gegl_rectangle_is_empty(&box) || is_endless(&box))
        return false;
    const Babl *stored = pt_encoding_stored(base);
    self->input = pt_layer_describe(&box, stored, class->descriptor->types);
    if (!send_values(self, error))
        return false;
    for (size_t i = 0; i < MAX_AUX && class->images[i]; i++)
        if (!send_image(self, i, error))
            return false;
    pt_format result;
    if (!pt_chain_prepare(self->chain, error))
        return false;
    /* Which depths a filter takes may depend on its options, such as a model. */
    if (!pt_chain_plan(self->chain, &self->input.format, &result, NULL))
        self->input = pt_layer_describe(&box, stored, class->descriptor->types & PT_TYPES_COMMON);
    return pt_chain_plan(self->chain, &self->input.format, &result, error) &&
           pt_render_plan(class->descriptor, &self->input, &result, &self->output, error);
}

/* GEGL reports no change when a node whose size it has not yet asked for is connected. */
static void notice_producer(operation *self, size_t index, const char *pad) {
    const void *producer = gegl_operation_get_source_node(GEGL_OPERATION(self), pad);
    if (producer != self->producers[index])
        g_atomic_int_set(&self->failed, FALSE);
    self->producers[index] = producer;
}

/* Takes the lock. False if the guard has lost track of what was covered. */
static bool update_guard(operation *self) {
    g_rec_mutex_lock(&self->lock);
    g_atomic_int_set(&self->guard_is_stale, FALSE);
    pt_guard_watch(self->guard);
    bool can_run = send_values(self, NULL);
    bool knows = pt_guard_update(self->guard, shared_context(NULL), can_run ? self->chain : NULL);
    g_rec_mutex_unlock(&self->lock);
    pt_guard_block(self->guard);
    return knows;
}

/* GEGL may draw what lies outside a selection without running the operation, so that cannot wait
 * for `process`. */
static void prepare_guard(operation *self) {
    g_rec_mutex_lock(&self->lock);
    pt_guard_watch(self->guard);
    bool is_urgent = g_atomic_int_get(&self->guard_is_stale) && pt_guard_is_confined(self->guard);
    g_rec_mutex_unlock(&self->lock);
    if (is_urgent)
        update_guard(self);
}

static void prepare(GeglOperation *base) {
    operation *self = (operation *)base;
    if (self->guard)
        prepare_guard(self);
    g_rec_mutex_lock(&self->lock);
    notice_producer(self, MAX_AUX, "input");
    for (size_t i = 0; i < MAX_AUX && class_of(self)->images[i]; i++)
        notice_producer(self, i, aux_pads[i]);
    self->active = plan(self, NULL);
    const Babl *source = pt_encoding_at(base, "input");
    gegl_operation_set_format(base, "input", self->active ? self->input.babl : source);
    gegl_operation_set_format(base, "output", self->active ? self->output.babl : source);
    g_rec_mutex_unlock(&self->lock);
}

/* GEGL asks right after a property changes, before it prepares again. */
static GeglRectangle get_bounding_box(GeglOperation *base) {
    operation *self = (operation *)base;
    g_rec_mutex_lock(&self->lock);
    GeglRectangle box = plan(self, NULL) ? self->output.box : source_box(base, "input");
    g_rec_mutex_unlock(&self->lock);
    return box;
}

static GeglRectangle get_required_for_output(GeglOperation *base, const char *pad,
                                             const GeglRectangle *roi) {
    GeglRectangle box = source_box(base, pad);
    if (((operation *)base)->active)
        return is_endless(&box) ? source_box(base, "input") : box;
    return strcmp(pad, "input") == 0 ? *roi : (GeglRectangle){0, 0, 0, 0};
}

static GeglRectangle get_cached_region(GeglOperation *base, const GeglRectangle *roi) {
    const operation *self = (operation *)base;
    return self->active ? self->output.box : *roi;
}

static GeglRectangle get_invalidated_by_change(GeglOperation *base, const char *pad,
                                               const GeglRectangle *roi) {
    operation *self = (operation *)base;
    if (self->guard && strcmp(pad, "input") != 0) {
        g_rec_mutex_lock(&self->lock);
        pt_guard_settings_changed(self->guard);
        g_rec_mutex_unlock(&self->lock);
    }
    g_atomic_int_set(&self->failed, FALSE);
    g_atomic_int_set(&self->input_changed, TRUE);
    g_atomic_int_set(&self->guard_is_stale, TRUE);
    GeglRectangle whole = source_box(base, "input");
    if (is_endless(&whole) || is_endless(roi))
        return gegl_rectangle_infinite_plane();
    gegl_rectangle_bounding_box(&whole, &whole, &self->output.box);
    gegl_rectangle_bounding_box(&whole, &whole, roi);
    return whole;
}

static bool run(operation *self, GeglOperationContext *pads, pt_error **error) {
    const operation_class *class = class_of(self);
    pt_context *context = shared_context(error);
    if (!context)
        return false;
    /* This may ask for the bounding box, and so plan again. */
    GeglBuffer *target = gegl_operation_context_get_target(pads, "output");
    self->input.buffer = GEGL_BUFFER(gegl_operation_context_get_object(pads, "input"));
    self->output.buffer = target;
    for (size_t i = 0; i < MAX_AUX; i++) {
        if (!self->aux_set[i])
            continue;
        self->aux[i].buffer = GEGL_BUFFER(gegl_operation_context_get_object(pads, aux_pads[i]));
        if (!self->aux[i].buffer)
            return pt_fail(error, PT_ERROR_DATA, "the %s pad delivered nothing", aux_pads[i]);
    }

    if (g_atomic_int_compare_and_exchange(&self->input_changed, TRUE, FALSE))
        self->history = (pt_history){0};
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    pt_render render = {
        .context = context,
        .chain = self->chain,
        .input = self->input,
        .output = self->output,
        .target = pt_gimp_find_target(GEGL_OPERATION(self)),
        .overlay = class->plots && g_value_get_boolean(&self->values[class->overlay]),
        .notes = notes,
        .history = &self->history,
    };
    if (class->takes_marks && gegl_node_has_pad(GEGL_OPERATION(self)->node, PT_GIMP_MERGING_PAD))
        render.marks = GEGL_BUFFER(gegl_operation_context_get_object(pads, PT_GIMP_MERGING_PAD));
    GeglRectangle area;
    bool done = pt_render_run(&render, &area, error);
    if (done && self->guard && !gegl_rectangle_is_empty(&area))
        pt_guard_complete(self->guard, &render, &area);
    g_clear_object(&render.target.selection);
    for (guint i = 0; i < notes->len; i++)
        say(self, G_LOG_LEVEL_MESSAGE, notes->pdata[i], "");
    return done;
}

/* Returning FALSE would blank the picture, so a failure passes the input through instead. But what
 * was to be concealed must not show. */
static gboolean process(GeglOperation *base, GeglOperationContext *pads,
                        G_GNUC_UNUSED const char *pad, const GeglRectangle *roi,
                        G_GNUC_UNUSED int level) {
    operation *self = (operation *)base;
    bool conceals = class_of(self)->conceals, failed = g_atomic_int_get(&self->failed);
    pt_error *error = NULL;
    if (conceals && !failed && !update_guard(self))
        pt_fail(&error, PT_ERROR_DATA,
                "the layer has changed so that what was covered cannot be found again. Undo the "
                "change and merge this filter first, or delete the filter and apply it anew");
    g_rec_mutex_lock(&self->lock);
    bool done = !failed && !error && plan(self, &error) && self->active && run(self, pads, &error);
    if (error) {
        failed = true;
        g_atomic_int_set(&self->failed, TRUE);
        say(self, G_LOG_LEVEL_WARNING, pt_error_message(error),
            conceals ? " (picture blacked out)" : " (picture left unchanged)");
        pt_error_free(&error);
    }
    g_rec_mutex_unlock(&self->lock);
    if (done)
        return TRUE;
    g_autoptr(GObject) input = gegl_operation_context_dup_object(pads, "input");
    GObject *output = failed && conceals && input
                          ? G_OBJECT(pt_render_blackout(GEGL_BUFFER(input), roi))
                          : g_steal_pointer(&input);
    gegl_operation_context_take_object(pads, "output", output);
    return TRUE;
}

static GObjectClass *parent_class(void) {
    return g_type_class_peek(GEGL_TYPE_OPERATION_FILTER);
}

static void add_pad(GeglOperation *base, const char *name, const char *title, const char *help) {
    GParamSpec *pad = g_param_spec_object(name, title, help, GEGL_TYPE_BUFFER,
                                          G_PARAM_READWRITE | GEGL_PARAM_PAD_INPUT);
    gegl_operation_create_pad(base, pad);
    g_param_spec_sink(pad);
}

static void add_marks_pad(GeglOperation *base) {
    if (class_of(base)->takes_marks && !gegl_node_has_pad(base->node, PT_GIMP_MERGING_PAD))
        add_pad(base, PT_GIMP_MERGING_PAD, "Also black out",
                "A layer of the same size, painted where more is to be covered.");
}

static void attach(GeglOperation *base) {
    const operation_class *class = class_of(base);
    GEGL_OPERATION_CLASS(parent_class())->attach(base);
    for (size_t i = 0; i < MAX_AUX && class->images[i]; i++)
        add_pad(base, aux_pads[i], class->images[i]->title, class->images[i]->help);
    if (!pt_gimp_is_host())
        add_marks_pad(base);
}

static bool is_record(const operation *self, const GParamSpec *spec) {
    return self->guard && strcmp(spec->name, PT_RECORD_PROPERTY) == 0;
}

/* Merging is safest, so the dialog of a new filter gets the pad that forces it. A script must not:
 * GIMP would refuse to append the filter, and the script may carry on without it. Nor may the
 * dialog of a filter that is on its layer already, which has a record: GIMP would never close it.
 */
static void set_record(operation *self, const char *record) {
    if (!(record && *record) && pt_gimp_is_opening_dialog(GEGL_OPERATION(self)))
        add_marks_pad(GEGL_OPERATION(self));
    pt_guard_set_record(self->guard, record);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    operation *self = (operation *)object;
    g_rec_mutex_lock(&self->lock);
    if (is_record(self, spec))
        set_record(self, g_value_get_string(value));
    else if (self->guard && g_param_values_cmp(spec, value, &self->values[id - 1]) != 0)
        pt_guard_settings_changed(self->guard);
    g_value_copy(value, &self->values[id - 1]);
    g_atomic_int_set(&self->failed, FALSE);
    g_atomic_int_set(&self->guard_is_stale, TRUE);
    if (pt_gimp_retract(self))
        g_clear_pointer(&self->told, g_free);
    g_rec_mutex_unlock(&self->lock);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    operation *self = (operation *)object;
    if (is_record(self, spec) && GEGL_OPERATION(self)->node)
        update_guard(self);
    g_rec_mutex_lock(&self->lock);
    if (is_record(self, spec))
        g_value_take_string(value, pt_guard_record(self->guard));
    else
        g_value_copy(&self->values[id - 1], value);
    g_rec_mutex_unlock(&self->lock);
}

static void init_instance(GTypeInstance *instance, gpointer class_pointer) {
    operation *self = (operation *)instance;
    const operation_class *class = class_pointer;
    g_rec_mutex_init(&self->lock);
    self->guard = class->conceals ? pt_guard_new(GEGL_OPERATION(instance)) : NULL;
    self->texts = g_new0(char *, class->bindings->len);
    self->values = g_new0(GValue, class->specs->len);
    for (guint i = 0; i < class->specs->len; i++)
        g_value_init(&self->values[i], G_PARAM_SPEC_VALUE_TYPE(class->specs->pdata[i]));
}

static void finalize(GObject *object) {
    operation *self = (operation *)object;
    const operation_class *class = class_of(self);
    pt_guard_free(self->guard);
    pt_chain_free(&self->chain);
    for (guint i = 0; i < class->bindings->len; i++)
        g_free(self->texts[i]);
    for (guint i = 0; i < class->specs->len; i++)
        g_value_unset(&self->values[i]);
    g_free(self->texts);
    g_free(self->told);
    g_free(self->values);
    g_rec_mutex_clear(&self->lock);
    parent_class()->finalize(object);
}

static void bind_parameters(operation_class *class, bool for_experts) {
    for (const pt_param *const *param = class->descriptor->params; *param; param++) {
        if ((*param)->flags & PT_PARAM_NOT_ON_LAYERS ||
            !!((*param)->flags & PT_PARAM_EXPERT) != for_experts)
            continue;
        if ((*param)->type == PT_PARAM_IMAGE && class->image_count < MAX_AUX)
            class->images[class->image_count++] = *param;
        pt_binding binding = pt_binding_make(G_OBJECT_CLASS_NAME(class), *param, class->specs);
        if (binding.count > 0)
            g_array_append_val(class->bindings, binding);
    }
}

static void install_parameters(operation_class *class) {
    class->specs = g_ptr_array_new();
    class->bindings = g_array_new(FALSE, FALSE, sizeof(pt_binding));
    bind_parameters(class, false);
    class->overlay = class->specs->len;
    if (class->plots)
        g_ptr_array_add(class->specs, pt_overlay_property());
    guint switch_index = class->specs->len;
    g_ptr_array_add(class->specs, pt_expert_property());
    bind_parameters(class, true);
    if (!pt_properties_have_expert(class->specs))
        g_param_spec_sink(g_ptr_array_remove_index(class->specs, switch_index));
    if (class->conceals)
        g_ptr_array_add(class->specs, pt_record_property());
    class->takes_marks = class->conceals && !class->image_count;
    for (guint i = 0; i < class->specs->len; i++)
        g_object_class_install_property(G_OBJECT_CLASS(class), i + 1, class->specs->pdata[i]);
}

static void init_class(gpointer class_pointer, gpointer descriptor) {
    operation_class *class = class_pointer;
    class->descriptor = descriptor;
    class->plots = !(class->descriptor->flags & PT_FILTER_MAKES_IMAGE);
    class->conceals = class->descriptor->flags & PT_FILTER_CONCEALS;

    GObjectClass *object = class_pointer;
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;

    GeglOperationClass *base = class_pointer;
    base->threaded = FALSE;
    base->want_in_place = FALSE;
    base->attach = attach;
    base->prepare = prepare;
    base->get_bounding_box = get_bounding_box;
    base->get_required_for_output = get_required_for_output;
    base->get_cached_region = get_cached_region;
    base->get_invalidated_by_change = get_invalidated_by_change;
    base->process = process;

    install_parameters(class);
    pt_keys_set(base, class->descriptor, class->images[0]);
}

void pt_operation_register(const pt_descriptor *descriptor) {
    g_autofree char *type_name = g_strconcat("GeglOpPixtally-", descriptor->name, NULL);
    GTypeInfo info = {
        .class_size = sizeof(operation_class),
        .class_init = init_class,
        .class_data = descriptor,
        .instance_size = sizeof(operation),
        .instance_init = init_instance,
    };
    if (!g_type_from_name(type_name))
        g_type_register_static(GEGL_TYPE_OPERATION_FILTER, type_name, &info, 0);
}
