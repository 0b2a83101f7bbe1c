#include "opencl/drivers.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdlib.h>

#include "opencl/loader.h"

#define SYSTEM_VENDORS "/etc/OpenCL/vendors"

/* NULL if the driver works. The result lives until the next call of the dynamic linker. */
static const char *find_fault(const char *library) {
    /* It stays loaded, as drivers do not expect to be unloaded. */
    void *driver = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (!driver)
        return dlerror();
    void *(*find_function)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    __typeof__(clGetPlatformIDs) *list_platforms =
        find_function ? find_function("clIcdGetPlatformIDsKHR") : NULL;
    if (!list_platforms)
        return "it is no OpenCL driver";
    cl_uint count = 0;
    if (list_platforms(0, NULL, &count) != CL_SUCCESS || !count)
        return "it does not start, so its GPU or kernel module may be missing";
    return NULL;
}

static void explain_library(GString *text, const char *library, const char *file) {
    const char *fault = *library ? find_fault(library) : NULL;
    if (fault)
        g_string_append_printf(text, "%sthe OpenCL driver %s%s%s failed to load (%s)",
                               text->len ? "; " : "", library, file ? " of " : "", file ? file : "",
                               fault);
}

static void explain_file(GString *text, const char *file) {
    g_autofree char *library = NULL;
    g_autoptr(GError) failure = NULL;
    if (g_file_get_contents(file, &library, NULL, &failure))
        explain_library(text, g_strstrip(library), file);
    else
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", failure->message);
}

static void explain_folder(GString *text, const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".icd"))
            explain_file(text, file);
    }
}

static const char *variable(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

/* The variables are those of the two loaders, ocl-icd and Khronos's. */
void pt_drivers_explain(char *text, size_t size) {
    g_autoptr(GString) faults = g_string_new(NULL);
    g_auto(GStrv) libraries = g_strsplit(variable("OCL_ICD_FILENAMES", ""), ":", -1);
    for (char **library = libraries; *library; library++)
        explain_library(faults, *library, NULL);

    const char *folder = variable("OPENCL_VENDOR_PATH", SYSTEM_VENDORS);
    const char *vendors = variable("OCL_ICD_VENDORS", folder);
    g_autofree char *in_folder = g_build_filename(folder, vendors, NULL);
    if (vendors == folder || g_file_test(vendors, G_FILE_TEST_IS_DIR))
        explain_folder(faults, vendors);
    else if (g_str_has_suffix(vendors, ".icd"))
        explain_file(faults, g_file_test(in_folder, G_FILE_TEST_EXISTS) ? in_folder : vendors);
    else
        explain_library(faults, vendors, NULL);
    g_strlcpy(text, faults->str, size);
}
