/* ImageMagick and ExifTool put other formats' metadata into PNG texts, as three lines of heading
 * and then hexadecimal digits. */
#ifndef PT_IO_RAW_PROFILE_H
#define PT_IO_RAW_PROFILE_H

#include "io/bytes.h"

/* The text's key is this, and then the profile's type. */
#define PT_RAW_PROFILE_KEY "Raw profile type "

/* Both append. */
bool pt_raw_profile_decode(const char *text, size_t length, pt_bytes *profile, pt_error **error);
bool pt_raw_profile_encode(const char *type, const pt_bytes *profile, pt_bytes *text,
                           pt_error **error);

#endif
