#include "io/tiff/container.h"

#include <stdio.h>
#include <string.h>

#include "io/file.h"

#define STEP_BYTES (256 * PT_KIB)

/* By this text after the header GDAL knows the layout, and then fetches a tile in one request. */
#define CLOUD_LAYOUT                                                                               \
    "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"                 \
    "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n "
#define CLOUD_MASKS "MASK_INTERLEAVED_WITH_IMAGERY=YES\n"

enum { LEADER_BYTES = 4 };

/* The head of a waiting directory, before its list of fields and their values. */
typedef struct record {
    size_t list_bytes, value_bytes;
    uint32_t level;
    uint32_t subdirectories; /* they are the next records */
} record;

void pt_tiff_images_clear(pt_tiff_images *images) {
    for (uint32_t level = 0; level <= images->levels; level++)
        for (size_t part = 0; part < PT_TIFF_PARTS; part++) {
            pt_tiff_image *image = &images->at[level][part];
            pt_fields_clear(&image->fields);
            pt_bytes_clear(&image->offsets);
            pt_bytes_clear(&image->sizes);
        }
    images->levels = 0;
}

static pt_layout choose_layout(uint64_t bytes) {
    return (pt_layout){PT_HOST_IS_BIG, bytes + PT_KIB > UINT32_MAX};
}

bool pt_tiff_container_start(pt_tiff_container *self, const pt_encoding *encoding,
                             bool cloud_optimized, uint64_t known_bytes, uint64_t other_bytes,
                             pt_error **error) {
    uint8_t header[PT_TIFF_HEADER_BYTES];
    *self = (pt_tiff_container){.file = encoding->file,
                                .context = encoding->context,
                                .layout = choose_layout(known_bytes + other_bytes),
                                .is_streamed = known_bytes,
                                .is_cloud_optimized = cloud_optimized,
                                .waiting = pt_store_new(encoding->context, 0, error)};
    if (!self->waiting || cloud_optimized)
        return self->waiting != NULL;
    pt_layout_write(header, self->layout, pt_round_up(sizeof header + known_bytes, 2));
    return (self->is_streamed || pt_file_allow_patches(self->file, self->context, error)) &&
           pt_file_append(self->file, header, sizeof header, error);
}

bool pt_tiff_note_block(pt_tiff_image *image, uint64_t offset, uint64_t bytes, pt_error **error) {
    return pt_bytes_append(&image->offsets, &offset, sizeof offset, error) &&
           pt_bytes_append(&image->sizes, &bytes, sizeof bytes, error);
}

static bool append(pt_tiff_container *self, uint32_t level, const uint8_t *data, size_t bytes,
                   pt_error **error) {
    if (!self->is_cloud_optimized)
        return pt_file_append(self->file, data, bytes, error);
    for (size_t i = bytes - pt_min(bytes, sizeof self->tail); i < bytes; i++)
        self->tail = self->tail << 8 | data[i];
    pt_store **store = &self->levels[level].store;
    if (!*store)
        *store = pt_store_new(self->context, 0, error);
    self->levels[level].bytes += bytes;
    return *store && pt_store_write(*store, self->levels[level].bytes - bytes, data, bytes, error);
}

static bool begin_block(pt_tiff_container *self, pt_tiff_image *image, uint64_t bytes,
                        pt_error **error) {
    if (!bytes || !self->is_cloud_optimized)
        return pt_tiff_note_block(image, bytes ? pt_file_size(self->file) : 0, bytes, error);
    uint8_t leader[LEADER_BYTES];
    pt_put(leader, sizeof leader, false, bytes);
    return append(self, image->level, leader, sizeof leader, error) &&
           pt_tiff_note_block(image, self->levels[image->level].bytes, bytes, error);
}

static bool end_block(pt_tiff_container *self, const pt_tiff_image *image, uint64_t bytes,
                      pt_error **error) {
    uint8_t trailer[sizeof self->tail];
    pt_put(trailer, sizeof trailer, true, self->tail);
    return !bytes || !self->is_cloud_optimized ||
           append(self, image->level, trailer, sizeof trailer, error);
}

