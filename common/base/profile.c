#include "base/profile.h"

#include <pixtally/host.h>

#include <glib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/lcms.h"

enum { SPACE_AT = 16, DATE_AT = 24, SIGNATURE_AT = 36, HEADER_BYTES = 128 };

pt_color pt_profile_color(pt_profile profile) {
    static const char *const spaces[] = {[PT_GRAY] = "GRAY", [PT_RGB] = "RGB ", [PT_CMYK] = "CMYK"};
    const char *header = profile.data;
    if (profile.bytes < HEADER_BYTES || memcmp(header + SIGNATURE_AT, "acsp", 4) != 0)
        return PT_BANDS;
    pt_color color = PT_GRAY;
    while (color != PT_BANDS && memcmp(header + SPACE_AT, spaces[color], 4) != 0)
        color++;
    return color;
}

bool pt_profiles_load(pt_error **error) {
    return pt_library_load(&pt_lcms, "the colour profile", error);
}

static cmsHPROFILE open_srgb_gray(void) {
    enum { SRGB_CURVE_TYPE = 4 };
    static const double terms[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    cmsToneCurve *curve = cmsBuildParametricToneCurve(NULL, SRGB_CURVE_TYPE, terms);
    if (!curve)
        return NULL;
    cmsHPROFILE profile = cmsCreateGrayProfile(cmsD50_xyY(), curve);
    cmsFreeToneCurve(curve);
    return profile;
}

void *pt_profile_open(pt_profile profile, pt_color color) {
    if (!profile.bytes)
        return color == PT_RGB    ? cmsCreate_sRGBProfile()
               : color == PT_GRAY ? open_srgb_gray()
                                  : NULL;
    return color != PT_BANDS && pt_profile_color(profile) == color
               ? cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.bytes)
               : NULL;
}

enum { STEPS = 6, PROBES = STEPS * STEPS * STEPS };

/* The colours of a ramp of greys or a cube of RGB, in XYZ, where none is clipped. */
static bool probe(pt_profile profile, bool grays_only, uint16_t shown[PROBES][3]) {
    bool is_gray = profile.bytes && pt_profile_color(profile) == PT_GRAY;
    size_t channels = is_gray ? 1 : 3;
    uint8_t samples[3 * PROBES];
    for (size_t i = 0; i < PROBES; i++)
        for (size_t c = 0, rest = i; c < channels; c++, rest /= STEPS)
            samples[i * channels + c] =
                (uint8_t)(grays_only ? i * 255 / (PROBES - 1) : rest % STEPS * 255 / (STEPS - 1));
    cmsHPROFILE from = pt_profile_open(profile, is_gray ? PT_GRAY : PT_RGB);
    cmsHPROFILE xyz = cmsCreateXYZProfile();
    uint32_t layout =
        COLORSPACE_SH(is_gray ? PT_LCMS_GRAY : PT_LCMS_RGB) | CHANNELS_SH(channels) | BYTES_SH(1);
    cmsHTRANSFORM transform =
        from && xyz ? cmsCreateTransform(from, layout, xyz, TYPE_XYZ_16,
                                         INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE)
                    : NULL;
    if (from)
        cmsCloseProfile(from);
    if (xyz)
        cmsCloseProfile(xyz);
    if (!transform)
        return false;
    cmsDoTransform(transform, samples, shown, PROBES);
    cmsDeleteTransform(transform);
    return true;
}

bool pt_profiles_look_alike(pt_profile a, pt_profile b) {
    enum { TOLERANCE = 100 }; /* of 32768 */
    if (a.bytes == b.bytes && (!a.bytes || memcmp(a.data, b.data, a.bytes) == 0))
        return true;
    bool grays_only = pt_profile_color(a) == PT_GRAY || pt_profile_color(b) == PT_GRAY;
    uint16_t of_a[PROBES][3], of_b[PROBES][3];
    bool alike = probe(a, grays_only, of_a) && probe(b, grays_only, of_b);
    for (size_t i = 0; alike && i < (size_t)3 * PROBES; i++)
        alike = abs(of_a[i / 3][i % 3] - of_b[i / 3][i % 3]) <= TOLERANCE;
    return alike;
}

/* Closes the profile, which may be NULL for a lack of memory. */
static void *save(cmsHPROFILE profile, size_t *bytes, pt_error **error) {
    /* Little CMS writes the time of day, which would make each run's files differ. */
    static const uint8_t first_day_of_2020[12] = {2020 >> 8, 2020 & 255, 0, 1, 0, 1};
    cmsUInt32Number size = 0;
    uint8_t *data =
        profile && cmsSaveProfileToMem(profile, NULL, &size) ? pt_alloc(size, 1, error) : NULL;
    bool saved = data && cmsSaveProfileToMem(profile, data, &size);
    if (profile)
        cmsCloseProfile(profile);
    if (!saved) {
        pt_free(data);
        pt_fail(error, PT_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    memcpy(data + DATE_AT, first_day_of_2020, sizeof first_day_of_2020);
    *bytes = size;
    return data;
}

void *pt_profile_make_srgb(size_t *bytes, pt_error **error) {
    return save(cmsCreate_sRGBProfile(), bytes, error);
}

void *pt_profile_make_gray(pt_profile rgb, size_t *bytes, pt_error **error) {
    cmsHPROFILE source = pt_profile_open(rgb, PT_RGB);
    if (!source)
        return NULL;
    const cmsToneCurve *curve = cmsReadTag(source, cmsSigGreenTRCTag);
    void *data = curve ? save(cmsCreateGrayProfile(cmsD50_xyY(), curve), bytes, error) : NULL;
    cmsCloseProfile(source);
    return data;
}

static GBytes *make_widened(pt_profile gray) {
    static const cmsCIExyY white = {0.3127, 0.3290, 1};
    static const cmsCIExyYTRIPLE primaries = {{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
    cmsHPROFILE source =
        pt_profiles_look_alike(gray, PT_SRGB) ? NULL : pt_profile_open(gray, PT_GRAY);
    cmsToneCurve *curve = source ? cmsReadTag(source, cmsSigGrayTRCTag) : NULL;
    size_t bytes = 0;
    void *data =
        curve
            ? save(cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve}),
                   &bytes, NULL)
            : NULL;
    if (source)
        cmsCloseProfile(source);
    bool is_faithful = data && pt_profiles_look_alike(gray, (pt_profile){data, bytes});
    GBytes *result = g_bytes_new(data, is_faithful ? bytes : 0);
    pt_free(data);
    return result;
}

/* A plan has nowhere to keep a profile, and a process meets few grey ones. */
pt_profile pt_profile_widen(pt_profile gray) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *made;
    g_autoptr(GBytes) key = g_bytes_new(gray.data, gray.bytes);
    pthread_mutex_lock(&lock);
    made = made ? made : g_hash_table_new(g_bytes_hash, g_bytes_equal);
    GBytes *widened = g_hash_table_lookup(made, key);
    if (!widened)
        g_hash_table_insert(made, g_steal_pointer(&key), widened = make_widened(gray));
    pthread_mutex_unlock(&lock);
    return (pt_profile){g_bytes_get_data(widened, NULL), g_bytes_get_size(widened)};
}
