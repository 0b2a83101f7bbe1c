#include "io/inks.h"

#include <pixtally/host.h>

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "io/lcms.h"
#include "io/samples.h"

enum { INKS = 4, COLORS = 3, RUN_PIXELS = 256 };

/* Little CMS gives the same bits on every machine for 8 and 16 bits, but not for floats. So other
 * samples pass through 16 bits. */
struct pt_inks {
    cmsHTRANSFORM transform;
    pt_format format;
    double white;
    bool direct;
};

static cmsHTRANSFORM make_transform(const pt_inks *inks, const pt_bytes *profile) {
    bool narrow = inks->direct && inks->format.type == PT_U8;
    uint32_t layout = BYTES_SH(narrow ? 1 : 2) | EXTRA_SH(inks->direct && inks->format.alpha);
    cmsHPROFILE press = cmsOpenProfileFromMem(profile->data, (cmsUInt32Number)profile->size);
    cmsHPROFILE screen = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform = NULL;
    /* The optimized tables are too coarse for 16 bits. */
    if (press && screen)
        transform =
            cmsCreateTransform(press, COLORSPACE_SH(PT_LCMS_CMYK) | CHANNELS_SH(INKS) | layout,
                               screen, COLORSPACE_SH(PT_LCMS_RGB) | CHANNELS_SH(COLORS) | layout,
                               INTENT_PERCEPTUAL, narrow ? 0 : cmsFLAGS_NOOPTIMIZE);
    if (press)
        cmsCloseProfile(press);
    if (screen)
        cmsCloseProfile(screen);
    return transform;
}

bool pt_inks_open(pt_inks **inks, const pt_bytes *profile, const pt_format *format, double white,
                  pt_error **error) {
    *inks = NULL;
    if (!profile->size)
        return true;
    if (!pt_library_load(&pt_lcms, "its colour profile", error) ||
        !(*inks = pt_alloc(1, sizeof **inks, error)))
        return false;
    double maximum = pt_type_maximum(format->type);
    pt_inks made = {.format = *format, .white = white > 0 ? white : maximum};
    made.direct = made.white == maximum && (format->type == PT_U8 || format->type == PT_U16);
    made.transform = make_transform(&made, profile);
    **inks = made;
    if (!made.transform)
        pt_inks_close(inks);
    return true;
}

void pt_inks_close(pt_inks **inks) {
    if (*inks && (*inks)->transform)
        cmsDeleteTransform((*inks)->transform);
    pt_free(*inks);
    *inks = NULL;
}

static uint16_t load_ink(const pt_inks *inks, const uint8_t *sample) {
    pt_type type = inks->format.type;
    size_t size = pt_type_size(type);
    uint64_t bits = pt_load(sample, size, PT_HOST_IS_BIG);
    bool negative = pt_type_is_signed(type) && sample[PT_HOST_IS_BIG ? 0 : size - 1] >> 7;
    double value = negative         ? 0
                   : type == PT_F32 ? *(const float *)sample
                   : type == PT_F64 ? *(const double *)sample
                                    : (double)bits;
    return (uint16_t)rint(fmin(fmax(value / inks->white, 0), 1) * UINT16_MAX);
}

static void store_color(const pt_inks *inks, uint8_t *sample, uint16_t color) {
    pt_type type = inks->format.type;
    double value = color * inks->white / UINT16_MAX;
    if (type == PT_F32)
        *(float *)sample = (float)value;
    else if (type == PT_F64)
        *(double *)sample = value;
    else /* The largest 64-bit integers round up as doubles. */
        pt_put(sample, pt_type_size(type), PT_HOST_IS_BIG,
               (uint64_t)fmin(rint(value),
                              inks->white < 0x1p63 ? inks->white : nextafter(inks->white, 0)));
}

static void convert_run(const pt_inks *inks, uint8_t *to, const uint8_t *from, size_t count) {
    size_t size = pt_type_size(inks->format.type), step = pt_format_pixel_bytes(&inks->format);
    uint16_t cmyk[RUN_PIXELS][INKS], rgb[RUN_PIXELS][COLORS];
    for (size_t x = 0; x < count; x++)
        for (size_t ink = 0; ink < INKS; ink++)
            cmyk[x][ink] = load_ink(inks, from + x * step + ink * size);
    cmsDoTransform(inks->transform, cmyk, rgb, (cmsUInt32Number)count);
    for (size_t x = 0; x < count; x++)
        for (size_t color = 0; color < COLORS; color++)
            store_color(inks, to + x * (step - size) + color * size, rgb[x][color]);
}

void pt_inks_to_rgb(const pt_inks *inks, uint8_t *to, const uint8_t *from, size_t count) {
    size_t size = pt_type_size(inks->format.type), step = pt_format_pixel_bytes(&inks->format);
    if (inks->direct)
        cmsDoTransform(inks->transform, from, to, (cmsUInt32Number)count);
    for (size_t x = 0; !inks->direct && x < count; x += RUN_PIXELS)
        convert_run(inks, to + x * (step - size), from + x * step, pt_min(RUN_PIXELS, count - x));
    if (inks->format.alpha)
        pt_copy_strided(to + COLORS * size, (ptrdiff_t)(step - size), from + INKS * size,
                        (ptrdiff_t)step, count, size);
}
