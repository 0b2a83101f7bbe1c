/* How a TIFF's pages form a stack. ImageJ, OME and tifffile each say so in the description of the
 * first page, which is read once and written anew from a result's meaning. */
#ifndef PT_IO_STACK_H
#define PT_IO_STACK_H

#include "io/metadata/change.h"

typedef enum pt_dialect { PT_NO_DIALECT, PT_IMAGEJ, PT_OME, PT_SHAPED } pt_dialect;

/* Where a page of an OME file belongs. */
enum { PT_PLANE_IMAGE, PT_PLANE_T, PT_PLANE_Z, PT_PLANE_C, PT_PLANE_COORDINATES };

typedef struct pt_plane {
    uint32_t at[PT_PLANE_COORDINATES];
} pt_plane;

/* Starts zeroed, which means plain pages. */
typedef struct pt_stack {
    pt_dialect dialect;
    uint64_t declared; /* the pages that the description promises */
    bool contiguous;   /* they may follow the first one's pixels, without directories */
    bool foreign;      /* the description is about other files too, or cannot be read */
    uint32_t axis_count;
    pt_stack_axis axes[PT_MAX_AXES]; /* as in a meaning, and none has a length of 1 */
    char unit[PT_UNIT_SIZE];
    char channel_names[PT_CHANNEL_NAMES_SIZE]; /* as in a meaning */
    double pixel_width, pixel_height;          /* 0 if the resolution tags give them */
    pt_fields fields;                          /* the description and ImageJ's block */
    pt_bytes planes;                           /* in OME, a pt_plane for each page */
} pt_stack;

/* Takes the description out of the first page's metadata. `stored` has its size and samples. */
bool pt_stack_read(pt_stack *stack, const pt_metadata *first, const pt_format *stored,
                   uint64_t pages, pt_error **error);
void pt_stack_clear(pt_stack *stack);

/* Appends a faster axis, unless its length is 1. False if there is no room. */
bool pt_stack_add_axis(pt_stack *stack, char letter, uint64_t length, double spacing);

/* Of the description in these fields. */
pt_dialect pt_dialect_of(const pt_fields *fields);

/* Removes such a description, and ImageJ's block. */
void pt_stack_remove(pt_fields *fields);

typedef struct pt_stack_page {
    uint64_t origin; /* the source's page */
    pt_format format;
    double pixel_width, pixel_height;
    unsigned bits; /* of a stored sample */
} pt_stack_page;

/* A file that is being written. */
typedef struct pt_stack_result {
    const pt_stack *source; /* never NULL */
    uint64_t source_pages;
    bool bare; /* nothing is taken from the source's description */
    pt_change change;
    pt_meaning meaning; /* of the first page, without its profile */
    char *remark;       /* an ordinary description of the first page, or NULL */
    pt_stack_page *pages;
    uint64_t count;
} pt_stack_result;

/* These need none of the pages. */
pt_dialect pt_stack_dialect(const pt_stack_result *result);
void pt_stack_set_resolution(const pt_stack_result *result, pt_metadata *metadata);

/* Adds the fields for the first page. */
bool pt_stack_write(const pt_stack_result *result, pt_fields *fields, pt_error **error);

/* For the dialects: */
const char *pt_stack_description(const pt_stack *stack);
bool pt_stack_keeps_pages(const pt_stack_result *result); /* all of them, in their order */
bool pt_stack_keeps_axes(const pt_stack_result *result);  /* and their meaning too */
bool pt_stack_is_uniform(const pt_stack_result *result);
pt_stack_axis pt_stack_axis_of(const pt_stack_result *result, char letter);

/* The source's channel that a channel of the result shows; UINT64_MAX if it may be a mixture. */
uint64_t pt_stack_source_channel(const pt_stack_result *result, uint64_t first_page,
                                 uint64_t channel);

bool pt_imagej_read(pt_stack *stack, const pt_metadata *first, const pt_format *stored,
                    pt_error **error);
bool pt_imagej_is_calibrated(const pt_stack_result *result);
bool pt_imagej_write(const pt_stack_result *result, pt_fields *fields, pt_error **error);
bool pt_imagej_read_block(pt_fields *to, const pt_metadata *first, pt_error **error);
bool pt_imagej_write_block(const pt_stack_result *result, pt_fields *fields, pt_error **error);

bool pt_ome_read(pt_stack *stack, const pt_format *stored, uint64_t pages, pt_error **error);
bool pt_ome_can_hold(const pt_stack_result *result);
bool pt_ome_write(const pt_stack_result *result, pt_fields *fields, pt_error **error);

bool pt_shaped_read(pt_stack *stack, const pt_format *stored, pt_error **error);
bool pt_shaped_write(const pt_stack_result *result, pt_fields *fields, pt_error **error);

#endif