bool pt_tiff_put_block(pt_tiff_container *self, pt_tiff_image *image, const uint8_t *data,
                       size_t bytes, pt_error **error) {
    return begin_block(self, image, bytes, error) &&
           append(self, image->level, data, bytes, error) && end_block(self, image, bytes, error);
}

bool pt_tiff_copy_block(pt_tiff_container *self, pt_tiff_image *image, pt_infile *source,
                        uint64_t offset, uint64_t bytes, pt_error **error) {
    uint8_t *step = pt_alloc(pt_min(bytes, STEP_BYTES), 1, error);
    bool done = step && begin_block(self, image, bytes, error);
    for (uint64_t at = 0; done && at < bytes; at += STEP_BYTES) {
        size_t count = pt_min(bytes - at, STEP_BYTES);
        done = pt_infile_read(source, offset + at, step, count, error) &&
               append(self, image->level, step, count, error);
    }
    pt_free(step);
    return done && end_block(self, image, bytes, error);
}

static bool put_aside(pt_tiff_container *self, const void *data, size_t bytes, pt_error **error) {
    self->waiting_bytes += bytes;
    return pt_store_write(self->waiting, self->waiting_bytes - bytes, data, bytes, error);
}

static bool take_back(pt_tiff_container *self, uint64_t *at, pt_bytes *part, size_t bytes,
                      pt_error **error) {
    part->size = 0;
    *at += bytes;
    return pt_bytes_extend(part, bytes, error) &&
           pt_store_read(self->waiting, *at - bytes, part->data, bytes, error);
}

static unsigned offsets_tag(const pt_fields *fields) {
    return pt_fields_find(fields, TIFFTAG_TILEWIDTH) ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS;
}

static unsigned sizes_tag(const pt_fields *fields) {
    return pt_fields_find(fields, TIFFTAG_TILEWIDTH) ? TIFFTAG_TILEBYTECOUNTS
                                                     : TIFFTAG_STRIPBYTECOUNTS;
}

static bool put_image(pt_tiff_container *self, pt_tiff_image *image, uint32_t subdirectories,
                      pt_error **error) {
    pt_fields *fields = &image->fields;
    size_t count = image->offsets.size / sizeof(uint64_t);
    if (!pt_fields_set(fields, offsets_tag(fields), PT_FIELD_LONG8, count, image->offsets.data,
                       error) ||
        !pt_fields_set(fields, sizes_tag(fields), PT_FIELD_LONG8, count, image->sizes.data,
                       error) ||
        (subdirectories &&
         !pt_fields_set(fields, TIFFTAG_SUBIFD, PT_FIELD_LONG8, subdirectories, NULL, error)))
        return false;
    record head = {fields->list.size, fields->values.size, image->level, subdirectories};
    self->directories++;
    return put_aside(self, &head, sizeof head, error) &&
           put_aside(self, fields->list.data, head.list_bytes, error) &&
           put_aside(self, fields->values.data, head.value_bytes, error);
}

static bool put_levels(pt_tiff_container *self, pt_tiff_images *images, pt_error **error) {
    for (int part = 0; part <= images->has_mask; part++)
        for (uint32_t level = 1; level <= images->levels; level++)
            if (!put_image(self, &images->at[level][part], 0, error))
                return false;
    return true;
}

bool pt_tiff_put_page(pt_tiff_container *self, pt_tiff_images *images,
                      bool levels_in_subdirectories, pt_error **error) {
    uint32_t subdirectories = levels_in_subdirectories * images->levels * (1 + images->has_mask);
    self->has_mask = images->has_mask;
    return put_image(self, &images->at[0][PT_TIFF_PICTURE], subdirectories, error) &&
           (!subdirectories || put_levels(self, images, error)) &&
           (!images->has_mask || put_image(self, &images->at[0][PT_TIFF_MASK], 0, error)) &&
           (subdirectories || put_levels(self, images, error));
}

