/* What the module and the GIMP 2.10 plug-in agree on. */
#ifndef PT_GEGL_NAMES_H
#define PT_GEGL_NAMES_H

#define PT_OPERATION_PREFIX "pixtally:"
#define PT_MENU_PATH "<Image>/Filters/Pixtally"

/* Names the list of suggestions for a string property, which counts while the list is at 0. */
#define PT_CHOICE_SUFFIX "-choice"

/* A warning in this domain means that an operation passed its input through. */
#define PT_LOG_DOMAIN "Pixtally"

#endif
