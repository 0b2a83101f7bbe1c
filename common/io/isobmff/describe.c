#include "io/isobmff/describe.h"

#include "io/isobmff/light.h"
#include "io/metadata/change.h"

bool pt_items_read(pt_items *items, const pt_contents *contents, uint64_t page, pt_error **error) {
    *items = (pt_items){0};
    pt_span file;
    return pt_whole_file(contents, &file, error) && pt_items_parse(items, file, page, error);
}

static const char *find_unkept(const pt_items *items) {
    PT_EACH (const pt_item, item, items->items)
        if (!item->role && !item->is_xmp && strcmp(item->type, "Exif") != 0)
            return strcmp(item->type, "mime") == 0 || strcmp(item->type, "uri ") == 0
                       ? "further data"
                       : "further pictures, such as a depth or gain map,";
    return items->has_video ? "video" : NULL;
}

bool pt_items_scan(pt_contents *contents, pt_error **error) {
    pt_items items;
    bool done = pt_items_read(&items, contents, 0, error);
    contents->pages = items.has_sequence ? 1 : items.pages;
    contents->animated = items.has_sequence;
    contents->unkept = find_unkept(&items);
    pt_items_clear(&items);
    return done;
}

pt_rows *pt_items_open(pt_whole_rows *rows, uint64_t index, pt_items_describer describe,
                       pt_page *page, pt_error **error) {
    pt_items items;
    bool done =
        pt_items_read(&items, rows->contents, index, error) && describe(rows, &items, page, error);
    pt_items_clear(&items);
    rows->format = page->format;
    if (done)
        return &rows->base;
    rows->base.close(&rows->base);
    return NULL;
}

bool pt_items_check_size(const pt_items *items, const pt_context *context, uint64_t *pixels,
                         pt_error **error) {
    pt_span size = pt_items_property(items, items->primary, "ispe", "");
    pt_span_take(&size, 4);
    uint64_t width = pt_span_number(&size, 4), height = pt_span_number(&size, 4);
    pt_format format = pt_whole_format(width, height, true, false, 8);
    *pixels = width * height;
    return !*pixels || pt_page_check(context, &format, error);
}

/* What follows the kind in a colr box. A grid may leave this to its tiles. */
static pt_span find_color(const pt_items *items, const char *kind) {
    pt_span body = pt_items_property(items, items->primary, "colr", kind);
    if (!body.size)
        body = pt_items_property(items, pt_items_first_coded(items), "colr", kind);
    pt_span_take(&body, 4);
    return body;
}

pt_code_points pt_items_code_points(const pt_items *items) {
    pt_span color = find_color(items, "nclx");
    unsigned primaries = (unsigned)pt_span_number(&color, 2);
    return (pt_code_points){primaries, (unsigned)pt_span_number(&color, 2)};
}

/* By orientation. */
static const pt_item_turn turns[] = {[1] = {0, false, 0}, {0, true, 1}, {2, false, 0},
                                     {0, true, 0},        {1, true, 0}, {3, false, 0},
                                     {3, true, 0},        {1, false, 0}};

pt_item_turn pt_item_turn_of(uint32_t orientation) {
    return turns[orientation];
}

/* Properties apply in the order of their list. The tables give, for each orientation so far, the
 * one that results from a further turn or mirror. */
static uint32_t find_orientation(const pt_items *items) {
    static const char after_quarter[] = " 85674123",
                      after_mirror[2][10] = {" 43218765", " 21436587"};
    uint32_t orientation = PT_UPRIGHT;
    PT_EACH (const pt_association, association, items->associations) {
        const pt_box *box = pt_items_box_of(items, association);
        if (association->item != items->primary || !box->body.size)
            continue;
        for (int left = strcmp(box->type, "irot") == 0 ? box->body.data[0] & 3 : 0; left; left--)
            orientation = (uint32_t)(after_quarter[orientation] - '0');
        if (strcmp(box->type, "imir") == 0)
            orientation = (uint32_t)(after_mirror[box->body.data[0] & 1][orientation] - '0');
    }
    return orientation;
}

/* A gain map has XMP of its own. Some writers leave out the reference. */
static bool describes_primary(const pt_items *items, uint32_t id) {
    bool describes_other = false;
    PT_EACH (const pt_reference, reference, items->references) {
        if (reference->from != id || strcmp(reference->type, "cdsc") != 0)
            continue;
        if (reference->to == items->primary)
            return true;
        describes_other = true;
    }
    return !describes_other;
}

static bool take_item(const pt_items *items, const pt_item *item, pt_metadata *metadata,
                      pt_error **error) {
    pt_bytes data = {0};
    bool done = pt_items_join_extents(items, item, &data, error) &&
                (item->is_xmp ? pt_metadata_take_xmp : pt_metadata_find_exif)(metadata, data.data,
                                                                              data.size, error);
    pt_bytes_clear(&data);
    return done;
}

bool pt_items_take_metadata(const pt_items *items, pt_metadata *metadata, pt_error **error) {
    pt_span profile = find_color(items, "prof");
    profile = profile.size ? profile : find_color(items, "rICC");
    if (profile.size && !(pt_metadata_check_size(profile.size, error) &&
                          pt_bytes_append(&metadata->profile, profile.data, profile.size, error)))
        return false;
    bool has_taken[2] = {false, false};
    PT_EACH (const pt_item, item, items->items) {
        if ((!item->is_xmp && strcmp(item->type, "Exif") != 0) || has_taken[item->is_xmp] ||
            !describes_primary(items, item->id))
            continue;
        has_taken[item->is_xmp] = true;
        if (!take_item(items, item, metadata, error))
            return false;
    }
    uint32_t orientation = find_orientation(items);
    if (orientation != pt_max(metadata->orientation, PT_UPRIGHT)) {
        metadata->orientation = PT_UPRIGHT;
        pt_metadata_turned(metadata);
        metadata->orientation = orientation;
    }
    return true;
}

bool pt_items_take_code_points(const pt_items *items, pt_code_points points, bool is_gray,
                               pt_metadata *metadata, pt_error **error) {
    return pt_color_take_code_points(metadata, points, is_gray, error) &&
           (!pt_code_points_are_hdr(points) || pt_light_levels_take(items, metadata, error));
}
