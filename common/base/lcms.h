/* Little CMS. Load `pt_lcms` before the first call. Calls keep their usual names but go through
 * pointers, so a function that is newly used must be added to both lists here. */
#ifndef PT_BASE_LCMS_H
#define PT_BASE_LCMS_H

#include <lcms2.h>

#include "base/library.h"

/* Three of its macros have the names of our own colour models. */
enum { PT_LCMS_GRAY = PT_GRAY, PT_LCMS_RGB = PT_RGB, PT_LCMS_CMYK = PT_CMYK };
#undef PT_GRAY
#undef PT_RGB
#undef PT_CMYK

#define PT_LCMS_FUNCTIONS(X)                                                                       \
    X(cmsBuildParametricToneCurve)                                                                 \
    X(cmsCloseProfile)                                                                             \
    X(cmsCreateGrayProfile)                                                                        \
    X(cmsCreateLab4Profile)                                                                        \
    X(cmsCreateRGBProfile)                                                                         \
    X(cmsCreateTransform)                                                                          \
    X(cmsCreateXYZProfile)                                                                         \
    X(cmsCreate_sRGBProfile)                                                                       \
    X(cmsD50_xyY)                                                                                  \
    X(cmsDeleteTransform)                                                                          \
    X(cmsDoTransform)                                                                              \
    X(cmsFreeToneCurve)                                                                            \
    X(cmsOpenProfileFromMem)                                                                       \
    X(cmsReadTag)                                                                                  \
    X(cmsSaveProfileToMem)

typedef struct pt_lcms_functions {
#define PT_POINTER_TO(name) __typeof__(name) *(name##_address);
    PT_LCMS_FUNCTIONS(PT_POINTER_TO)
#undef PT_POINTER_TO
} pt_lcms_functions;

extern pt_lcms_functions pt_lcms_calls;
extern pt_library pt_lcms;

#define cmsBuildParametricToneCurve pt_lcms_calls.cmsBuildParametricToneCurve_address
#define cmsCloseProfile pt_lcms_calls.cmsCloseProfile_address
#define cmsCreateGrayProfile pt_lcms_calls.cmsCreateGrayProfile_address
#define cmsCreateLab4Profile pt_lcms_calls.cmsCreateLab4Profile_address
#define cmsCreateRGBProfile pt_lcms_calls.cmsCreateRGBProfile_address
#define cmsCreateTransform pt_lcms_calls.cmsCreateTransform_address
#define cmsCreateXYZProfile pt_lcms_calls.cmsCreateXYZProfile_address
#define cmsCreate_sRGBProfile pt_lcms_calls.cmsCreate_sRGBProfile_address
#define cmsD50_xyY pt_lcms_calls.cmsD50_xyY_address
#define cmsDeleteTransform pt_lcms_calls.cmsDeleteTransform_address
#define cmsDoTransform pt_lcms_calls.cmsDoTransform_address
#define cmsFreeToneCurve pt_lcms_calls.cmsFreeToneCurve_address
#define cmsOpenProfileFromMem pt_lcms_calls.cmsOpenProfileFromMem_address
#define cmsReadTag pt_lcms_calls.cmsReadTag_address
#define cmsSaveProfileToMem pt_lcms_calls.cmsSaveProfileToMem_address

#endif
