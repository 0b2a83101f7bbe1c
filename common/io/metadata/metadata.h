/* What a file says about its picture, in a form that any format can take from. */
#ifndef PT_IO_METADATA_H
#define PT_IO_METADATA_H

#include <pixtally/files.h>

#include "io/metadata/directory.h"

/* EXIF orientations. */
enum { PT_UPRIGHT = 1, PT_TRANSPOSED = 5, PT_LAST_ORIENTATION = 8 };

/* Starts zeroed, which means none. */
typedef struct pt_metadata {
    uint32_t orientation;
    double x_resolution, y_resolution;
    unsigned resolution_unit; /* TIFF's RESUNIT_ */
    pt_bytes profile, xmp;
    bool profile_is_implied; /* the file has none, and describes its colour space in another way */
    pt_bytes texts;          /* key and value in turn, each UTF-8 and ending in a zero byte */
    pt_fields fields;
    bool big_endian; /* the order of the bytes inside opaque fields */
    bool from_exif;
    /* The EXIF block as it came, for as long as it is true. Its thumbnail and the offsets in its
     * maker note do not survive rebuilding it. */
    pt_bytes exif;

    /* Of one format only, and whole as they were in the file: */
    pt_bytes png_color_chunks;
    pt_bytes jpeg_segments;

    /* What the first of a TIFF's bands mean, if it has more than colour and alpha. */
    uint16_t band_photometric;
    pt_bytes band_extras;

    /* How samples that kept their stored values are shown. The palette is TIFF's: all reds, then
     * greens and blues, of 16 bits each. */
    pt_bytes palette;
    bool min_is_white;

    bool axes_are_dimensions; /* of an NPY array, rather than one run of pages */
} pt_metadata;

void pt_metadata_clear(pt_metadata *metadata);

/* Leaves only what the pixels mean. */
bool pt_metadata_strip(pt_metadata *metadata, pt_error **error);
void pt_metadata_describe(const pt_metadata *metadata, pt_page_info *info);

/* Pixels in one unit of `unit` inches; 0 if the unit is unknown. */
double pt_metadata_density(const pt_metadata *metadata, double resolution, double unit);

/* Reading: */
bool pt_metadata_take_directory(pt_metadata *metadata, pt_infile *source, pt_layout layout,
                                const pt_directory *directory, pt_error **error);
/* A damaged block is no error. It does not override a resolution that has a unit. */
bool pt_metadata_take_exif(pt_metadata *metadata, const uint8_t *block, size_t bytes,
                           pt_error **error);
/* Likewise, for a block whose header may come after a label or an offset. */
bool pt_metadata_find_exif(pt_metadata *metadata, const uint8_t *data, size_t bytes,
                           pt_error **error);
/* Only the first packet counts. What it says of further pictures and videos is left out. */
bool pt_metadata_take_xmp(pt_metadata *metadata, const uint8_t *packet, size_t bytes,
                          pt_error **error);
/* What is not UTF-8 is taken as Latin-1. */
bool pt_metadata_add_text(pt_metadata *metadata, const char *key, const char *value, size_t length,
                          pt_error **error);

/* Steps through the texts, from a `*key` of NULL. */
bool pt_metadata_next_text(const pt_metadata *metadata, const char **key, const char **value);

/* Keeping it true: */
void pt_metadata_turned(pt_metadata *metadata); /* its orientation was applied to the pixels */

/* Writing. Each of these rearranges the metadata for one kind of file. */
bool pt_metadata_fields_to_texts(pt_metadata *metadata, pt_error **error);
bool pt_metadata_to_fields(pt_metadata *metadata, pt_error **error);
/* Leaves the block in `exif`, or nothing if there is nothing to say. */
bool pt_metadata_to_exif(pt_metadata *metadata, size_t max_bytes, pt_error **error);
/* For a format that holds only a colour space, EXIF and XMP: moves these, and the orientation, to
 * `blocks`. Texts become fields of EXIF. */
bool pt_metadata_move_to_blocks(pt_metadata *metadata, pt_metadata *blocks, pt_error **error);

#endif
