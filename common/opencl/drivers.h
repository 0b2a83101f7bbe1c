/* The drivers that are registered with the ICD loader, which skips a broken one without a word. */
#ifndef PT_OPENCL_DRIVERS_H
#define PT_OPENCL_DRIVERS_H

#include <stddef.h>

/* Names each driver that does not work, with the cause; the text is empty if there is none. It
 * loads them to find out, so it is for after a search has failed. */
void pt_drivers_explain(char *text, size_t size);

#endif
