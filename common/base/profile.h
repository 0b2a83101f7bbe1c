/* ICC profiles, through Little CMS. */
#ifndef PT_BASE_PROFILE_H
#define PT_BASE_PROFILE_H

#include <pixtally/format.h>

/* Borrowed bytes. Without any it stands for sRGB, or for grey with sRGB's curve. */
typedef struct pt_profile {
    const void *data;
    size_t bytes;
} pt_profile;

#define PT_SRGB ((pt_profile){0})

/* What its header says that it is for; PT_BANDS for anything but grey, RGB and CMYK. Pure. */
pt_color pt_profile_color(pt_profile profile);

/* Call this before any of the functions below. */
bool pt_profiles_load(pt_error **error);

/* A cmsHPROFILE that the caller closes, or NULL if the profile is damaged or for other colours. */
void *pt_profile_open(pt_profile profile, pt_color color);

/* Whether the same samples show the same colours under both. Versions of one profile differ in
 * their rounding, so their bytes do not tell. A grey profile is compared on greys alone. */
bool pt_profiles_look_alike(pt_profile a, pt_profile b);

/* The bytes of an sRGB profile, which the caller frees with pt_free. */
void *pt_profile_make_srgb(size_t *bytes, pt_error **error);

/* Likewise of a grey profile with the tone curve of an RGB one. NULL without an error if that has
 * no such curve. */
void *pt_profile_make_gray(pt_profile rgb, size_t *bytes, pt_error **error);

/* An RGB profile with sRGB's primaries, under which greys look as they do under a grey profile. It
 * lives as long as the process. Empty if that is sRGB, or no such profile can be made. */
pt_profile pt_profile_widen(pt_profile gray);

#endif
