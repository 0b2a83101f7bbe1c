/* The containers of WebP, AVIF, HEIC and JPEG, without the libraries that decode their pictures. */
#include "image_file.h"
#include "io/isobmff/av1.h"
#include "io/isobmff/describe.h"
#include "io/isobmff/rewrite.h"
#include "io/isobmff/scrub.h"
#include "io/jpeg/scrub.h"
#include "io/webp/chunks.h"

static void rewrite_page(pt_page *page, size_t variant) {
    page->format = pt_format_make(40, 30, 3, PT_U8);
    pt_color_widen_gray_profile(&page->metadata, NULL);
    rewrite_metadata(page, variant);
}

static void take_webp(pt_span file) {
    pt_webp_parts parts;
    pt_bytes unknown = {0};
    pt_page page = {.meaning.size = sizeof(pt_meaning)};
    if (!pt_webp_split(file, &parts, NULL))
        return;
    pt_webp_copy_unknown(&unknown, parts.chunks, NULL);
    pt_bytes_clear(&unknown);
    pt_metadata_find_exif(&page.metadata, parts.exif.data, parts.exif.size, NULL);
    pt_metadata_take_xmp(&page.metadata, parts.xmp.data, parts.xmp.size, NULL);
    rewrite_page(&page, file.size);
}

/* Whatever was read, what is written from it must be readable. */
static void check_written(bool is_written, pt_bytes *file) {
    pt_items items = {0};
    pt_error *error = NULL;
    if (is_written && !pt_items_parse(&items, pt_span_of(file), 0, &error) &&
        pt_error_status(error) != PT_ERROR_LIMIT)
        abort();
    pt_error_free(&error);
    pt_items_clear(&items);
    pt_bytes_clear(file);
}

static void take_items(const pt_items *items) {
    pt_page page = {.meaning.size = sizeof(pt_meaning)};
    pt_metadata *metadata = &page.metadata;
    pt_bytes file = {0};
    PT_EACH (const pt_extent, extent, items->extents)
        pt_av1_base_quantizer(extent->data);
    check_written(pt_items_extract(&file, items, NULL), &file);
    if (pt_items_take_metadata(items, metadata, NULL) &&
        pt_items_take_code_points(items, pt_items_code_points(items), items->file.size % 2,
                                  metadata, NULL))
        check_written(pt_items_rewrite(&file, items, metadata, NULL), &file);
    rewrite_page(&page, items->file.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pt_span file = {data, size};
    unsigned drops = PT_DROP_GPS << size % 6;
    pt_bytes scrubbed = {0};
    take_webp(file);
    pt_jpeg_scrub(file, drops, &scrubbed, NULL);
    pt_bytes_clear(&scrubbed);
    check_written(pt_items_scrub(file, drops, &scrubbed, NULL), &scrubbed);
    for (uint64_t page = 0; page < 2; page++) {
        pt_items items;
        if (pt_items_parse(&items, file, page, NULL))
            take_items(&items);
        pt_items_clear(&items);
    }
    return 0;
}
