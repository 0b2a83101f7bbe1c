/* Expat. Version 2.9 deprecates these calls in favour of wider ones that older versions lack. */
#ifndef PT_BASE_EXPAT_VERSION_H
#define PT_BASE_EXPAT_VERSION_H

#include <expat.h>

#if XML_MAJOR_VERSION > 2 || XML_MINOR_VERSION >= 9
#define XML_GetCurrentLineNumber XML_GetCurrentLineNumber64
#define XML_GetCurrentByteIndex XML_GetCurrentByteIndex64
#define XML_GetCurrentByteCount XML_GetCurrentByteCount64
#endif

#endif