static bool add_fields(pt_fields *to, const pt_fields *from, pt_error **error) {
    for (size_t i = 0; from && i < pt_fields_count(from); i++) {
        const pt_field *field = pt_fields_at(from, i);
        if (!pt_fields_set(to, field->key, field->type, field->count, pt_fields_values(from, field),
                           error))
            return false;
    }
    return true;
}

static void narrow_field(pt_fields *fields, unsigned tag) {
    pt_field *field = pt_fields_find(fields, tag);
    if (!field)
        return;
    uint8_t *values = pt_fields_values(fields, field);
    for (size_t i = 0; i < field->count; i++)
        pt_put(values + 4 * i, 4, PT_HOST_IS_BIG, pt_load(values + 8 * i, 8, PT_HOST_IS_BIG));
    field->type = PT_FIELD_LONG;
}

/* Takes the waiting directories back, one after the other. */
typedef struct walk {
    pt_tiff_container *container;
    const pt_fields *first;
    uint64_t starts[1 + PT_MAX_LEVELS]; /* what the offsets of each level's blocks count from */
    uint64_t at, taken;
    uint64_t position; /* in the file */
    pt_fields page, child;
    pt_bytes page_bytes, child_bytes;
} walk;

static bool take_fields(walk *self, record *head, pt_fields *fields, pt_error **error) {
    pt_tiff_container *container = self->container;
    self->at += sizeof *head;
    if (!pt_store_read(container->waiting, self->at - sizeof *head, head, sizeof *head, error) ||
        !take_back(container, &self->at, &fields->list, head->list_bytes, error) ||
        !take_back(container, &self->at, &fields->values, head->value_bytes, error) ||
        !add_fields(fields, self->taken++ ? NULL : self->first, error))
        return false;
    size_t count = 0;
    uint64_t *offsets = pt_fields_get(fields, offsets_tag(fields), PT_FIELD_LONG8, &count);
    for (size_t i = 0; i < count; i++)
        offsets[i] += offsets[i] ? self->starts[head->level] : 0;
    if (!container->layout.wide) {
        narrow_field(fields, offsets_tag(fields));
        narrow_field(fields, sizes_tag(fields));
        narrow_field(fields, TIFFTAG_SUBIFD);
    }
    return true;
}

/* Leaves a directory of the main chain in `page_bytes`, and its subdirectories in `child_bytes`. */
static bool lay_out_next(walk *self, pt_error **error) {
    pt_layout layout = self->container->layout;
    record head, child;
    self->page_bytes.size = self->child_bytes.size = 0;
    if (!take_fields(self, &head, &self->page, error) ||
        !pt_directory_write(&self->page, layout, self->position, false, &self->page_bytes, error))
        return false;
    uint64_t children = self->position + self->page_bytes.size;
    size_t size = layout.wide ? 8 : 4;
    for (uint32_t i = 0; i < head.subdirectories; i++) {
        uint8_t *list = pt_fields_values(&self->page, pt_fields_find(&self->page, TIFFTAG_SUBIFD));
        pt_put(list + i * size, size, PT_HOST_IS_BIG, children + self->child_bytes.size);
        if (!take_fields(self, &child, &self->child, error) ||
            !pt_directory_write(&self->child, layout, children, i + 1 < head.subdirectories,
                                &self->child_bytes, error))
            return false;
    }
    if (head.subdirectories) {
        self->page_bytes.size = 0;
        if (!pt_directory_write(&self->page, layout, self->position, false, &self->page_bytes,
                                error))
            return false;
    }
    self->position = children + self->child_bytes.size;
    if (self->taken < self->container->directories)
        pt_directory_link(self->page_bytes.data, layout, self->position);
    return true;
}

