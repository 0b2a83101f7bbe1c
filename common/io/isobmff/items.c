#include "io/isobmff/items.h"

#include <glib.h>
#include <stdlib.h>

#include "io/infile.h"
#include "io/isobmff/video.h"
#include "io/metadata/directory.h"

/* A photograph of 200 megapixels has under a thousand tiles, with a few entries each. */
enum { MAX_ENTRIES = 16384, MAX_DERIVATIONS = 4 };

static void take_type(pt_span *from, char type[5]) {
    pt_put((uint8_t *)type, 4, true, pt_span_number(from, 4));
    type[4] = '\0';
}

bool pt_box_next(pt_span *rest, pt_box *box) {
    pt_span head = *rest;
    uint64_t size = pt_span_number(&head, 4);
    take_type(&head, box->type);
    size = size == 1 ? pt_span_number(&head, 8) : size ? size : rest->size;
    size_t head_bytes = rest->size - head.size;
    if (rest->size < 8 || size < head_bytes || size > rest->size)
        return false;
    box->whole = box->body = pt_span_take(rest, size);
    pt_span_take(&box->body, head_bytes);
    return true;
}

static bool is(const pt_box *box, const char *type) {
    return strcmp(box->type, type) == 0;
}

pt_span pt_box_find(pt_span boxes, const char *type) {
    for (pt_box box; pt_box_next(&boxes, &box);)
        if (is(&box, type))
            return box.body;
    return (pt_span){0};
}

static bool add(pt_bytes *list, const void *entry, size_t bytes, pt_error **error) {
    return list->size < MAX_ENTRIES * bytes
               ? pt_bytes_append(list, entry, bytes, error)
               : pt_fail(error, PT_ERROR_LIMIT,
                         "the file is past the limit of %d tiles, properties or references",
                         MAX_ENTRIES);
}

/* Most boxes start with a version, which decides how wide their numbers are, and flags. */
static unsigned take_version(pt_span *body, uint64_t *flags) {
    uint64_t word = pt_span_number(body, 4);
    if (flags)
        *flags = word & 0xffffff;
    return (unsigned)(word >> 24);
}

static uint32_t take_id(pt_span *body, bool wide) {
    return (uint32_t)pt_span_number(body, wide ? 4 : 2);
}

static int compare_items(const void *a, const void *b) {
    uint32_t first = ((const pt_item *)a)->id, second = ((const pt_item *)b)->id;
    return (first > second) - (first < second);
}

static bool parse_infos(pt_items *self, pt_span body, pt_error **error) {
    take_id(&body, take_version(&body, NULL));
    for (pt_box box; pt_box_next(&body, &box);) {
        uint64_t flags;
        unsigned version = take_version(&box.body, &flags);
        if (!is(&box, "infe") || version < 2)
            continue;
        pt_item item = {.id = take_id(&box.body, version > 2), .hidden = flags & 1};
        pt_span_take(&box.body, 2);
        take_type(&box.body, item.type);
        while (pt_span_number(&box.body, 1)) /* its name */
            ;
        item.content = box.body;
        item.is_xmp =
            strcmp(item.type, "mime") == 0 && pt_span_starts_with(box.body, "application/rdf+xml");
        if (!add(&self->items, &item, sizeof item, error))
            return false;
    }
    if (self->items.size)
        qsort(self->items.data, self->items.size / sizeof(pt_item), sizeof(pt_item), compare_items);
    return true;
}

static bool parse_locations(pt_items *self, pt_span body, pt_span inline_data, pt_error **error) {
    unsigned version = take_version(&body, NULL), widths = (unsigned)pt_span_number(&body, 2);
    size_t offset_bytes = widths >> 12, length_bytes = widths >> 8 & 15;
    size_t base_bytes = widths >> 4 & 15, index_bytes = version ? widths & 15 : 0;
    if (offset_bytes > 8 || length_bytes > 8 || base_bytes > 8)
        return pt_fail(error, PT_ERROR_DATA, "the file is corrupt: its items have no places");
    for (uint32_t left = take_id(&body, version > 1); left && body.size; left--) {
        pt_extent extent = {.item = take_id(&body, version > 1)};
        uint64_t method = version ? pt_span_number(&body, 2) & 15 : 0;
        if (pt_span_number(&body, 2) || method > 1)
            return pt_fail(error, PT_ERROR_UNSUPPORTED,
                           "an item whose data lies in another item or file cannot be read");
        extent.is_inline = method;
        uint64_t base = pt_span_number(&body, base_bytes);
        for (uint64_t count = pt_span_number(&body, 2); count; count--) {
            pt_span_take(&body, index_bytes);
            uint64_t offset = pt_plus(base, pt_span_number(&body, offset_bytes));
            uint64_t length = pt_span_number(&body, length_bytes);
            pt_span rest = method ? inline_data : self->file;
            if (pt_plus(offset, length) > rest.size)
                return pt_fail_truncated(error);
            pt_span_take(&rest, offset);
            extent.data = pt_span_take(&rest, length ? length : rest.size);
            if (!add(&self->extents, &extent, sizeof extent, error))
                return false;
        }
    }
    return true;
}

