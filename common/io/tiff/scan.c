/* Finds a TIFF's pages. */
#include "io/metadata/change.h"
#include "io/tiff/page.h"

static bool is_page(const pt_directory *directory) {
    uint64_t kind = pt_directory_find(directory, TIFFTAG_SUBFILETYPE).number;
    return !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) &&
           pt_directory_find(directory, TIFFTAG_OSUBFILETYPE).number != OFILETYPE_REDUCEDIMAGE;
}

static bool add_page(pt_contents *contents, pt_tiff_place place, pt_error **error) {
    contents->pages++;
    return pt_bytes_append(&contents->places, &place, sizeof place, error);
}

/* Before the rest of a pipe is read. */
static bool check_size(const pt_contents *contents, const pt_directory *directory,
                       pt_error **error) {
    pt_format format =
        pt_format_make(pt_directory_find(directory, TIFFTAG_IMAGEWIDTH).number,
                       pt_directory_find(directory, TIFFTAG_IMAGELENGTH).number, 1, PT_U8);
    return directory->next || !format.width || !format.height ||
           pt_page_check(contents->context, &format, error);
}

/* Past 4 GiB, ImageJ writes one directory and lets the other pages' pixels follow the first's. */
static bool add_imagej_pages(pt_contents *contents, uint64_t directory, pt_error **error) {
    pt_tiff_page tiff = {0};
    pt_page page = {0};
    bool done = pt_tiff_page_open(&tiff, contents, (pt_tiff_place){directory, 0}, &page, error);
    uint64_t pages =
        done && pt_tiff_page_is_raw(&tiff) ? pt_imagej_pages(&page.metadata.fields) : 0;
    uint64_t bytes = tiff.block_row_bytes * tiff.format.height;
    uint64_t room = pages ? tiff.handle.size - TIFFGetStrileOffset(tiff.handle.tiff, 0) : 0;
    /* With no room for a second page, another program took one out and kept the description. */
    if (pages > 1 && room / bytes > 1) {
        done = pt_pages_check(pages, error) && (room / bytes >= pages || pt_fail_truncated(error));
        for (uint64_t i = 1; done && i < pages; i++)
            done = add_page(contents, (pt_tiff_place){directory, i * bytes}, error);
    }
    pt_metadata_clear(&page.metadata);
    pt_tiff_page_close(&tiff);
    return done;
}

bool pt_tiff_scan(pt_contents *contents, pt_error **error) {
    pt_layout layout;
    uint64_t first, landmark = 0, count = 0;
    if (!pt_layout_read(contents->source, &layout, &first, error))
        return false;
    if (!first)
        return pt_tiff_fail(error, "it has no pages");
    contents->pages = 0;
    bool described = false;
    for (uint64_t offset = first; offset;) {
        /* Moving the landmark at each power of two finds any loop without a list. */
        if (offset == landmark)
            return pt_tiff_fail(error, "its pages form a loop");
        if (!(count & (count + 1)))
            landmark = offset;
        pt_directory directory = {0};
        bool done = pt_pages_check(++count, error) &&
                    pt_directory_read(contents->source, layout, offset, &directory, error) &&
                    (count > 1 || check_size(contents, &directory, error)) &&
                    (!is_page(&directory) || add_page(contents, (pt_tiff_place){offset, 0}, error));
        described = pt_directory_find(&directory, TIFFTAG_IMAGEDESCRIPTION).count;
        offset = directory.next;
        pt_free(directory.entries);
        if (!done)
            return false;
    }
    if (!contents->pages)
        return add_page(contents, (pt_tiff_place){first, 0}, error);
    return count > 1 || !described || add_imagej_pages(contents, first, error);
}
