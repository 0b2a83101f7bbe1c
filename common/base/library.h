/* Libraries that are loaded on first use, because linking them would slow every start. */
#ifndef PT_BASE_LIBRARY_H
#define PT_BASE_LIBRARY_H

#include <pixtally/error.h>

#include <stdatomic.h>

/* A member of a struct that has the name and the type of a library's function. */
#define PT_FUNCTION_POINTER(name) __typeof__(name) *(name);

typedef struct pt_symbol {
    const char *name;
    void *pointer; /* to the function pointer that receives its address */
} pt_symbol;

typedef struct pt_library {
    const char *title;        /* for messages */
    const char *soname;       /* of the version whose headers the caller was built with */
    const pt_symbol *symbols; /* ends with a NULL name */
    atomic_bool loaded;
} pt_library;

/* Fills in every function pointer, or fails with a message that names `purpose`, the library and
 * the cause. Thread-safe, and cheap once it has succeeded. The library is never unloaded. */
bool pt_library_load(pt_library *library, const char *purpose, pt_error **error);

#endif
