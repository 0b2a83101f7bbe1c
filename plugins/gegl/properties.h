/* A filter's parameters as GObject properties. Their names and enum values are stored in XCF. */
#ifndef PT_GEGL_PROPERTIES_H
#define PT_GEGL_PROPERTIES_H

#include <gegl-plugin.h>
#include <pixtally/descriptor.h>

/* The properties that stand for one parameter. */
typedef struct pt_binding {
    const pt_param *param;
    guint first; /* index of its first property */
    guint count;
} pt_binding;

/* Appends the parameter's GParamSpecs to `specs`; none for a kind that is not a property. */
pt_binding pt_binding_make(const char *type_name, const pt_param *param, GPtrArray *specs);

/* The value in the command line's syntax, or NULL if it is unset. The caller frees it. */
char *pt_binding_text(const pt_binding *binding, const GValue *values);

/* Chooses between a plot over the picture and one in its place. */
GParamSpec *pt_overlay_property(void);

GParamSpec *pt_record_property(void);

/* Shows the properties that are for experts; needed only if there are any. */
GParamSpec *pt_expert_property(void);
bool pt_properties_have_expert(const GPtrArray *specs);

#endif
