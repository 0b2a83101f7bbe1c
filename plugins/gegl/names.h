/* What the module and the GIMP 2.10 plug-in agree on. */
#ifndef PT_GEGL_NAMES_H
#define PT_GEGL_NAMES_H

#define PT_OPERATION_PREFIX "pixtally:"
#define PT_MENU_PATH "<Image>/Filters/Pixtally"

/* Names the list of suggestions for a string property, which counts while the list is at 0. */
#define PT_CHOICE_SUFFIX "-choice"

/* The switch that shows the properties whose key `visible` starts with its name. */
#define PT_EXPERT_SWITCH "show-expert"

/* The hidden property in which a filter that conceals keeps track of its covers. */
#define PT_RECORD_PROPERTY "covered"

/* The key of an operation whose aux pad is a second image for its filter. */
#define PT_REFERENCE_KEY "pixtally:reference"

/* The plug-in sets this data on a node: a GeglBuffer with the selection, in the input's place. */
#define PT_SELECTION_DATA "pixtally-selection"

/* The plug-in sets this data on a node whose messages are for a dialog, and not for a script. */
#define PT_DIALOG_DATA "pixtally-dialog"

/* A warning in this domain means that an operation failed. */
#define PT_LOG_DOMAIN "Pixtally"

#endif
