#include "io/tiff/origin.h"

#include <string.h>

#include "io/jpeg/jpeg.h"
#include "io/tiff/coding.h"

#define LEVEL_NAME_START "Level by "

/* One directory, and its mask's. */
typedef struct source_level {
    pt_tiff_page parts[PT_TIFF_PARTS];
    pt_page pages[PT_TIFF_PARTS];
    size_t count;
} source_level;

static bool open_level(source_level *self, const pt_tiff_origin *origin, uint32_t level,
                       pt_error **error) {
    const pt_tiff_level *reduced = level ? &origin->levels.list[level - 1] : NULL;
    uint64_t places[] = {reduced ? reduced->directory : origin->place.directory,
                         reduced ? reduced->mask : origin->place.mask};
    *self = (source_level){.count = places[PT_TIFF_MASK] ? 2 : 1};
    for (size_t part = 0; part < PT_COUNT(places); part++)
        if (part < self->count && !pt_tiff_page_open(&self->parts[part], origin->contents,
                                                     (pt_tiff_place){.directory = places[part]},
                                                     &self->pages[part], error))
            return false;
    return true;
}

static void close_level(source_level *self) {
    for (size_t part = 0; part < self->count; part++) {
        pt_tiff_page_close(&self->parts[part]);
        pt_metadata_clear(&self->pages[part].metadata);
    }
}

static uint64_t count_blocks(const pt_tiff_page *tiff) {
    return tiff->blocks_across * tiff->blocks_down * tiff->planes;
}

static bool can_copy_part(const pt_tiff_page *tiff) {
    TIFF *library = tiff->handle.tiff;
    if (tiff->compression == COMPRESSION_OJPEG || tiff->library_rgb || tiff->lab ||
        tiff->premultiplied ||
        (tiff->bits > 8 && (!pt_tiff_is_whole(tiff->bits) || TIFFIsByteSwapped(library))))
        return false;
    /* Blocks that share their bytes would each get a copy. */
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < count_blocks(tiff); i++)
        bytes = pt_plus(bytes, TIFFGetStrileByteCount(library, i));
    return bytes <= tiff->handle.size;
}

static bool can_copy(const source_level *level) {
    const pt_tiff_page *picture = &level->parts[PT_TIFF_PICTURE], *mask = picture + 1;
    if (!can_copy_part(picture))
        return false;
    if (level->count == 1)
        return true;
    /* Each tile of a mask must be able to follow the picture's. */
    bool matches = mask->block_width == picture->block_width &&
                   mask->block_height == picture->block_height && picture->planes == 1 &&
                   !picture->sparse && !mask->sparse;
    return can_copy_part(mask) && !picture->format.alpha && (matches || !picture->tiled);
}

/* libjpeg's scale, by the sum of the first quantization table that these bytes define. */
static int estimate_quality(const uint8_t *data, size_t bytes) {
    enum { STANDARD_SUM = 3688, HEAD = 5 };
    const uint8_t *segment = data ? memmem(data, bytes, "\xff\xdb", 2) : NULL;
    if (!segment || segment + HEAD + PT_JPEG_BLOCK > data + bytes || segment[HEAD - 1])
        return 0;
    int sum = 0;
    for (size_t i = 0; i < PT_JPEG_BLOCK; i++)
        sum += segment[HEAD + i];
    int percent = (100 * sum + STANDARD_SUM / 2) / STANDARD_SUM;
    return percent <= 100 ? (201 - percent) / 2 : (5000 + percent / 2) / percent;
}

