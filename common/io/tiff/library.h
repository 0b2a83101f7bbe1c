/* libtiff. */
#ifndef PT_IO_TIFF_LIBRARY_H
#define PT_IO_TIFF_LIBRARY_H

#include <tiffio.h>

#endif
