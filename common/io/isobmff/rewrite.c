#include "io/isobmff/rewrite.h"

#include <pixtally/host.h>

#include <glib.h>

#include "io/isobmff/light.h"
#include "io/metadata/code_points.h"
#include "io/metadata/draft.h"

/* An item of the new file. Its number is its place in the list, from 1. */
typedef struct entry {
    const pt_item *source; /* NULL for new metadata */
    const pt_bytes *data;  /* in place of the source's, or NULL */
    bool is_inline;
    const char *type;
    uint64_t bytes;
    size_t offset_at; /* in the draft */
} entry;

typedef struct rewriter {
    const pt_items *source;
    const pt_metadata *metadata;
    const pt_item_fate *fates; /* NULL for the primary picture alone */
    bool keeps_properties, drops_descriptions;
    entry *entries;
    size_t count;
    uint32_t *item_numbers, *property_numbers; /* by the source's index; 0 for what goes */
    pt_draft draft;
} rewriter;

static void put(rewriter *self, size_t bytes, uint64_t value) {
    uint8_t number[8];
    pt_put(number, bytes, true, value);
    pt_draft_add(&self->draft, number, bytes);
}

static void patch(rewriter *self, size_t at, size_t bytes, uint64_t value) {
    if (!self->draft.error)
        pt_put(self->draft.bytes.data + at, bytes, true, value);
}

static size_t open_box(rewriter *self, const char *type) {
    size_t start = self->draft.bytes.size;
    put(self, 4, 0);
    pt_draft_add(&self->draft, type, 4);
    return start;
}

static size_t open_full_box(rewriter *self, const char *type, uint32_t version, uint32_t flags) {
    size_t start = open_box(self, type);
    put(self, 4, version << 24 | flags);
    return start;
}

static void close_box(rewriter *self, size_t start) {
    patch(self, start, 4, self->draft.bytes.size - start);
}

static uint32_t number_of(const rewriter *self, uint32_t id) {
    const pt_item *item = pt_items_find(self->source, id);
    return item ? self->item_numbers[item - (const pt_item *)self->source->items.data] : 0;
}

static void list_entries(rewriter *self) {
    size_t index = 0;
    PT_EACH (const pt_item, item, self->source->items) {
        const pt_item_fate *fate = self->fates ? &self->fates[index] : NULL;
        if (fate ? fate->stays : item->role == PT_ITEM_PICTURE) {
            const pt_bytes *data = fate && fate->data.size ? &fate->data : NULL;
            self->entries[self->count++] =
                (entry){item, data, .type = item->type, .bytes = data ? data->size : 0};
            self->item_numbers[index] = (uint32_t)self->count;
        }
        index++;
    }
    PT_EACH (const pt_extent, extent, self->source->extents) {
        uint32_t number = number_of(self, extent->item);
        if (!number || self->entries[number - 1].data)
            continue;
        self->entries[number - 1].bytes += extent->data.size;
        self->entries[number - 1].is_inline = self->fates && extent->is_inline;
    }
    const pt_metadata *metadata = self->metadata;
    /* EXIF is preceded by the distance to its header. */
    if (metadata->exif.size)
        self->entries[self->count++] = (entry){.type = "Exif", .bytes = 4 + metadata->exif.size};
    if (metadata->xmp.size)
        self->entries[self->count++] = (entry){.type = "mime", .bytes = metadata->xmp.size};
}

static void write_locations(rewriter *self) {
    size_t box = open_full_box(self, "iloc", self->fates != NULL, 0);
    put(self, 2, 0x4400); /* offsets and lengths of four bytes */
    put(self, 2, self->count);
    for (size_t i = 0; i < self->count; i++) {
        put(self, 2, i + 1);
        if (self->fates)
            put(self, 2, self->entries[i].is_inline);
        put(self, 4, 1); /* in this file, as one extent */
        self->entries[i].offset_at = self->draft.bytes.size;
        put(self, 8, self->entries[i].bytes);
    }
    close_box(self, box);
}

static void write_infos(rewriter *self) {
    static const char xmp_type[] = "application/rdf+xml";
    size_t box = open_full_box(self, "iinf", 0, 0);
    put(self, 2, self->count);
    for (size_t i = 0; i < self->count; i++) {
        const entry *item = &self->entries[i];
        size_t info = open_full_box(self, "infe", 2, item->source && item->source->hidden);
        put(self, 4, (i + 1) << 16);
        pt_draft_add(&self->draft, item->type, 5); /* with an empty name */
        if (item->source && item->source->content.size)
            pt_draft_add(&self->draft, item->source->content.data, item->source->content.size);
        else if (strcmp(item->type, "mime") == 0)
            pt_draft_add(&self->draft, xmp_type, sizeof xmp_type);
        close_box(self, info);
    }
    close_box(self, box);
}

