#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool find_symbols(const pt_library *library) {
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return false;
    for (const pt_symbol *symbol = library->symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);
        if (!address)
            return false;
        memcpy(symbol->pointer, &address, sizeof address);
    }
    return true;
}

/* A failure is not remembered, because a lack of memory or descriptors may pass. */
bool pt_library_load(pt_library *library, const char *purpose, pt_error **error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (library->loaded)
        return true;
    pthread_mutex_lock(&lock);
    bool loaded = library->loaded || find_symbols(library) ||
                  pt_fail(error, PT_ERROR_UNSUPPORTED, "%s needs %s, which cannot be loaded: %s",
                          purpose, library->title, dlerror());
    library->loaded = loaded;
    pthread_mutex_unlock(&lock);
    return loaded;
}
