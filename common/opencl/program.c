#include "opencl/program.h"

#include <pixtally/host.h>

#include <stdio.h>
#include <string.h>

#include "base/fault.h"
#include "base/float_mode.h"
#include "base/os.h"
#include "opencl/cache.h"
#include "opencl/handles.h"

extern const pt_program pt_program_prelude;

static void destroy(pt_build *build) {
    if (build->cl)
        pt_cl.ReleaseProgram(build->cl);
    pthread_mutex_destroy(&build->lock);
    pt_error_free(&build->error);
    pt_free(build->copied_source);
    pt_free(build->options);
    pt_free(build);
}

static pt_build *create(const pt_program *program, const char *source, uint32_t group_size,
                        const char *options, pt_error **error) {
    pt_build *build = pt_alloc_zeroed(1, sizeof *build, error);
    if (!build)
        return NULL;
    pthread_mutex_init(&build->lock, NULL);
    build->program = program;
    build->options = pt_print(error, "%s", options);
    build->copied_source = program ? NULL : pt_print(error, "%s", source);
    build->group_size = group_size;
    if (build->options && (program || build->copied_source))
        return build;
    destroy(build);
    return NULL;
}

pt_build *pt_build_find(pt_device *device, const pt_program *program, const char *source,
                        uint32_t group_size, const char *options, pt_error **error) {
    pthread_mutex_lock(&device->cl->lock);
    pt_build *build = device->cl->builds;
    while (build && (build->program != program || build->group_size != group_size ||
                     strcmp(build->options, options) != 0 ||
                     (!program && strcmp(build->copied_source, source) != 0)))
        build = build->next;
    if (!build) {
        build = create(program, source, group_size, options, error);
        if (build) {
            build->next = device->cl->builds;
            device->cl->builds = build;
        }
    }
    pthread_mutex_unlock(&device->cl->lock);
    return build;
}

static char *all_options(const pt_device *device, uint32_t group_size, const char *own,
                         pt_error **error) {
    const pt_device_info *info = &device->info;
    /* -w, as some compilers print their warnings on the program's own standard error. */
    return pt_print(error,
                    "%s-w -DGROUP_SIZE=%u -DLOCAL_BYTES=%llu -DHAS_FP64=%d -DHAS_INT64_ATOMICS=%d "
                    "-DIS_GPU=%d -DIS_NVIDIA=%d %s",
                    strstr(own, "-cl-std=") ? "" : "-cl-std=CL1.2 ", group_size,
                    (unsigned long long)info->local_bytes, !!(info->features & PT_FEATURE_FP64),
                    !!(info->features & PT_FEATURE_INT64_ATOMICS), info->is_gpu,
                    device->cl->takes_ptx, own);
}

static cl_program load_binary(pt_device *device, const char *path, const char *options) {
    size_t bytes;
    unsigned char *binary = pt_cache_load(path, &bytes);
    if (!binary)
        return NULL;
    cl_int code;
    cl_program program =
        pt_cl.CreateProgramWithBinary(device->cl->context, 1, &device->cl->id, &bytes,
                                      (const unsigned char *[]){binary}, NULL, &code);
    pt_free(binary);
    if (code != CL_SUCCESS)
        return NULL;
    if (pt_cl.BuildProgram(program, 1, &device->cl->id, options, NULL, NULL) == CL_SUCCESS)
        return program;
    pt_cl.ReleaseProgram(program);
    return NULL;
}

static void store_binary(cl_program program, const char *path) {
    size_t bytes = 0;
    pt_cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    unsigned char *binary = bytes ? pt_alloc(bytes, 1, NULL) : NULL;
    if (binary && pt_cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                       NULL) == CL_SUCCESS)
        pt_cache_store(path, binary, bytes);
    pt_free(binary);
}

static void report_refusal(pt_device *device, const char *name, cl_program program, cl_int code,
                           pt_error **error) {
    size_t bytes = 0;
    pt_cl.GetProgramBuildInfo(program, device->cl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = pt_alloc_zeroed(bytes + 1, 1, NULL);
    if (log)
        pt_cl.GetProgramBuildInfo(program, device->cl->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    pt_fail(error, PT_ERROR_DEVICE,
            "%s could not build the program '%s' (OpenCL error %d): %.2000s", device->name, name,
            code, log ? log : "");
    pt_free(log);
}

static cl_program compile(pt_device *device, const pt_program *text, const char *options,
                          pt_error **error) {
    const char *sources[] = {pt_program_prelude.source, text->source};
    cl_int code;
    cl_program program =
        pt_cl.CreateProgramWithSource(device->cl->context, 2, sources, NULL, &code);
    if (!pt_cl_check(code, device->name, "take a program", error))
        return NULL;
    code = pt_cl.BuildProgram(program, 1, &device->cl->id, options, NULL, NULL);
    if (code == CL_SUCCESS)
        return program;
    report_refusal(device, text->name, program, code, error);
    pt_cl.ReleaseProgram(program);
    return NULL;
}

cl_program pt_cl_make_program(pt_device *device, const pt_program *program, uint32_t group_size,
                              const char *own_options, pt_device_log log, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE; /* The compiler folds constants on this thread. */
    double start = pt_os_seconds();
    char *options = all_options(device, group_size, own_options, error);
    if (!options)
        return NULL;
    char *path =
        pt_cache_path((const char *[]){pt_program_prelude.source, program->source, options,
                                       device->platform, device->name, device->driver, NULL});
    cl_program made = path ? load_binary(device, path, options) : NULL;
    bool cached = made != NULL;
    if (!cached)
        made = compile(device, program, options, error);
    if (!cached && made && path)
        store_binary(made, path);
    if (made) {
        char message[512];
        snprintf(message, sizeof message, "%s the program '%s' for %s in %.0f ms",
                 cached ? "loaded" : "built", program->name, device->name,
                 1e3 * (pt_os_seconds() - start));
        log.write(log.user, message);
    }
    pt_free(path);
    pt_free(options);
    return made;
}

static void make(pt_device *device, pt_build *build, pt_device_log log) {
    const pt_program generated = {"generated", build->copied_source};
    if (pt_fault_strikes(PT_FAULT_BUILD))
        pt_cl_check(CL_BUILD_PROGRAM_FAILURE, device->name, "build a program", &build->error);
    else
        build->cl = pt_cl_make_program(device, build->program ? build->program : &generated,
                                       build->group_size, build->options, log, &build->error);
}

bool pt_build_is_done(const pt_build *build) {
    return build->done;
}

bool pt_build_complete(pt_device *device, pt_build *build, pt_device_log log, pt_error **error) {
    pthread_mutex_lock(&build->lock);
    if (!build->done)
        make(device, build, log);
    build->done = true;
    pthread_mutex_unlock(&build->lock);
    return build->cl || pt_fail(error, PT_ERROR_DEVICE, "%s", pt_error_message(build->error));
}

void pt_builds_complete_all(pt_device *device, pt_device_log log) {
    for (;;) {
        pthread_mutex_lock(&device->cl->lock);
        pt_build *build = device->cl->builds;
        while (build && build->done)
            build = build->next;
        pthread_mutex_unlock(&device->cl->lock);
        if (!build)
            return;
        pt_build_complete(device, build, log, NULL);
    }
}

void pt_builds_destroy(pt_device *device) {
    while (device->cl->builds) {
        pt_build *build = device->cl->builds;
        device->cl->builds = build->next;
        destroy(build);
    }
}
