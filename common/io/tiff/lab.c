#include "io/tiff/lab.h"

#include <pixtally/host.h>

#include "base/lcms.h"
#include "base/sizes.h"

struct pt_lab {
    cmsHTRANSFORM transform;
    size_t channels;
};

pt_lab *pt_lab_new(uint32_t extras, pt_error **error) {
    pt_lab *lab = pt_library_load(&pt_lcms, "Lab", error) ? pt_alloc(1, sizeof *lab, error) : NULL;
    if (!lab)
        return NULL;
    *lab = (pt_lab){.channels = 3 + extras};
    cmsHPROFILE from = cmsCreateLab4Profile(NULL), to = cmsCreate_sRGBProfile();
    /* The optimized tables are too coarse for 16 bits. */
    if (from && to)
        lab->transform = cmsCreateTransform(from, TYPE_Lab_16 | EXTRA_SH(extras), to,
                                            COLORSPACE_SH(PT_LCMS_RGB) | CHANNELS_SH(3) |
                                                BYTES_SH(2) | EXTRA_SH(extras),
                                            INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    if (from)
        cmsCloseProfile(from);
    if (to)
        cmsCloseProfile(to);
    if (!lab->transform) {
        pt_fail(error, PT_ERROR_MEMORY, "out of memory");
        pt_lab_free(&lab);
    }
    return lab;
}

void pt_lab_free(pt_lab **lab) {
    if (*lab && (*lab)->transform)
        cmsDeleteTransform((*lab)->transform);
    pt_free(*lab);
    *lab = NULL;
}

/* TIFF has a and b signed and in 256ths; ICC has them from -128 and in 257ths. */
static uint16_t to_icc(uint16_t stored) {
    return (uint16_t)pt_min(((stored ^ 0x8000u) * 257 + 128) / 256, UINT16_MAX);
}

void pt_lab_to_srgb(const pt_lab *lab, uint16_t *pixels, size_t count) {
    for (uint16_t *pixel = pixels; pixel < pixels + count * lab->channels; pixel += lab->channels) {
        pixel[1] = to_icc(pixel[1]);
        pixel[2] = to_icc(pixel[2]);
    }
    cmsDoTransform(lab->transform, pixels, pixels, (cmsUInt32Number)count);
}