/* Those of one item and type follow each other, and share a box. */
static void write_references(rewriter *self) {
    enum { COUNT_AT = 10 };
    size_t box = open_full_box(self, "iref", 0, 0), empty = self->draft.bytes.size;
    size_t start = 0, count = 0;
    const pt_reference *last = NULL;
    PT_EACH (const pt_reference, reference, self->source->references) {
        if (!number_of(self, reference->from) || !number_of(self, reference->to))
            continue;
        if (!last || last->from != reference->from || strcmp(last->type, reference->type) != 0) {
            start = open_box(self, reference->type);
            put(self, 4, number_of(self, reference->from) << 16);
            count = 0;
        }
        put(self, 2, number_of(self, reference->to));
        patch(self, start + COUNT_AT, 2, ++count);
        close_box(self, start);
        last = reference;
    }
    for (size_t i = 0; i < self->count; i++) {
        if (self->entries[i].source)
            continue;
        start = open_box(self, "cdsc");
        put(self, 4, (i + 1) << 16 | 1);
        put(self, 2, number_of(self, self->source->primary));
        close_box(self, start);
    }
    if (self->draft.bytes.size == empty)
        self->draft.bytes.size = box;
    else
        close_box(self, box);
}

static size_t write_box(rewriter *self, const char *type, const void *body, size_t bytes) {
    size_t start = open_box(self, type);
    pt_draft_add(&self->draft, body, bytes);
    close_box(self, start);
    return start;
}

/* Others, such as a description or the time of creation, are metadata that was not asked for. */
static bool is_needed(const pt_box *box) {
    static const char *const types[] = {"a1op", "auxC", "av1C", "clap", "colr", "imir",
                                        "irot", "ispe", "lsel", "pasp", "pixi", NULL};
    return g_strv_contains(types, box->type);
}

/* Returns whether the property stays. */
static bool write_property(rewriter *self, const pt_box *box) {
    enum { CODE_POINTS_AT = 12 };
    const pt_metadata *metadata = self->metadata;
    static const char *const descriptions[] = {"altt", "udes", "uuid", NULL};
    if (self->drops_descriptions && g_strv_contains(descriptions, box->type))
        return false;
    bool loses_color = !self->keeps_properties && strcmp(box->type, "colr") == 0 &&
                       !metadata->profile.size && !metadata->png_color_chunks.size;
    /* The rest of nclx says how to get RGB. */
    bool is_nclx = pt_span_starts_with(box->body, "nclx") && box->body.size > 8;
    if (loses_color ? !is_nclx : !self->keeps_properties && !is_needed(box))
        return false;
    size_t start = write_box(self, box->type, box->body.data, box->body.size);
    if (loses_color)
        patch(self, start + CODE_POINTS_AT, 4, PT_SRGB_PRIMARIES << 16 | PT_SRGB_TRANSFER);
    return true;
}

/* The first `added` properties are new ones of the primary item. */
static void write_associations(rewriter *self, size_t index, size_t added) {
    enum { ESSENTIAL = 0x8000 };
    uint32_t id = self->entries[index].source->id, count = 0;
    put(self, 2, index + 1);
    size_t count_at = self->draft.bytes.size;
    put(self, 1, 0);
    while (id == self->source->primary && count < added)
        put(self, 2, ++count);
    PT_EACH (const pt_association, association, self->source->associations) {
        uint32_t number = self->property_numbers[association->property];
        if (association->item == id && number && count < UINT8_MAX) {
            put(self, 2, (association->essential ? ESSENTIAL : 0) | number);
            count++;
        }
    }
    patch(self, count_at, 1, count);
}

static void write_properties(rewriter *self) {
    const pt_items *source = self->source;
    size_t box = open_box(self, "iprp"), list = open_box(self, "ipco"), pictures = 0;
    pt_light_box levels[PT_LIGHT_BOXES];
    size_t added = pt_light_levels_give(self->metadata, levels);
    uint32_t count = 0;
    for (; count < added; count++)
        write_box(self, levels[count].type, levels[count].body, levels[count].size);
    PT_EACH (const pt_association, association, source->associations)
        if (number_of(self, association->item) && !self->property_numbers[association->property] &&
            write_property(self, pt_items_box_of(source, association)))
            self->property_numbers[association->property] = ++count;
    close_box(self, list);
    while (pictures < self->count && self->entries[pictures].source)
        pictures++;
    list = open_full_box(self, "ipma", 0, 1);
    put(self, 4, pictures);
    for (size_t i = 0; i < pictures; i++)
        write_associations(self, i, added);
    close_box(self, list);
    close_box(self, box);
}

/* Groups and items share one range of numbers. */
static void write_groups(rewriter *self) {
    enum { HEAD_BYTES = 12, COUNT_AT = 16 };
    pt_span groups = self->source->groups;
    size_t list = open_box(self, "grpl"), number = self->count;
    for (pt_box group; pt_box_next(&groups, &group);) {
        pt_span_take(&group.body, HEAD_BYTES - 4);
        size_t start = open_full_box(self, group.type, 0, 0), count = 0;
        put(self, 8, (uint64_t)++number << 32);
        for (uint64_t left = pt_span_number(&group.body, 4); left && group.body.size; left--) {
            uint32_t member = number_of(self, (uint32_t)pt_span_number(&group.body, 4));
            if (member)
                put(self, 4, member);
            count += member > 0;
        }
        if (group.body.size)
            pt_draft_add(&self->draft, group.body.data, group.body.size);
        patch(self, start + COUNT_AT, 4, count);
        close_box(self, start);
    }
    close_box(self, list);
}

