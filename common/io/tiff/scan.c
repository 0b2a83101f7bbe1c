/* Finds a TIFF's pages, how they form a stack, and what else the file holds. */
#include <inttypes.h>
#include <string.h>

#include "io/tiff/levels.h"
#include "io/tiff/library.h"
#include "io/tiff/page.h"

enum { CANON_MARK_AT = 8 };

typedef struct scanner {
    pt_contents *contents;
    pt_layout layout;
    pt_directory first;    /* of the first page, or else of the file */
    pt_tiff_levels levels; /* of the latest page */
    uint64_t directories;
} scanner;

static uint64_t get_number(const pt_directory *directory, unsigned tag) {
    return pt_directory_find(directory, tag).number;
}

static bool has_tag(const pt_directory *directory, unsigned tag) {
    return pt_directory_find(directory, tag).count;
}

static pt_tiff_place *place_at(const pt_contents *contents, uint64_t page) {
    return (pt_tiff_place *)contents->places.data + page;
}

static bool add_page(pt_contents *contents, pt_tiff_place place, pt_error **error) {
    contents->pages++;
    return pt_bytes_append(&contents->places, &place, sizeof place, error);
}

/* Before the rest of a pipe is read. */
static bool check_size(const pt_contents *contents, const pt_directory *directory,
                       pt_error **error) {
    pt_format format = pt_tiff_stored_format(directory);
    format = pt_format_make(format.width, format.height, 1, PT_U8);
    return directory->next || !format.width || !format.height ||
           pt_page_check(contents->context, &format, error);
}

static void note_levels(scanner *self) {
    pt_contents *contents = self->contents;
    if (contents->pages)
        place_at(contents, contents->pages - 1)->levels = self->levels.count;
    if (self->levels.has_others)
        contents->unkept = "further pictures";
}

static void note_mask(scanner *self, const pt_directory *directory, uint64_t offset) {
    pt_contents *contents = self->contents;
    pt_format format = pt_tiff_stored_format(directory);
    if (contents->pages && !place_at(contents, contents->pages - 1)->mask &&
        format.width == self->levels.page.width && format.height == self->levels.page.height)
        place_at(contents, contents->pages - 1)->mask = offset;
    else
        contents->unkept = "masks that belong to no page";
}

