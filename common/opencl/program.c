#include "opencl/program.h"

#include <pixtally/host.h>

#include <stdio.h>
#include <string.h>

#include "base/fault.h"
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

static pt_build *create(const pt_program *program, const char *source, const char *options,
                        pt_error **error) {
    pt_build *build = pt_alloc_zeroed(1, sizeof *build, error);
    if (!build)
        return NULL;
    pthread_mutex_init(&build->lock, NULL);
    build->program = program;
    build->options = pt_print(error, "%s", options);
    build->copied_source = program ? NULL : pt_print(error, "%s", source);
    build->source = program ? program->source : build->copied_source;
    if (build->options && build->source)
        return build;
    destroy(build);
    return NULL;
}

pt_build *pt_build_find(pt_device *device, const pt_program *program, const char *source,
                        const char *options, pt_error **error) {
    pthread_mutex_lock(&device->cl->lock);
    pt_build *build = device->cl->builds;
    while (build && (build->program != program || strcmp(build->options, options) != 0 ||
                     (!program && strcmp(build->source, source) != 0)))
        build = build->next;
    if (!build) {
        build = create(program, source, options, error);
        if (build) {
            build->next = device->cl->builds;
            device->cl->builds = build;
        }
    }
    pthread_mutex_unlock(&device->cl->lock);
    return build;
}

static const char *name_of(const pt_build *build) {
    return build->program ? build->program->name : "generated";
}

static char *all_options(const pt_device *device, const char *own, pt_error **error) {
    const pt_device_info *info = &device->info;
    /* -w, as some compilers print their warnings on the program's own standard error. */
    return pt_print(error,
                    "%s-w -DGROUP_SIZE=%u -DLOCAL_BYTES=%llu -DHAS_FP64=%d -DHAS_INT64_ATOMICS=%d "
                    "-DIS_GPU=%d -DIS_NVIDIA=%d %s",
                    strstr(own, "-cl-std=") ? "" : "-cl-std=CL1.2 ", info->group_size,
                    (unsigned long long)info->local_bytes, !!(info->features & PT_FEATURE_FP64),
                    !!(info->features & PT_FEATURE_INT64_ATOMICS), info->is_gpu,
                    device->cl->is_nvidia, own);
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

static void report_refusal(pt_device *device, pt_build *build, cl_program program, cl_int code) {
    size_t bytes = 0;
    pt_cl.GetProgramBuildInfo(program, device->cl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = pt_alloc_zeroed(bytes + 1, 1, NULL);
    if (log)
        pt_cl.GetProgramBuildInfo(program, device->cl->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    pt_fail(&build->error, PT_ERROR_DEVICE,
            "%s could not build the program '%s' (OpenCL error %d): %.2000s", device->name,
            name_of(build), code, log ? log : "");
    pt_free(log);
}

static cl_program compile(pt_device *device, pt_build *build, const char *options) {
    const char *sources[] = {pt_program_prelude.source, build->source};
    cl_int code;
    cl_program program =
        pt_cl.CreateProgramWithSource(device->cl->context, 2, sources, NULL, &code);
    if (!pt_cl_check(code, device->name, "take a program", &build->error))
        return NULL;
    code = pt_cl.BuildProgram(program, 1, &device->cl->id, options, NULL, NULL);
    if (code == CL_SUCCESS)
        return program;
    report_refusal(device, build, program, code);
    pt_cl.ReleaseProgram(program);
    return NULL;
}

static void make(pt_device *device, pt_build *build, pt_build_log log) {
    if (pt_fault_strikes(PT_FAULT_BUILD)) {
        pt_cl_check(CL_BUILD_PROGRAM_FAILURE, device->name, "build a program", &build->error);
        return;
    }
    double start = pt_os_seconds();
    char *options = all_options(device, build->options, &build->error);
    if (!options)
        return;
    char *path =
        pt_cache_path((const char *[]){pt_program_prelude.source, build->source, options,
                                       device->platform, device->name, device->driver, NULL});
    build->cl = path ? load_binary(device, path, options) : NULL;
    bool cached = build->cl != NULL;
    if (!cached)
        build->cl = compile(device, build, options);
    if (!cached && build->cl && path)
        store_binary(build->cl, path);
    if (build->cl) {
        char message[512];
        snprintf(message, sizeof message, "%s the program '%s' for %s in %.0f ms",
                 cached ? "loaded" : "built", name_of(build), device->name,
                 1e3 * (pt_os_seconds() - start));
        log.write(log.user, message);
    }
    pt_free(path);
    pt_free(options);
}

bool pt_build_is_done(const pt_build *build) {
    return build->done;
}

bool pt_build_complete(pt_device *device, pt_build *build, pt_build_log log, pt_error **error) {
    pthread_mutex_lock(&build->lock);
    if (!build->done)
        make(device, build, log);
    build->done = true;
    pthread_mutex_unlock(&build->lock);
    return build->cl || pt_fail(error, PT_ERROR_DEVICE, "%s", pt_error_message(build->error));
}

void pt_builds_complete_all(pt_device *device, pt_build_log log) {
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