static bool parse_references(pt_items *self, pt_span body, pt_error **error) {
    bool wide = take_version(&body, NULL);
    for (pt_box box; pt_box_next(&body, &box);) {
        pt_reference reference = {.from = take_id(&box.body, wide)};
        memcpy(reference.type, box.type, sizeof box.type);
        for (uint64_t left = pt_span_number(&box.body, 2); left && box.body.size; left--) {
            reference.to = take_id(&box.body, wide);
            if (!add(&self->references, &reference, sizeof reference, error))
                return false;
        }
    }
    return true;
}

static bool parse_associations(pt_items *self, pt_span body, pt_error **error) {
    uint64_t flags;
    bool wide = take_version(&body, &flags);
    unsigned bits = flags & 1 ? 15 : 7;
    for (uint64_t left = pt_span_number(&body, 4); left && body.size; left--) {
        uint32_t item = take_id(&body, wide);
        for (uint64_t count = pt_span_number(&body, 1); count; count--) {
            uint32_t word = (uint32_t)pt_span_number(&body, (bits + 1) / 8);
            pt_association entry = {item, (word & ((1u << bits) - 1)) - 1, word >> bits};
            if (entry.property < self->properties.size / sizeof(pt_box) &&
                !add(&self->associations, &entry, sizeof entry, error))
                return false;
        }
    }
    return true;
}

static bool parse_properties(pt_items *self, pt_span body, pt_error **error) {
    pt_span list = pt_box_find(body, "ipco");
    pt_box box;
    while (pt_box_next(&list, &box))
        if (!add(&self->properties, &box, sizeof box, error))
            return false;
    while (pt_box_next(&body, &box))
        if (is(&box, "ipma") && !parse_associations(self, box.body, error))
            return false;
    return true;
}

static bool is_alpha(const pt_items *self, uint32_t id) {
    pt_span kind = pt_items_property(self, id, "auxC", "");
    take_version(&kind, NULL);
    return pt_span_starts_with(kind, "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha") ||
           pt_span_starts_with(kind, "urn:mpeg:hevc:2015:auxid:1");
}

static void follow(const pt_items *self, const pt_reference *reference) {
    pt_item *from = pt_items_find(self, reference->from), *to = pt_items_find(self, reference->to);
    if (!from || !to)
        return;
    if (strcmp(reference->type, "dimg") == 0 && from->role && to->role != PT_ITEM_PICTURE)
        to->role = from->role;
    else if (strcmp(reference->type, "thmb") == 0 && !from->role)
        from->role = PT_ITEM_THUMBNAIL;
    else if (strcmp(reference->type, "auxl") == 0 && to->role && !from->role &&
             is_alpha(self, from->id))
        from->role = to->role;
}

static void mark_dependent(const pt_items *self, uint32_t id) {
    pt_item *item = pt_items_find(self, id);
    if (item)
        item->is_dependent = true;
}

static void find_dependents(const pt_items *self, pt_span groups) {
    PT_EACH (const pt_reference, reference, self->references) {
        if (strcmp(reference->type, "dimg") == 0)
            mark_dependent(self, reference->to);
        else if (strcmp(reference->type, "thmb") == 0 || strcmp(reference->type, "auxl") == 0)
            mark_dependent(self, reference->from);
    }
    /* Alternatives, and the views of a stereo pair, show one picture again. */
    for (pt_box box; pt_box_next(&groups, &box);) {
        pt_span_take(&box.body, 12); /* the version, the group's number and its size */
        while (box.body.size && (is(&box, "altr") || is(&box, "ster")))
            mark_dependent(self, take_id(&box.body, true));
    }
}

bool pt_item_is_picture(const pt_item *item) {
    static const char *const types[] = {"av01", "avc1", "grid", "hvc1", "iden", "iovl",
                                        "j2k1", "jpeg", "unci", "vvc1", NULL};
    return g_strv_contains(types, item->type);
}

