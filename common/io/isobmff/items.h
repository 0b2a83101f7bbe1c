/* The container that AVIF and HEIC share: items, their properties and the references between them.
 * The libraries decode the picture, but their versions differ in how much of this they tell. */
#ifndef PT_IO_ISOBMFF_ITEMS_H
#define PT_IO_ISOBMFF_ITEMS_H

#include "io/span.h"

typedef struct pt_box {
    char type[5];
    pt_span whole, body;
} pt_box;

/* False at the end, and for a box that is cut off, whose type it still gives. */
bool pt_box_next(pt_span *rest, pt_box *box);

/* The body of the first box of that type; or else empty. */
pt_span pt_box_find(pt_span boxes, const char *type);

typedef enum pt_item_role {
    PT_ITEM_OTHER,
    PT_ITEM_PICTURE,   /* the primary item, a tile of it, or its alpha */
    PT_ITEM_THUMBNAIL, /* likewise for a thumbnail */
} pt_item_role;

typedef struct pt_item {
    uint32_t id;
    char type[5];
    pt_span content; /* for some types, the MIME type or URI of its data */
    bool hidden, is_xmp;
    bool is_dependent; /* a tile, a thumbnail, a map or another view of some picture */
    pt_item_role role;
} pt_item;

typedef struct pt_extent {
    uint32_t item;
    pt_span data;
    bool is_inline; /* it lies among the boxes that describe the items */
} pt_extent;

typedef struct pt_reference {
    uint32_t from, to;
    char type[5];
} pt_reference;

typedef struct pt_association {
    uint32_t item, property; /* the second is an index */
    bool essential;
} pt_association;

/* Borrows the file. Each list is an array of the struct that it is named after, in the file's
 * order, except that items are sorted and properties are boxes. */
typedef struct pt_items {
    pt_span file;
    pt_span groups;   /* a box for each */
    uint32_t primary; /* the picture of the page that was asked for */
    uint64_t page, pages;
    bool has_sequence, has_video;
    pt_bytes items, extents, references, associations, properties;
} pt_items;

/* A loop over one of those lists. */
#define PT_EACH(type, name, list)                                                                  \
    for (__typeof__(type) *(name) = (void *)(list).data;                                           \
         (name) && (const uint8_t *)(name) < (list).data + (list).size; (name)++)

/* Page 0 is the file's primary item, and any other pictures that stand alone follow it. Clear the
 * result whatever the outcome. */
bool pt_items_parse(pt_items *items, pt_span file, uint64_t page, pt_error **error);
void pt_items_clear(pt_items *items);

/* NULL if there is none. */
pt_item *pt_items_find(const pt_items *items, uint32_t id);
bool pt_items_have_type(const pt_items *items, const char *type);
bool pt_item_is_picture(const pt_item *item);

/* Appends the data of an item of metadata. */
bool pt_items_join_extents(const pt_items *items, const pt_item *item, pt_bytes *data,
                           pt_error **error);

const pt_box *pt_items_box_of(const pt_items *items, const pt_association *association);

/* The body of the item's first property of that type which starts with `start`; or else empty. */
pt_span pt_items_property(const pt_items *items, uint32_t id, const char *type, const char *start);

/* The primary item, or the first that it is derived from, such as a grid's first tile. */
uint32_t pt_items_first_coded(const pt_items *items);

#endif
