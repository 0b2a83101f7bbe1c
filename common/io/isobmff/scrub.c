#include "io/isobmff/scrub.h"

#include "io/isobmff/rewrite.h"
#include "io/metadata/scrub.h"

bool pt_items_need_scrub(const pt_contents *contents, const pt_page *page) {
    (void)page;
    return contents->unkept || contents->pages > 1;
}

static bool is_type(const pt_item *item, const char *type) {
    return strcmp(item->type, type) == 0;
}

/* Apple keeps the statistics with which a photographic style can be changed later. */
static bool is_understood(const pt_item *item) {
    return item->role || item->is_dependent || pt_item_is_picture(item) || is_type(item, "tmap") ||
           (is_type(item, "uri ") &&
            pt_span_starts_with(item->content, "tag:apple.com,2023:photo:metadata:styles"));
}

static bool scrub_metadata(const pt_items *items, const pt_item *item, unsigned drops,
                           pt_bytes *result, pt_error **error) {
    /* The distance to EXIF's header, and the label that lies between, as phones write them. */
    static const char exif_start[] = "\0\0\0\6Exif\0";
    pt_metadata metadata = {0};
    pt_bytes exif = {0};
    bool done = pt_items_join_extents(items, item, item->is_xmp ? &metadata.xmp : &exif, error) &&
                pt_metadata_find_exif(&metadata, exif.data, exif.size, error) &&
                pt_metadata_scrub(&metadata, drops, PT_MAX_METADATA_BYTES, error);
    const pt_bytes *left = item->is_xmp ? &metadata.xmp : &metadata.exif;
    if (done && left->size)
        done = (item->is_xmp || pt_bytes_append(result, exif_start, sizeof exif_start, error)) &&
               pt_bytes_append(result, left->data, left->size, error);
    pt_bytes_clear(&exif);
    pt_metadata_clear(&metadata);
    return done;
}

static bool decide(const pt_items *items, const pt_item *item, unsigned drops, pt_item_fate *fate,
                   pt_error **error) {
    if (item->is_xmp || is_type(item, "Exif")) {
        bool done = scrub_metadata(items, item, drops, &fate->data, error);
        fate->stays = fate->data.size;
        return done;
    }
    fate->stays =
        !(drops & PT_DROP_OPAQUE) || (item->role != PT_ITEM_THUMBNAIL && is_understood(item));
    /* The first has segments of its own, and the second would take its source with it. */
    return (fate->stays ? !is_type(item, "jpeg") : !is_type(item, "iden")) ||
           pt_fail_scrub("its further pictures", error);
}

static bool check_layout(const pt_items *items, pt_error **error) {
    if (items->has_sequence || items->has_video)
        return pt_fail_scrub("its video", error);
    PT_EACH (const pt_association, association, items->associations)
        if (!pt_items_find(items, association->item))
            return pt_fail_scrub("its group of pictures", error);
    return true;
}

bool pt_items_scrub(pt_span file, unsigned drops, pt_bytes *to, pt_error **error) {
    pt_items items;
    bool done = pt_items_parse(&items, file, 0, error) && check_layout(&items, error);
    size_t count = items.items.size / sizeof(pt_item);
    pt_item_fate *fates = done ? pt_alloc_zeroed(count + 1, sizeof *fates, error) : NULL;
    done = fates != NULL;
    for (size_t i = 0; done && i < count; i++)
        done = decide(&items, (const pt_item *)items.items.data + i, drops, &fates[i], error);
    bool keeps_descriptions = !(drops & (PT_DROP_OPAQUE | PT_DROP_TEXT));
    done = done && pt_items_select(to, &items, fates, keeps_descriptions, error);
    for (size_t i = 0; fates && i < count; i++)
        pt_bytes_clear(&fates[i].data);
    pt_free(fates);
    pt_items_clear(&items);
    return done;
}
