/* What an image's samples stand for, and where its pixels lie. Readers fill this in, each filter's
 * plan changes it, and writers make their tags from it. */
#ifndef PIXTALLY_MEANING_H
#define PIXTALLY_MEANING_H

#include <pixtally/format.h>

PT_BEGIN_DECLS

/* Takes (x, y) to (xx x + xy y + x0, yx x + yy y + y0). In pixel coordinates, (0, 0) is the outer
 * corner of the first pixel and (0.5, 0.5) its centre. All zeros means unknown. Never grows. */
typedef struct pt_transform {
    double xx, xy, x0;
    double yx, yy, y0;
} pt_transform;

/* One direction in which the frames of a stack run. Never grows. */
typedef struct pt_stack_axis {
    char letter; /* 'Z', 'T' or 'C'; 'F' for files that were joined; 'Q' for any other */
    uint64_t length;
    double spacing; /* for Z in the meaning's unit, and for T in seconds; 0 if unknown */
} pt_stack_axis;

#define PT_MAX_AXES 6
#define PT_MAX_PICKED_BANDS 32
#define PT_UNIT_SIZE 16
#define PT_CHANNEL_NAMES_SIZE 256

enum {
    /* `nodata` marks what is missing: in RGB and CMYK a pixel that has it in every colour channel,
     * and otherwise each sample that has it. */
    PT_MEANING_NODATA = 1 << 0,
    PT_MEANING_NODATA_GIVEN = 1 << 1, /* an option gave that value, and the input had none */
    PT_MEANING_MASK = 1 << 2,    /* alpha is 0 or opaque, and only says which pixels are valid */
    PT_MEANING_CLASSES = 1 << 3, /* samples are codes, such as labels, and not amounts */
    PT_MEANING_PLACED = 1 << 4,  /* `to_world` leads to a map's coordinates, not just to a size */
    PT_MEANING_RAGGED = 1 << 5,  /* the frames come from files with different numbers of pages */
    PT_MEANING_ONE_CHANNEL = 1 << 6, /* one channel of a stack was picked, and the axis removed */
    /* It was stored with a palette or in fewer than 8 bits. A compressed file of the same format
     * stores it so again, if its pixels still allow that. */
    PT_MEANING_PACKED = 1 << 7,
    PT_MEANING_ONE_BIT = 1 << 8, /* with PACKED: 1 bit was asked for, so any PNG or TIFF has it */
};

/* `size` is the struct's sizeof, and zeros mean that nothing is known. Grows at the end. */
typedef struct pt_meaning {
    size_t size;
    uint32_t flags;
    double nodata;
    double white; /* the stated level of white, such as 4095; 0 if none is stated */
    /* Filters always find alpha last. In its file, this many channels come after it. */
    uint32_t channels_after_alpha;
    const void *profile; /* ICC */
    size_t profile_bytes;
    /* The slowest first. Their lengths multiply to the number of frames, and every frame of an
     * input has the same. Without any, the frames are plain pages. */
    uint32_t axis_count;
    pt_stack_axis axes[PT_MAX_AXES];
    pt_transform to_world;   /* from pixel coordinates */
    char unit[PT_UNIT_SIZE]; /* of those in the world, such as "um" or "m"; empty if unknown */
    /* If a filter has picked bands: how many, and where the first of them stand in their file. */
    uint32_t picked_count;
    uint16_t picked_bands[PT_MAX_PICKED_BANDS];
    /* If it is placed: the code of the map's coordinate system, which is geographic if the unit is
     * "deg". 0 if it has none, and then only a file's own tags can name the system. */
    uint32_t epsg;
    /* Of the places along the C axis, between commas; empty if they have none. */
    char channel_names[PT_CHANNEL_NAMES_SIZE];
} pt_meaning;

PT_END_DECLS

#endif
