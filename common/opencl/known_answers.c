#include "opencl/known_answers.h"

#include "base/sizes.h"
#include "opencl/handles.h"

extern const pt_program pt_program_known_answers;

enum { GROUPS = 2 };

/* These three are as in kernels/known_answers.cl. */
typedef struct arithmetic {
    float near_one, its_square, least_normal, one_half;
    double wide_near_one, wide_square;
    uint64_t factor, divisor;
    uint32_t unfused, denormal;
    uint64_t wide_unfused, wide_quotient, product, quotient;
} arithmetic;

typedef struct totals {
    uint64_t wide;
    uint32_t narrow, flagged;
} totals;

typedef struct item_result {
    uint64_t value;
    totals before, group;
} item_result;

typedef struct argument {
    void *data;
    size_t bytes;
    cl_mem memory;
} argument;

/* Uploads the arguments, launches the kernel, and reads them back. */
static cl_int run(pt_device *device, cl_kernel kernel, size_t groups, size_t items,
                  argument *arguments, cl_uint count) {
    cl_command_queue queue = device->cl->mapper;
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < count && code == CL_SUCCESS; i++) {
        arguments[i].memory = pt_cl.CreateBuffer(device->cl->context, CL_MEM_COPY_HOST_PTR,
                                                 arguments[i].bytes, arguments[i].data, &code);
        if (code == CL_SUCCESS)
            code = pt_cl.SetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i].memory);
    }
    if (code == CL_SUCCESS)
        code = pt_cl.EnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){groups * items, 1},
                                          (size_t[]){items, 1}, 0, NULL, NULL);
    for (cl_uint i = 0; i < count && arguments[i].memory; i++) {
        if (code == CL_SUCCESS)
            code = pt_cl.EnqueueReadBuffer(queue, arguments[i].memory, CL_TRUE, 0,
                                           arguments[i].bytes, arguments[i].data, 0, NULL, NULL);
        pt_cl.ReleaseMemObject(arguments[i].memory);
    }
    return code;
}

static bool expect(const pt_device *device, bool is_right, const char *subject, pt_error **error) {
    return is_right ||
           pt_fail(error, PT_ERROR_DEVICE,
                   "%s gave a wrong answer in a check of %s, so it is not used; update its "
                   "driver, or use {{device=cpu}}",
                   device->name, subject);
}

static bool check_arithmetic(pt_device *device, cl_kernel kernel, pt_error **error) {
    /* Each square is given as it is rounded, so only a fused multiply-add leaves a difference. */
    arithmetic a = {
        .near_one = 0x1.001p0F,
        .its_square = 0x1.002p0F,
        .least_normal = 0x1p-126F,
        .one_half = 0.5F,
        .wide_near_one = 0x1.0000002p0,
        .wide_square = 0x1.0000004p0,
        .factor = 0x9e3779b97f4a7c15U,
        .divisor = 7,
        .unfused = 1,
        .wide_unfused = 1,
    };
    uint32_t features = device->info.features;
    cl_int code = run(device, kernel, 1, 1, &(argument){.data = &a, .bytes = sizeof a}, 1);
    return pt_cl_check(code, device->name, "run a check", error) &&
           expect(device, a.product == a.factor * a.factor && a.quotient == a.factor / a.divisor,
                  "64-bit integers", error) &&
           expect(device, a.unfused == 0, "floats", error) &&
           expect(device, !(features & PT_FEATURE_DENORMALS) || a.denormal == 0x400000, "denormals",
                  error) &&
           expect(device,
                  !(features & PT_FEATURE_FP64) ||
                      (a.wide_unfused == 0 && a.wide_quotient == 0x3fc2492494924925U),
                  "doubles", error);
}

static totals plus(totals sums, uint64_t value) {
    return (totals){sums.wide + value, sums.narrow + (uint32_t)value,
                    sums.flagged + (uint32_t)(value >> 63)};
}

static bool are_equal(totals a, totals b) {
    return a.wide == b.wide && a.narrow == b.narrow && a.flagged == b.flagged;
}

static uint64_t value_of(size_t item) {
    return (item + 1) * (item + 1) * 0x9e3779b97f4a7c15U;
}

static bool check_groups(pt_device *device, cl_kernel kernel, size_t size, pt_error **error) {
    item_result items[GROUPS * PT_BEST_GROUP] = {0};
    totals all = {0}, expected = {0};
    for (size_t i = 0; i < GROUPS * size; i++) {
        items[i].value = value_of(i);
        expected = plus(expected, items[i].value);
    }
    argument arguments[] = {{.data = items, .bytes = sizeof items},
                            {.data = &all, .bytes = sizeof all}};
    cl_int code = run(device, kernel, GROUPS, size, arguments, PT_COUNT(arguments));

    bool scans = true;
    for (size_t first = 0; first < GROUPS * size; first += size) {
        totals sums = {0};
        for (size_t i = first; i < first + size; sums = plus(sums, value_of(i++)))
            scans &= are_equal(items[i].before, sums);
        for (size_t i = first; i < first + size; i++)
            scans &= are_equal(items[i].group, sums);
    }
    if (!(device->info.features & PT_FEATURE_INT64_ATOMICS))
        expected.wide = 0;
    return pt_cl_check(code, device->name, "run a check", error) &&
           expect(device, scans, "sums across a work-group", error) &&
           expect(device, are_equal(all, expected), "atomics", error);
}

static bool check_program(pt_device *device, cl_program program, uint32_t size, pt_error **error) {
    cl_int code;
    cl_kernel single = pt_cl.CreateKernel(program, "check_arithmetic", &code);
    cl_kernel grouped = single ? pt_cl.CreateKernel(program, "check_groups", &code) : NULL;
    bool is_right = pt_cl_check(code, device->name, "make a kernel", error) &&
                    check_arithmetic(device, single, error);
    if (is_right) {
        size_t limit = pt_cl_binding_limit(device, pt_cl_kernel_group_size(device, grouped));
        pt_device_lower_groups(device, limit);
        is_right = limit < size || check_groups(device, grouped, size, error);
    }
    if (single)
        pt_cl.ReleaseKernel(single);
    if (grouped)
        pt_cl.ReleaseKernel(grouped);
    return is_right;
}

bool pt_device_check_answers(pt_device *device, pt_device_log log, pt_error **error) {
    bool is_right;
    uint32_t size;
    do {
        size = pt_device_current_info(device)->group_size;
        cl_program program =
            pt_cl_make_program(device, &pt_program_known_answers, size, "", log, error);
        if (!program)
            return false;
        is_right = check_program(device, program, size, error);
        pt_cl.ReleaseProgram(program);
    } while (is_right && pt_device_current_info(device)->group_size < size);
    return is_right;
}
