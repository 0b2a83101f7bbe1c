/* TIFF's directories of fields, as bytes: in a TIFF file or an EXIF block. */
#ifndef PT_IO_DIRECTORY_H
#define PT_IO_DIRECTORY_H

#include "base/sizes.h"
#include "io/infile.h"
#include "io/metadata/fields.h"

#define PT_MAX_METADATA_BYTES (64 * PT_MIB)
#define PT_TIFF_HEADER_BYTES 16 /* of BigTIFF; the classic one has half */

typedef struct pt_layout {
    bool big_endian;
    bool wide; /* BigTIFF */
} pt_layout;

typedef struct pt_entry {
    unsigned tag, type;
    uint64_t count;
    uint64_t offset; /* of the values, also if they lie in the entry */
    uint64_t number; /* its value, if it has a single one */
} pt_entry;

/* The caller frees `entries` with pt_free. */
typedef struct pt_directory {
    pt_entry *entries;
    size_t count;
    uint64_t next;
} pt_directory;

bool pt_layout_read(pt_infile *source, pt_layout *layout, uint64_t *first, pt_error **error);
void pt_layout_write(uint8_t header[PT_TIFF_HEADER_BYTES], pt_layout layout, uint64_t first);

bool pt_directory_read(pt_infile *source, pt_layout layout, uint64_t offset,
                       pt_directory *directory, pt_error **error);

/* An entry of zeros if the tag is absent. */
pt_entry pt_directory_find(const pt_directory *directory, unsigned tag);

/* Whether a copy of the page has this tag, or says the same by other means. */
bool pt_tag_is_kept(unsigned tag);

/* Refuses a directory if the values of a standard or a kept field lie past the end. libtiff would
 * go on without them, and give a palette's indices as grey. */
bool pt_directory_check_whole(pt_infile *source, const pt_directory *directory, pt_error **error);

/* Takes the fields that describe the picture rather than its storage, with those of the EXIF and
 * GPS directories. A damaged field is left out. */
bool pt_directory_load(pt_infile *source, pt_layout layout, const pt_directory *directory,
                       pt_fields *fields, pt_error **error);

/* Takes instead those that a copy of its coded strips or tiles needs, but for sizes and offsets. */
bool pt_directory_load_coding(pt_infile *source, pt_layout layout, const pt_directory *directory,
                              pt_fields *fields, pt_error **error);

/* Appends the directories of all groups, the main one first, given that `to` will lie at `base`.
 * With `chained`, the main one points to whatever follows them. */
bool pt_directory_write(pt_fields *fields, pt_layout layout, uint64_t base, bool chained,
                        pt_bytes *to, pt_error **error);

/* Lets a directory that has been written point to the next. */
void pt_directory_link(uint8_t *directory, pt_layout layout, uint64_t next);

/* Refuses more metadata than the limit. */
bool pt_metadata_check_size(uint64_t bytes, pt_error **error);

#endif
