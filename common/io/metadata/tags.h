/* Numbers from the TIFF, EXIF and GeoTIFF standards, beyond those that libtiff names. */
#ifndef PT_IO_TAGS_H
#define PT_IO_TAGS_H

#include <tiff.h>

enum {
    PT_TAG_RATING = 18246,
    PT_TAG_PIXEL_SCALE = 33550,
    PT_TAG_METAMORPH_PLANES = 33629,
    PT_TAG_TIEPOINTS = 33922,
    PT_TAG_TRANSFORMATION = 34264,
    PT_TAG_GEO_KEYS = 34735,
    PT_TAG_GEO_DOUBLES = 34736,
    PT_TAG_GEO_TEXT = 34737,
    PT_TAG_WINDOWS_TITLE = 40091,
    PT_TAG_WINDOWS_SUBJECT = 40095,
    PT_TAG_GDAL_METADATA = 42112,
    PT_TAG_GDAL_NODATA = 42113,
    PT_TAG_IMAGEJ_COUNTS = 50838,
    PT_TAG_IMAGEJ_DATA = 50839,
    PT_TAG_CAMERA_MODEL_RPC = 50844,
};

/* Values of EXIF's ColorSpace. The second is not in the standard, but cameras write it. */
enum { PT_EXIF_SRGB = 1, PT_EXIF_ADOBE_RGB = 2, PT_EXIF_UNCALIBRATED = 0xffff };

#endif