static void write_data(rewriter *self, const entry *item) {
    const pt_bytes *exif = &self->metadata->exif, *xmp = &self->metadata->xmp;
    if (item->data) {
        pt_draft_add(&self->draft, item->data->data, item->data->size);
    } else if (item->source) {
        PT_EACH (const pt_extent, extent, self->source->extents)
            if (extent->item == item->source->id && extent->data.size)
                pt_draft_add(&self->draft, extent->data.data, extent->data.size);
    } else if (strcmp(item->type, "Exif") == 0) {
        put(self, 4, 0);
        pt_draft_add(&self->draft, exif->data, exif->size);
    } else {
        pt_draft_add(&self->draft, xmp->data, xmp->size);
    }
}

/* Phones keep the layout of a grid here, so that is where their software looks for it. */
static void write_inline_data(rewriter *self) {
    size_t box = open_box(self, "idat"), start = self->draft.bytes.size;
    for (size_t i = 0; i < self->count; i++)
        if (self->entries[i].is_inline) {
            patch(self, self->entries[i].offset_at, 4, self->draft.bytes.size - start);
            write_data(self, &self->entries[i]);
        }
    if (self->draft.bytes.size == start)
        self->draft.bytes.size = box;
    else
        close_box(self, box);
}

/* Returns where the file will end. */
static uint64_t write_header(rewriter *self) {
    static const char avif[] = "avif\0\0\0\0avifmif1miaf", heic[] = "heic\0\0\0\0heicmif1miaf";
    static const char handler[21] = "\0\0\0\0pict";
    pt_span brands = pt_box_find(self->source->file, "ftyp");
    if (!self->fates || !brands.size)
        brands =
            (pt_span){(const uint8_t *)(pt_items_have_type(self->source, "av01") ? avif : heic),
                      sizeof avif - 1};
    write_box(self, "ftyp", brands.data, brands.size);
    size_t meta = open_full_box(self, "meta", 0, 0);
    size_t box = open_full_box(self, "hdlr", 0, 0);
    pt_draft_add(&self->draft, handler, sizeof handler);
    close_box(self, box);
    box = open_full_box(self, "pitm", 0, 0);
    put(self, 2, number_of(self, self->source->primary));
    close_box(self, box);
    write_locations(self);
    write_infos(self);
    write_references(self);
    write_properties(self);
    if (self->fates && self->source->groups.size)
        write_groups(self);
    write_inline_data(self);
    close_box(self, meta);
    box = open_box(self, "mdat");
    uint64_t end = self->draft.bytes.size;
    for (size_t i = 0; i < self->count; i++) {
        if (self->entries[i].is_inline)
            continue;
        patch(self, self->entries[i].offset_at, 4, end);
        end += self->entries[i].bytes;
    }
    patch(self, box, 4, end - box);
    return end;
}

static uint64_t count_bytes(const rewriter *self) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < self->count; i++)
        bytes += self->entries[i].bytes;
    return bytes;
}

static bool rewrite(pt_bytes *to, rewriter *self, pt_error **error) {
    const pt_items *source = self->source;
    size_t items = source->items.size / sizeof(pt_item);
    size_t properties = source->properties.size / sizeof(pt_box);
    /* Tiles may share their bytes, so a small file could claim any size. */
    uint64_t limit = pt_min(2 * source->file.size + 2 * PT_MAX_METADATA_BYTES, UINT32_MAX);
    self->entries = pt_alloc_zeroed(items + 2, sizeof(entry), error);
    self->item_numbers = pt_alloc_zeroed(items + properties + 1, sizeof(uint32_t), error);
    bool done = self->entries && self->item_numbers;
    if (done) {
        self->property_numbers = self->item_numbers + items;
        list_entries(self);
        done = (count_bytes(self) <= limit && write_header(self) <= limit) ||
               pt_fail(error, PT_ERROR_LIMIT, "the picture's coded data is too large to copy");
    }
    for (size_t i = 0; done && i < self->count; i++)
        if (!self->entries[i].is_inline)
            write_data(self, &self->entries[i]);
    *to = self->draft.bytes;
    pt_free(self->entries);
    pt_free(self->item_numbers);
    return pt_error_move(error, &self->draft.error) && done;
}

static const pt_metadata none;

bool pt_items_select(pt_bytes *to, const pt_items *source, const pt_item_fate *fates,
                     bool keeps_descriptions, pt_error **error) {
    return rewrite(to,
                   &(rewriter){source, &none, fates, .keeps_properties = true,
                               .drops_descriptions = !keeps_descriptions},
                   error);
}

bool pt_items_extract(pt_bytes *to, const pt_items *source, pt_error **error) {
    return rewrite(to, &(rewriter){.source = source, .metadata = &none, .keeps_properties = true},
                   error);
}

bool pt_items_rewrite(pt_bytes *to, const pt_items *source, const pt_metadata *metadata,
                      pt_error **error) {
    return rewrite(to, &(rewriter){.source = source, .metadata = metadata}, error);
}