static bool read_loss(pt_tiff_origin *origin, const pt_tiff_page *tiff, pt_error **error) {
    TIFF *library = tiff->handle.tiff;
    uint8_t start[PT_KIB], *tables = NULL;
    uint32_t table_bytes = 0;
    uint64_t block = 0;
    size_t got;
    while (block + 1 < count_blocks(tiff) && !TIFFGetStrileByteCount(library, block))
        block++;
    if (!pt_infile_read_some(origin->contents->source, TIFFGetStrileOffset(library, block), start,
                             pt_min(sizeof start, TIFFGetStrileByteCount(library, block)), &got,
                             error))
        return false;
    origin->subsampling = 2;
    if (tiff->compression == COMPRESSION_WEBP)
        origin->lossy = !memmem(start, pt_min(got, 16), "VP8L", 4);
    origin->lossy &= tiff->compression != COMPRESSION_PIXARLOG;
    if (tiff->compression != COMPRESSION_JPEG)
        return true;
    uint16_t across = 2, down = 2;
    TIFFGetField(library, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    origin->subsampling = tiff->jpeg_rgb && across > 1 && down > 1 ? 2 : 1;
    origin->quality = estimate_quality(start, got);
    if (!origin->quality && TIFFGetField(library, TIFFTAG_JPEGTABLES, &table_bytes, &tables))
        origin->quality = estimate_quality(tables, table_bytes);
    return true;
}

char *pt_tiff_level_name(pt_pyramid pyramid, pt_error **error) {
    return pt_print(error, LEVEL_NAME_START "%s", pt_pyramid_name(pyramid));
}

static pt_pyramid read_method(const pt_fields *fields) {
    const char *name = pt_fields_get(fields, TIFFTAG_PAGENAME, PT_FIELD_ASCII, NULL);
    const char *items = pt_fields_get(fields, PT_TAG_GDAL_METADATA, PT_FIELD_ASCII, NULL);
    size_t start = strlen(LEVEL_NAME_START);
    if (name && strncmp(name, LEVEL_NAME_START, start) == 0 &&
        pt_pyramid_by_name(name + start) > PT_PYRAMID_NONE)
        return pt_pyramid_by_name(name + start);
    /* Those who choose either of these have codes, which a mean would mix. */
    bool picks = items && strstr(items, "RESAMPLING") &&
                 (strstr(items, ">NEAREST<") || strstr(items, ">MODE<"));
    return picks ? PT_PYRAMID_NEAREST : PT_PYRAMID_UNSET;
}

static void note_tiles(pt_tiff_origin *origin, const pt_tiff_page *tiff) {
    if (tiff->tiled && !origin->tile_width) {
        origin->tile_width = tiff->block_width;
        origin->tile_height = tiff->block_height;
    }
}

/* Levels that are damaged are no error, since they can be made anew. */
static void read_levels(pt_tiff_origin *origin, bool wants_copy) {
    origin->copies_levels = wants_copy && origin->copies;
    for (uint32_t i = 1; i <= origin->levels.count && (i == 1 || origin->copies_levels); i++) {
        source_level level;
        bool is_sound = open_level(&level, origin, i, NULL);
        if (is_sound)
            note_tiles(origin, level.parts);
        if (is_sound && !origin->pyramid)
            origin->pyramid = read_method(&level.pages->metadata.fields);
        origin->copies_levels &= is_sound && can_copy(&level) &&
                                 (level.count > 1) == (origin->place.mask != 0) &&
                                 (level.parts->tiled || !origin->tiled);
        close_level(&level);
    }
}

bool pt_tiff_origin_read(pt_tiff_origin *origin, const pt_encoding *encoding, pt_error **error) {
    const pt_page *page = encoding->source_page;
    *origin = (pt_tiff_origin){0};
    if (encoding->source_codec != &pt_tiff_codec ||
        (!page->tiled && !page->levels && strcmp(page->compression, "none") == 0))
        return true;
    origin->contents = encoding->source;
    origin->place = ((const pt_tiff_place *)encoding->source->places.data)[page->index];
    origin->lossy = page->lossy;
    source_level level;
    const pt_tiff_page *tiff = level.parts;
    bool done = open_level(&level, origin, 0, error) &&
                (!page->lossy || read_loss(origin, tiff, error)) &&
                (!page->levels || pt_tiff_levels_find(&origin->levels, encoding->source->source,
                                                      origin->place.directory, error));
    if (done) {
        note_tiles(origin, tiff);
        origin->tiled = tiff->tiled;
        origin->sparse = tiff->sparse;
        origin->planar = tiff->planes > 1;
        origin->measured = tiff->measured;
        origin->shaded = tiff->palette || tiff->invert || tiff->bits < 8 ||
                         level.pages->metadata.palette.size || level.pages->metadata.min_is_white;
        origin->copies = encoding->unchanged && !encoding->source->plain_bands &&
                         !origin->place.shift && can_copy(&level);
        origin->pyramid = read_method(&level.pages->metadata.fields);
        read_levels(origin, !encoding->bare);
    }
    if (!origin->pyramid)
        origin->pyramid = PT_PYRAMID_MEAN;
    close_level(&level);
    return done;
}

static bool copy_fields(pt_fields *to, const pt_tiff_page *tiff, pt_error **error) {
    pt_infile *source = tiff->contents->source;
    pt_layout layout;
    pt_directory directory = {0};
    pt_format block = {.width = tiff->block_width, .height = tiff->block_height};
    uint64_t first;
    bool done = pt_layout_read(source, &layout, &first, error) &&
                pt_directory_read(source, layout, tiff->place.directory, &directory, error) &&
                pt_directory_load_coding(source, layout, &directory, to, error) &&
                pt_tiff_describe_blocks(to, tiff->format.width, tiff->format.height, &block,
                                        tiff->tiled, error);
    pt_free(directory.entries);
    return done;
}

static bool copy_level(const source_level *level, pt_tiff_container *container,
                       pt_tiff_image *images, pt_error **error) {
    uint64_t most = 0;
    for (size_t part = 0; part < level->count; part++) {
        most = pt_max(most, count_blocks(&level->parts[part]));
        if (!copy_fields(&images[part].fields, &level->parts[part], error))
            return false;
    }
    for (uint64_t i = 0; i < most; i++)
        for (size_t part = 0; part < level->count; part++) {
            const pt_tiff_page *tiff = &level->parts[part];
            if (i < count_blocks(tiff) &&
                !pt_tiff_copy_block(container, &images[part], tiff->contents->source,
                                    TIFFGetStrileOffset(tiff->handle.tiff, i),
                                    TIFFGetStrileByteCount(tiff->handle.tiff, i), error))
                return false;
        }
    return true;
}

bool pt_tiff_origin_copy(const pt_tiff_origin *origin, uint32_t count, pt_tiff_container *container,
                         pt_tiff_images *images, pt_error **error) {
    bool done = true;
    for (uint32_t i = 0; done && i < count; i++) {
        source_level level;
        done = open_level(&level, origin, i, error) &&
               copy_level(&level, container, images->at[i], error);
        close_level(&level);
    }
    return done;
}