static void choose_page(pt_items *self) {
    uint32_t first = self->primary;
    PT_EACH (const pt_item, item, self->items)
        if (item->id != first && !item->hidden && !item->is_dependent && pt_item_is_picture(item) &&
            self->pages++ == self->page)
            self->primary = item->id;
}

static bool parse_meta(pt_items *self, pt_span boxes, pt_error **error) {
    take_version(&boxes, NULL);
    pt_span primary = pt_box_find(boxes, "pitm");
    self->primary = take_id(&primary, take_version(&primary, NULL));
    if (!parse_infos(self, pt_box_find(boxes, "iinf"), error) ||
        !parse_locations(self, pt_box_find(boxes, "iloc"), pt_box_find(boxes, "idat"), error) ||
        !parse_references(self, pt_box_find(boxes, "iref"), error) ||
        !parse_properties(self, pt_box_find(boxes, "iprp"), error))
        return false;
    self->groups = pt_box_find(boxes, "grpl");
    find_dependents(self, self->groups);
    choose_page(self);
    pt_item *item = pt_items_find(self, self->primary);
    if (item)
        item->role = PT_ITEM_PICTURE;
    for (int pass = 0; pass < MAX_DERIVATIONS; pass++)
        PT_EACH (const pt_reference, reference, self->references)
            follow(self, reference);
    return true;
}

bool pt_items_parse(pt_items *items, pt_span file, uint64_t page, pt_error **error) {
    *items = (pt_items){.file = file, .page = page, .pages = 1};
    pt_span meta = {0};
    pt_box box;
    while (pt_box_next(&file, &box)) {
        meta = is(&box, "meta") && !meta.size ? box.body : meta;
        items->has_sequence |= is(&box, "moov");
        /* Samsung's box may hold a video among other things. */
        items->has_video |=
            is(&box, "mpvd") || (is(&box, "sefd") && pt_video_find(box.body) < box.body.size);
    }
    items->has_video |= pt_video_find(file) < file.size;
    /* Some makers append data that is no box. */
    if (is(&box, "mdat") || is(&box, "moov") || (!meta.size && !items->has_sequence))
        return pt_fail_truncated(error);
    return parse_meta(items, meta, error);
}

void pt_items_clear(pt_items *items) {
    pt_bytes *lists[] = {&items->items, &items->extents, &items->references, &items->associations,
                         &items->properties};
    for (size_t i = 0; i < PT_COUNT(lists); i++)
        pt_bytes_clear(lists[i]);
}

pt_item *pt_items_find(const pt_items *items, uint32_t id) {
    size_t count = items->items.size / sizeof(pt_item);
    return count ? bsearch(&(pt_item){.id = id}, items->items.data, count, sizeof(pt_item),
                           compare_items)
                 : NULL;
}

bool pt_items_have_type(const pt_items *items, const char *type) {
    PT_EACH (const pt_item, item, items->items)
        if (strcmp(item->type, type) == 0)
            return true;
    return false;
}

bool pt_items_join_extents(const pt_items *items, const pt_item *item, pt_bytes *data,
                           pt_error **error) {
    PT_EACH (const pt_extent, extent, items->extents)
        if (extent->item == item->id && extent->data.size &&
            !(pt_metadata_check_size(data->size + extent->data.size, error) &&
              pt_bytes_append(data, extent->data.data, extent->data.size, error)))
            return false;
    return true;
}

const pt_box *pt_items_box_of(const pt_items *items, const pt_association *association) {
    return (const pt_box *)items->properties.data + association->property;
}

pt_span pt_items_property(const pt_items *items, uint32_t id, const char *type, const char *start) {
    PT_EACH (const pt_association, association, items->associations) {
        const pt_box *box = pt_items_box_of(items, association);
        if (association->item == id && is(box, type) && pt_span_starts_with(box->body, start))
            return box->body;
    }
    return (pt_span){0};
}

static uint32_t first_source(const pt_items *items, uint32_t id) {
    PT_EACH (const pt_reference, reference, items->references)
        if (reference->from == id && strcmp(reference->type, "dimg") == 0)
            return reference->to;
    return id;
}

uint32_t pt_items_first_coded(const pt_items *items) {
    uint32_t id = items->primary;
    for (int step = 0; step < MAX_DERIVATIONS; step++)
        id = first_source(items, id);
    return id;
}
