/* What the items of an AVIF or HEIC file say about its primary picture. */
#ifndef PT_IO_ISOBMFF_DESCRIBE_H
#define PT_IO_ISOBMFF_DESCRIBE_H

#include "io/isobmff/items.h"
#include "io/metadata/color.h"
#include "io/whole.h"

/* Clear the result whatever the outcome. */
bool pt_items_read(pt_items *items, const pt_contents *contents, uint64_t page, pt_error **error);

/* Notes the pages, an animation, and anything that a result would lack. */
bool pt_items_scan(pt_contents *contents, pt_error **error);

typedef bool (*pt_items_describer)(pt_whole_rows *rows, const pt_items *items, pt_page *page,
                                   pt_error **error);

/* Has the page described, and gives the cursor its format. Closes the cursor on failure. */
pt_rows *pt_items_open(pt_whole_rows *rows, uint64_t index, pt_items_describer describe,
                       pt_page *page, pt_error **error);

/* The size before it is cropped or turned, or zeros. Refuses one past the limits. */
bool pt_items_check_size(const pt_items *items, const pt_context *context, uint64_t *pixels,
                         pt_error **error);

/* Zeros if the container states none. */
pt_code_points pt_items_code_points(const pt_items *items);

/* Takes the profile, EXIF and XMP. The orientation is the container's: the standard says that
 * EXIF's is only a copy, and viewers ignore it. */
bool pt_items_take_metadata(const pt_items *items, pt_metadata *metadata, pt_error **error);

/* Call it after pt_items_take_metadata, whose profile comes before the code points. */
bool pt_items_take_code_points(const pt_items *items, pt_code_points points, bool is_gray,
                               pt_metadata *metadata, pt_error **error);

/* How the container says an EXIF orientation: quarter turns anticlockwise, and then a mirror. */
typedef struct pt_item_turn {
    uint8_t quarters;
    bool mirrored;
    uint8_t axis; /* 0 exchanges top and bottom, and 1 left and right */
} pt_item_turn;

pt_item_turn pt_item_turn_of(uint32_t orientation);

#endif
