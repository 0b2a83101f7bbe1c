/* XMP and Photoshop's resources repeat a picture's size, resolution and orientation, and some
 * programs believe these copies first. */
#include <math.h>

#include "io/metadata/change.h"
#include "io/metadata/photoshop.h"
#include "io/metadata/xmp.h"

static const char *const sizes[] = {"tiff:ImageWidth",
                                    "tiff:ImageLength",
                                    "tiff:XResolution",
                                    "tiff:YResolution",
                                    "exif:PixelXDimension",
                                    "exif:PixelYDimension",
                                    NULL};

void pt_adobe_turned(pt_metadata *metadata) {
    bool transposed = metadata->orientation >= PT_TRANSPOSED;
    pt_xmp_apply(&metadata->xmp,
                 &(pt_xmp_edit){.remove = transposed ? sizes : NULL, .make_upright = true});
}

void pt_adobe_resized(pt_metadata *metadata, const double scales[2], bool transposed) {
    /* Each axis has a fixed-point number and two units. */
    enum { AXIS_BYTES = 8, BOTH_BYTES = 2 * AXIS_BYTES };
    pt_xmp_apply(&metadata->xmp, &(pt_xmp_edit){.remove = sizes});
    pt_resource found;
    if (!pt_photoshop_find(metadata, PT_PHOTOSHOP_RESOLUTION, &found) || found.size != BOTH_BYTES)
        return;
    uint64_t before[] = {pt_load(found.data, 4, true), pt_load(found.data + AXIS_BYTES, 4, true)};
    for (size_t axis = 0; axis < 2; axis++)
        pt_put(found.data + axis * AXIS_BYTES, 4, true,
               (uint64_t)fmin(rint((double)before[axis ^ transposed] / scales[axis]), INT32_MAX));
}
