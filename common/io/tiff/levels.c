#include "io/tiff/levels.h"

#include <string.h>

enum { MAX_THUMBNAIL_SIDE = 256, MAX_SUBDIRECTORIES = 2 * PT_MAX_LEVELS };

static uint64_t get_number(const pt_directory *directory, unsigned tag) {
    return pt_directory_find(directory, tag).number;
}

pt_format pt_tiff_stored_format(const pt_directory *directory) {
    return pt_format_make(
        get_number(directory, TIFFTAG_IMAGEWIDTH), get_number(directory, TIFFTAG_IMAGELENGTH),
        pt_clamp(get_number(directory, TIFFTAG_SAMPLESPERPIXEL), 1, UINT16_MAX), PT_U8);
}

bool pt_tiff_is_reduced(const pt_directory *directory) {
    return get_number(directory, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE ||
           get_number(directory, TIFFTAG_OSUBFILETYPE) == OFILETYPE_REDUCEDIMAGE;
}

static bool is_mask(const pt_directory *directory) {
    return get_number(directory, TIFFTAG_SUBFILETYPE) & FILETYPE_MASK;
}

/* A page's only small copy is a thumbnail, unless it looks like the first level of a pyramid. */
static bool is_thumbnail(const pt_tiff_levels *levels, const pt_directory *directory) {
    pt_format format = pt_tiff_stored_format(directory);
    uint64_t width = levels->page.width;
    return !levels->count && !levels->has_thumbnail && format.width != width / 2 &&
           format.width != (width + 1) / 2 && !get_number(directory, TIFFTAG_TILEWIDTH) &&
           pt_max(format.width, format.height) <= MAX_THUMBNAIL_SIDE;
}

/* Programs round a level's sides either way, and do so again at each level. */
static bool is_scaled_copy(const pt_format *page, const pt_format *copy) {
    uint64_t wide = pt_times(copy->width, page->height), high = pt_times(copy->height, page->width);
    return copy->channels == page->channels && copy->width <= page->width &&
           copy->height <= page->height && !pt_format_equal(page, copy) &&
           pt_max(wide, high) - pt_min(wide, high) <= pt_plus(page->width, page->height);
}

static bool add_level(pt_tiff_levels *levels, const pt_directory *directory, uint64_t offset) {
    pt_format format = pt_tiff_stored_format(directory);
    pt_tiff_level *at = levels->list, *end = at + levels->count;
    while (at < end && (at->width > format.width || at->height > format.height))
        at++;
    if (is_mask(directory)) {
        if (at == end || at->mask || at->width != format.width || at->height != format.height)
            return false;
        at->mask = offset;
        return true;
    }
    if (levels->count == PT_MAX_LEVELS || !is_scaled_copy(&levels->page, &format))
        return false;
    memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
    *at = (pt_tiff_level){offset, 0, format.width, format.height};
    levels->count++;
    return true;
}

void pt_tiff_levels_add(pt_tiff_levels *levels, const pt_directory *directory, uint64_t offset) {
    if (is_thumbnail(levels, directory))
        levels->has_thumbnail = true;
    else if (!add_level(levels, directory, offset))
        levels->has_others = true;
}

static bool add_subdirectory(pt_tiff_levels *levels, pt_infile *source, pt_layout layout,
                             uint64_t offset, uint64_t *next, pt_error **error) {
    pt_directory directory;
    if (!pt_directory_read(source, layout, offset, &directory, error))
        return false;
    if (is_thumbnail(levels, &directory) || !add_level(levels, &directory, offset))
        levels->has_others = true;
    *next = directory.next;
    pt_free(directory.entries);
    return true;
}

static void read_subdirectories(pt_tiff_levels *levels, pt_infile *source, pt_layout layout,
                                pt_entry entry, pt_error **error) {
    size_t size = pt_field_type_size(entry.type);
    uint64_t next = 0;
    /* Some files list them all, and others only the first of a chain. */
    for (uint64_t i = 0; i < MAX_SUBDIRECTORIES && (i < entry.count || next); i++) {
        uint8_t listed[8];
        if (i < entry.count &&
            !pt_infile_read(source, entry.offset + i * size, listed, size, error))
            return;
        uint64_t offset = i < entry.count ? pt_load(listed, size, layout.big_endian) : next;
        if (!add_subdirectory(levels, source, layout, offset, &next, error))
            return;
    }
    levels->has_others |= next || entry.count > MAX_SUBDIRECTORIES;
}

bool pt_tiff_levels_start(pt_tiff_levels *levels, pt_infile *source, pt_layout layout,
                          const pt_directory *page, pt_error **error) {
    pt_error *cause = NULL;
    *levels = (pt_tiff_levels){.page = pt_tiff_stored_format(page)};
    read_subdirectories(levels, source, layout, pt_directory_find(page, TIFFTAG_SUBIFD), &cause);
    levels->in_subdirectories = levels->count;
    if (pt_error_status(cause) == PT_ERROR_DATA) {
        levels->has_others = true;
        pt_error_free(&cause);
    }
    return pt_error_move(error, &cause);
}

bool pt_tiff_levels_find(pt_tiff_levels *levels, pt_infile *source, uint64_t page,
                         pt_error **error) {
    pt_layout layout;
    pt_directory directory = {0};
    uint64_t first;
    bool done = pt_layout_read(source, &layout, &first, error) &&
                pt_directory_read(source, layout, page, &directory, error) &&
                pt_tiff_levels_start(levels, source, layout, &directory, error);
    for (uint64_t offset; done && (offset = directory.next);) {
        pt_free(directory.entries);
        done = pt_directory_read(source, layout, offset, &directory, error);
        if (done && pt_tiff_is_reduced(&directory))
            pt_tiff_levels_add(levels, &directory, offset);
        else if (done && !is_mask(&directory))
            break;
    }
    pt_free(directory.entries);
    return done;
}