/* Without `writes`, it only finds where they would end. */
static bool write_directories(walk *self, bool writes, pt_error **error) {
    pt_file *file = self->container->file;
    self->position = pt_file_size(file);
    for (self->at = self->taken = 0; self->taken < self->container->directories;)
        if (!lay_out_next(self, error) ||
            (writes &&
             !(pt_file_append(file, self->page_bytes.data, self->page_bytes.size, error) &&
               pt_file_append(file, self->child_bytes.data, self->child_bytes.size, error))))
            return false;
    return true;
}

static bool finish_plain(walk *directories, pt_error **error) {
    pt_tiff_container *self = directories->container;
    uint64_t end = pt_file_size(self->file);
    uint8_t header[PT_TIFF_HEADER_BYTES];
    pt_layout_write(header, self->layout, pt_round_up(end, 2));
    return pt_file_append(self->file, "", end % 2, error) &&
           write_directories(directories, true, error) &&
           (self->is_streamed || pt_file_patch(self->file, 0, header, sizeof header, error));
}

static bool write_cloud_header(const pt_tiff_container *self, pt_error **error) {
    char start[PT_KIB / 2] = "";
    const char *masks = self->has_mask ? CLOUD_MASKS : "";
    size_t bytes = self->layout.wide ? PT_TIFF_HEADER_BYTES : PT_TIFF_HEADER_BYTES / 2;
    uint8_t header[PT_TIFF_HEADER_BYTES];
    int length = snprintf(start, sizeof start, "GDAL_STRUCTURAL_METADATA_SIZE=%06zu bytes\n%s%s",
                          strlen(CLOUD_LAYOUT) + strlen(masks), CLOUD_LAYOUT, masks);
    pt_layout_write(header, self->layout, bytes + pt_round_up(length, 2));
    return pt_file_append(self->file, header, bytes, error) &&
           pt_file_append(self->file, start, pt_round_up(length, 2), error);
}

static bool write_levels(pt_tiff_container *self, pt_error **error) {
    uint8_t *step = pt_alloc(STEP_BYTES, 1, error);
    bool done = step != NULL;
    for (size_t level = PT_COUNT(self->levels); level--;) {
        for (uint64_t at = 0; done && at < self->levels[level].bytes; at += STEP_BYTES) {
            size_t bytes = pt_min(self->levels[level].bytes - at, STEP_BYTES);
            done = pt_store_read(self->levels[level].store, at, step, bytes, error) &&
                   pt_file_append(self->file, step, bytes, error);
        }
        pt_store_free(&self->levels[level].store);
    }
    pt_free(step);
    return done;
}

static bool finish_cloud_optimized(walk *directories, pt_error **error) {
    pt_tiff_container *self = directories->container;
    if (!write_cloud_header(self, error) || !write_directories(directories, false, error))
        return false;
    uint64_t start = directories->position;
    for (size_t level = PT_COUNT(self->levels); level--; start += self->levels[level].bytes)
        directories->starts[level] = start;
    return write_directories(directories, true, error) && write_levels(self, error);
}

bool pt_tiff_container_finish(pt_tiff_container *self, const pt_fields *first, pt_error **error) {
    uint64_t bytes = pt_file_size(self->file) + self->waiting_bytes + pt_tiff_fields_bytes(first);
    for (size_t level = 0; level < PT_COUNT(self->levels); level++)
        bytes += self->levels[level].bytes;
    if (!self->is_streamed)
        self->layout = choose_layout(bytes);
    walk directories = {.container = self, .first = first};
    bool done = self->is_cloud_optimized ? finish_cloud_optimized(&directories, error)
                                         : finish_plain(&directories, error);
    pt_fields_clear(&directories.page);
    pt_fields_clear(&directories.child);
    pt_bytes_clear(&directories.page_bytes);
    pt_bytes_clear(&directories.child_bytes);
    return done;
}

void pt_tiff_container_clear(pt_tiff_container *self) {
    pt_store_free(&self->waiting);
    for (size_t level = 0; level < PT_COUNT(self->levels); level++)
        pt_store_free(&self->levels[level].store);
}