static bool note_directory(scanner *self, const pt_directory *directory, uint64_t offset,
                           pt_error **error) {
    pt_contents *contents = self->contents;
    if (pt_tiff_is_reduced(directory)) {
        pt_tiff_levels_add(&self->levels, directory, offset);
        return true;
    }
    if (get_number(directory, TIFFTAG_SUBFILETYPE) & FILETYPE_MASK) {
        note_mask(self, directory, offset);
        return true;
    }
    /* They are read as RGB, which lacks some of them. */
    if (get_number(directory, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_CIELAB)
        contents->unkept = "Lab colours";
    for (size_t i = 0; !contents->unkept_tag && i < directory->count; i++)
        if (!pt_tag_is_kept(directory->entries[i].tag))
            contents->unkept_tag = directory->entries[i].tag;
    return pt_tiff_levels_start(&self->levels, contents->source, self->layout, directory, error) &&
           add_page(contents, (pt_tiff_place){.directory = offset}, error);
}

/* What such a file shows first is a preview. */
static bool check_not_raw(const scanner *self, const pt_directory *first, pt_error **error) {
    uint8_t mark[3] = {0};
    size_t got;
    if (!pt_infile_read_some(self->contents->source, CANON_MARK_AT, mark, sizeof mark, &got, error))
        return false;
    bool is_raw = has_tag(first, TIFFTAG_DNGVERSION) ||
                  (memcmp(mark, "CR\2", sizeof mark) == 0 && has_tag(first, TIFFTAG_MAKE)) ||
                  (has_tag(first, TIFFTAG_SUBIFD) &&
                   get_number(first, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE);
    return !is_raw || pt_fail(error, PT_ERROR_UNSUPPORTED,
                              "it is a camera's raw file, of which only the preview could be read; "
                              "develop it to TIFF first");
}

static bool read_directories(scanner *self, uint64_t offset, pt_error **error) {
    pt_contents *contents = self->contents;
    for (uint64_t landmark = 0; offset;) {
        /* Moving the landmark at each power of two finds any loop without a list. */
        if (offset == landmark)
            return pt_tiff_fail(error, "its pages form a loop");
        if (!(self->directories & (self->directories + 1)))
            landmark = offset;
        pt_directory directory = {0};
        bool had_pages = contents->pages;
        bool done = pt_pages_check(++self->directories, error) &&
                    pt_directory_read(contents->source, self->layout, offset, &directory, error) &&
                    (self->directories > 1 || (check_size(contents, &directory, error) &&
                                               check_not_raw(self, &directory, error))) &&
                    note_directory(self, &directory, offset, error);
        if (done)
            note_levels(self);
        offset = directory.next;
        if (!had_pages && contents->pages)
            self->first = directory;
        else
            pt_free(directory.entries);
        if (!done)
            return false;
    }
    return true;
}

static bool read_stack(const scanner *self, pt_error **error) {
    pt_contents *contents = self->contents;
    pt_stack *stack = &contents->stack;
    pt_metadata metadata = {0};
    pt_format stored = pt_tiff_stored_format(&self->first);
    bool done = !has_tag(&self->first, TIFFTAG_IMAGEDESCRIPTION) ||
                (pt_metadata_take_directory(&metadata, contents->source, self->layout, &self->first,
                                            error) &&
                 pt_stack_read(stack, &metadata, &stored, contents->pages, error));
    pt_metadata_clear(&metadata);
    uint64_t planes = pt_directory_find(&self->first, PT_TAG_METAMORPH_PLANES).count;
    if (!stack->dialect && planes > 1 && contents->pages == 1) {
        stack->declared = planes;
        stack->contiguous = true;
    }
    if (stack->foreign)
        contents->unkept = "links to the other files of its OME set";
    return done;
}

static void note_missing_pages(pt_contents *contents) {
    pt_fail(&contents->partial, PT_ERROR_DATA,
            "the file is truncated: it declares %" PRIu64 " images, and only %" PRIu64
            " can be found; give {{page}} to take one of them",
            contents->stack.declared, contents->pages);
}

/* ImageJ past 4 GiB, tifffile on request and MetaMorph always write one directory, and let the
 * other pages' pixels follow the first's. */
static bool add_contiguous_pages(pt_contents *contents, pt_error **error) {
    pt_tiff_page tiff = {0};
    pt_page page = {0};
    uint64_t directory = place_at(contents, 0)->directory, pages = contents->stack.declared;
    bool done = pt_tiff_page_open(&tiff, contents, *place_at(contents, 0), &page, error);
    uint64_t bytes = tiff.block_row_bytes * tiff.format.height, room = 0;
    if (done && pt_tiff_page_is_raw(&tiff)) {
        uint64_t start = TIFFGetStrileOffset(tiff.handle.tiff, 0);
        room = ((directory > start ? directory : tiff.handle.size) - start) / bytes;
    }
    /* With no room for a second page, another program took one out and kept the description. */
    bool was_extracted = room < 2 && contents->stack.dialect &&
                         !(contents->stack.dialect == PT_SHAPED && contents->stack.contiguous);
    if (done && contents->stack.contiguous && room >= pages) {
        done = pt_pages_check(pages, error);
        for (uint64_t i = 1; done && i < pages; i++)
            done = add_page(contents, (pt_tiff_place){.directory = directory, .shift = i * bytes},
                            error);
    } else if (!was_extracted) {
        note_missing_pages(contents);
    }
    pt_metadata_clear(&page.metadata);
    pt_tiff_page_close(&tiff);
    return done;
}

static bool settle_stack(const scanner *self, pt_error **error) {
    pt_contents *contents = self->contents;
    pt_stack *stack = &contents->stack;
    if (stack->declared > self->directories && contents->pages > 1)
        note_missing_pages(contents);
    else if (stack->declared > self->directories && !add_contiguous_pages(contents, error))
        return false;
    /* The description is then that of the first of several arrays. */
    if (stack->dialect == PT_SHAPED && stack->declared < contents->pages)
        pt_stack_clear(stack);
    uint64_t product = 1;
    for (uint32_t i = 0; i < stack->axis_count; i++)
        product = pt_times(product, stack->axes[i].length);
    if (product != contents->pages)
        stack->axis_count = 0;
    return true;
}

bool pt_tiff_scan(pt_contents *contents, pt_error **error) {
    scanner self = {.contents = contents};
    uint64_t first;
    if (!pt_library_load(&pt_libtiff, pt_tiff_codec.title, error) ||
        !pt_layout_read(contents->source, &self.layout, &first, error))
        return false;
    if (!first)
        return pt_tiff_fail(error, "it has no pages");
    contents->pages = 0;
    bool done = read_directories(&self, first, error) &&
                (contents->pages ? read_stack(&self, error) && settle_stack(&self, error)
                                 : add_page(contents, (pt_tiff_place){.directory = first}, error));
    pt_free(self.first.entries);
    return done;
}
