/* What each file format provides. Errors at this level do not name the file. */
#ifndef PT_IO_CODEC_H
#define PT_IO_CODEC_H

#include <pixtally/files.h>
#include <pixtally/host.h>

#include "io/axes.h"
#include "io/infile.h"
#include "io/metadata/stack.h"
#include "io/packer/packing.h"
#include "io/pyramid.h"
#include "io/span.h"

#define PT_MAX_PAGES ((uint64_t)1 << 20)
#define PT_TILE_UNIT 16   /* the sides of a tile are multiples of it */
#define PT_MAGIC_BYTES 64 /* enough for the list of brands in an ISO base media file */

/* The pages of a file. */
typedef struct pt_contents {
    pt_context *context;
    pt_infile *source;
    uint64_t pages;
    pt_bytes places; /* the codec's own notes on where they lie */
    bool in_order;   /* all of it is read from front to back */
    bool animated;   /* it has further frames, which cannot be read */
    /* What it holds besides its pages that no writer keeps, such as "further pictures", or NULL.
     * Such a file is never replaced by its own result. Static. */
    const char *unkept;
    unsigned unkept_tag; /* likewise the first TIFF tag that no writer keeps, or 0 */
    pt_error *partial;   /* why its pages are only a part of what it holds or claims, or NULL */
    pt_stack stack;
    bool plain_bands; /* the caller says that its channels are neither colours nor alpha */
} pt_contents;

typedef struct pt_page {
    pt_format format;
    const char *compression; /* static */
    bool lossy;
    bool predicted; /* TIFF's predictor was used */
    uint32_t stored_bits;
    bool cheap;           /* as PT_FRAME_CHEAP */
    bool transposed;      /* the rows that come are the image's columns */
    bool adapted;         /* the reader has turned or converted what the codec delivers */
    bool was_cmyk;        /* before the reader converted it */
    bool nodata_replaced; /* by the caller */
    bool may_narrow;      /* a photograph of 10 or 12 bits, which a format of 8 takes rounded */
    uint32_t turned_from; /* the orientation that the reader has applied, or 0 */
    bool tiled;
    uint32_t levels;     /* of lower resolution, which its file holds too */
    pt_palette expanded; /* the palette that its colours come from, if it has 256 at most */
    uint64_t index;      /* in its file */
    pt_metadata metadata;
    pt_meaning meaning; /* the reader points its profile at the metadata's */
} pt_page;

/* Rows on their way from a file. Each kind of cursor starts with this. */
typedef struct pt_rows pt_rows;
struct pt_rows {
    /* Calls go from top to bottom, without gaps. */
    bool (*read)(pt_rows *self, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                 pt_error **error);
    void (*close)(pt_rows *self);
};

typedef struct pt_encoding {
    pt_context *context;
    pt_file *file;
    const char *compression; /* one of the codec's */
    int level;               /* of that compression, or 0 for its default */
    int quality;
    uint32_t tile_size; /* 0 for strips */
    pt_pyramid pyramid;
    bool compression_given, quality_given, tile_size_given;
    /* Set by a packer, for `begin`: */
    const pt_packing *packing; /* if not NULL, the rows come packed and the frame is 8-bit grey */
    const pt_bytes *sample; /* under "small": some of the rows to come, from all over the frame */
    /* What the frame was made from; NULL without a reader. The page lives for `begin`. */
    const struct pt_codec *source_codec;
    const pt_contents *source;
    const pt_page *source_page;
    const pt_change *change; /* never NULL; lives for `begin` */
    bool bare;               /* nothing that describes the source may be copied */
    unsigned drops;          /* PT_DROP_ flags: what the caller asks to leave out */
    bool replaces_source;    /* the output takes the place of that file */
    bool joins;              /* the file's frames have come from more than one source */
    bool may_round;          /* 16-bit samples are a picture's, which a format of 8 takes rounded */
    bool unchanged;          /* the frame's pixels are those that the source's codec delivers */
} pt_encoding;

/* An encoder's state. Each kind starts with this. */
typedef struct pt_encoder pt_encoder;
struct pt_encoder {
    /* The frame always has a meaning. */
    bool (*begin)(pt_encoder *self, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error);
    bool (*write)(pt_encoder *self, const uint8_t *pixels, size_t pitch, uint64_t rows,
                  pt_error **error);
    bool (*end)(pt_encoder *self, pt_error **error);    /* of a frame; may be NULL */
    bool (*finish)(pt_encoder *self, pt_error **error); /* of the file; may be NULL */
    void (*close)(pt_encoder *self);
};

/* A state of `size` bytes that starts with `calls`, and is otherwise zero. */
pt_encoder *pt_encoder_new(size_t size, pt_encoder calls, pt_error **error);

typedef struct pt_compression {
    const char *name;
    int max_level;
} pt_compression;

typedef struct pt_codec {
    const char *name;
    const char *title;
    const char *extensions[5];

    bool (*recognize)(const uint8_t magic[PT_MAGIC_BYTES]);
    bool (*scan)(pt_contents *contents, pt_error **error); /* NULL for one page */
    /* For a format in which the caller's axes decide what a page is; otherwise NULL. Sets the pages
     * and the stack's axes. `axes` is NULL for those of the file. */
    bool (*arrange)(pt_contents *contents, const pt_axes *axes, pt_error **error);
    /* Reads the header only, and calls pt_page_check as soon as it can. `page` starts zeroed, and
     * the caller clears its metadata whatever the outcome. */
    pt_rows *(*open)(const pt_contents *contents, uint64_t index, pt_page *page, pt_error **error);
    /* For a format that can be decoded smaller; otherwise NULL. Before any row is read, divides the
     * sides by up to `most`, rounding up, and returns the divisor. */
    uint32_t (*reduce)(pt_rows *rows, uint32_t most, pt_format *format);

    bool reads_cmyk;

    const pt_compression *compressions; /* the default comes first, and NULL last */
    /* What a file can hold: */
    uint32_t types; /* a bit for each pt_type */
    uint64_t max_side;
    bool has_pages, has_alpha, has_bands, has_cmyk, has_orientation;
    bool has_code_points;                    /* it can name a colour space as PNG's cICP does */
    pt_encoder *(*create)(pt_error **error); /* NULL, like `compressions`, if it is only read */
    /* For a format whose files may hold more than its encoder can write; otherwise NULL. The second
     * copies a whole file to `to`, which starts empty, without the metadata that `drops` names. */
    bool (*needs_scrub)(const pt_contents *contents, const pt_page *page);
    bool (*scrub)(pt_span file, unsigned drops, pt_bytes *to, pt_error **error);
} pt_codec;

#define PT_ALL_TYPES ((1u << PT_TYPE_COUNT) - 1)

extern const pt_codec pt_png_codec, pt_tiff_codec, pt_jpeg_codec, pt_npy_codec;
extern const pt_codec pt_webp_codec, pt_avif_codec, pt_heif_codec;

const pt_codec *pt_codec_by_name(const char *extension);
const pt_codec *pt_codec_by_content(pt_infile *source, pt_error **error);

/* Refuses a format past the limits. */
bool pt_page_check(const pt_context *context, const pt_format *format, pt_error **error);
bool pt_pages_check(uint64_t pages, pt_error **error);

#endif
