#include "io/tiff/plan.h"

#include <string.h>

#include "io/deflate/libraries.h"
#include "io/jpeg/jpeg.h"
#include "io/metadata/geo.h"
#include "io/packer/packer.h"
#include "shared/any_sample.h"

#define STRIP_BYTES (256 * PT_KIB)
#define SMALL_STRIP_BYTES (2 * PT_MIB)
/* Programs that wrap a page as PDF without decoding it want a single strip. */
#define FAX_STRIP_BYTES (16 * PT_MIB)
#define MAX_TILE_BYTES PT_GIB
#define MAX_INHERITED_TILE_BYTES (32 * PT_MIB)

enum { DEFAULT_TILE_SIZE = 256, JPEG_ROWS = 16, USUAL_QUALITY = 80 };

static bool is_named(const char *name, const char *other) {
    return name && strcmp(name, other) == 0;
}

static bool is_asked(const pt_encoding *encoding, const char *compression) {
    return encoding->compression_given && is_named(encoding->compression, compression);
}

/* Such a file reads back as stored values, rather than as shades and colours. */
static bool is_measured(const pt_tiff_request *request) {
    return request->dialect == PT_IMAGEJ || request->dialect == PT_OME ||
           pt_gdal_is_present(&request->metadata->fields);
}

static bool gets_levels(const pt_encoding *encoding) {
    bool is_stripped = encoding->tile_size_given && !encoding->tile_size;
    return encoding->pyramid
               ? encoding->pyramid != PT_PYRAMID_NONE
               : encoding->source_page && encoding->source_page->levels && !is_stripped;
}

unsigned pt_tiff_allow_packing(const pt_tiff_request *request) {
    const pt_encoding *encoding = request->encoding;
    const pt_meaning *meaning = request->frame->meaning;
    const pt_metadata *metadata = request->metadata;
    const pt_page *source = encoding->source_page;
    bool was_packed = source && source->meaning.flags & PT_MEANING_PACKED;
    bool is_fax = is_asked(encoding, "g4"), is_packed = meaning->flags & PT_MEANING_PACKED;
    /* The pages of a stack must be alike, and it is not known what the later ones hold. */
    bool must_match = request->dialect && request->frame->count > 1;
    bool stays_bilevel =
        is_fax || (is_packed && (meaning->flags & PT_MEANING_ONE_BIT || encoding->unchanged));
    if (is_asked(encoding, "jpeg") || (must_match && meaning->axis_count && !stays_bilevel))
        return 0;
    bool has_one_bit =
        was_packed && source->stored_bits == 1 && (metadata->palette.size || meaning->white == 1);
    if (is_packed && has_one_bit && is_measured(request))
        return PT_PACK_VALUES;
    if (meaning->white > 0 || meaning->flags & PT_MEANING_NODATA || metadata->palette.size)
        return 0;
    unsigned other_color = metadata->profile.size ? 0 : PT_PACK_OTHER_COLOR;
    if (is_fax)
        return PT_PACK_BILEVEL | PT_PACK_FEWER_BYTES | other_color;
    if (is_measured(request) || must_match)
        return is_packed ? PT_PACK_BILEVEL : 0;
    if (!gets_levels(encoding))
        return PT_PACK_BILEVEL | PT_PACK_GRAYS | PT_PACK_PALETTE | PT_PACK_FEWER_BYTES |
               other_color;
    /* Pooling makes shades and colours that the page does not have. */
    bool picks = encoding->pyramid == PT_PYRAMID_NEAREST;
    return PT_PACK_FEWER_BYTES | other_color |
           (picks || (is_packed && !encoding->pyramid) ? PT_PACK_PALETTE : 0) |
           (picks || is_packed ? PT_PACK_BILEVEL | PT_PACK_GRAYS : 0);
}

static bool jpeg_can_hold(const pt_tiff_coding *coding) {
    const pt_format *format = &coding->format;
    return coding->bits == 8 && format->type == PT_U8 && format->color != PT_BANDS &&
           !format->alpha && format->width <= PT_JPEG_MAX_SIDE;
}

/* Only a photograph stays lossy: not codes, a mask or whatever else a filter has made of it. Nor
 * does one with a no-data value, which JPEG would blur into data. */
static bool may_stay_lossy(const pt_tiff_request *request, const pt_tiff_coding *coding) {
    const pt_meaning *meaning = request->frame->meaning;
    return jpeg_can_hold(coding) && !(meaning->flags & (PT_MEANING_CLASSES | PT_MEANING_PACKED)) &&
           (request->encoding->unchanged || !(meaning->flags & PT_MEANING_NODATA)) &&
           meaning->white == 0 && !request->metadata->palette.size &&
           !request->metadata->min_is_white &&
           (!request->encoding->change->color || meaning->picked_count);
}

static const char *inherit_compression(const pt_tiff_request *request, const pt_tiff_origin *origin,
                                       const pt_tiff_coding *coding) {
    const char *source = request->encoding->source_page->compression;
    if (origin->lossy && may_stay_lossy(request, coding))
        return "jpeg";
    for (const pt_compression *known = pt_tiff_codec.compressions; known->name; known++)
        if (is_named(source, known->name) && !origin->lossy && !is_named(source, "g4"))
            return known->name;
    return coding->bits == 1 && coding->photometric != PHOTOMETRIC_PALETTE ? "g4" : "deflate";
}

/* What GDAL uses unless it is told otherwise, so that its files do not grow. */
static int customary_level(const char *compression) {
    return is_named(compression, "zstd")                                       ? 9
           : is_named(compression, "deflate") || is_named(compression, "lzma") ? 6
                                                                               : 0;
}

static bool set_jpeg(pt_tiff_coding *coding, const pt_encoding *encoding,
                     const pt_tiff_origin *origin, pt_error **error) {
    bool inherits = origin->lossy && !encoding->quality_given;
    coding->level = inherits && origin->quality              ? origin->quality
                    : inherits && !encoding->replaces_source ? USUAL_QUALITY
                                                             : encoding->quality;
    if (coding->format.color == PT_RGB) {
        coding->photometric = PHOTOMETRIC_YCBCR;
        coding->subsampling = inherits ? origin->subsampling : pt_jpeg_subsampling(coding->level);
    }
    return jpeg_can_hold(coding) ||
           pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "JPEG compression takes 8-bit colours without alpha, up to %d pixels wide; give "
                   "{{depth=8}} and {{flatten}}, or another {{compression}}",
                   PT_JPEG_MAX_SIDE);
}

static bool set_fax(pt_tiff_coding *coding, const pt_tiff_request *request, pt_error **error) {
    /* The code is shortest where paper is 0, and some readers assume that. */
    if (!is_measured(request) && coding->photometric == PHOTOMETRIC_MINISBLACK) {
        coding->photometric = PHOTOMETRIC_MINISWHITE;
        coding->inverts = true;
    }
    return coding->bits == 1 ||
           pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "Group 4 holds only black and white; give {{depth=1}} to part the image at half "
                   "brightness, put threshold before it, or choose another {{compression}}");
}

static bool set_compression(pt_tiff_coding *coding, const pt_tiff_request *request,
                            const char *name, int level, bool predict, pt_error **error) {
    return pt_tiff_set_compression(coding, name, level, predict && !request->encoding->packing,
                                   error) &&
           (coding->compression != COMPRESSION_CCITTFAX4 || set_fax(coding, request, error));
}

/* Tries each on a sample of the rows. Deflate and Group 4 are what every program reads. */
static bool choose_smallest(pt_tiff_coding *coding, const pt_tiff_request *request,
                            const pt_tiff_plan *plan, pt_error **error) {
    const pt_bytes *sample = request->encoding->sample;
    pt_tiff_coding tries[2] = {*coding, *coding};
    pt_bytes scratch = {0}, coded[2] = {0};
    bool is_bilevel = coding->bits == 1 && coding->photometric != PHOTOMETRIC_PALETTE;
    bool predict = pt_type_size(coding->format.type) < 8 || pt_type_is_float(coding->format.type);
    bool done = set_compression(&tries[0], request, "deflate", PT_LIBDEFLATE_BEST, false, error) &&
                set_compression(&tries[1], request, is_bilevel ? "g4" : "deflate",
                                is_bilevel ? 0 : PT_LIBDEFLATE_BEST, predict, error);
    for (size_t i = 0; done && i < PT_COUNT(tries); i++) {
        pt_tiff_coding trial = tries[i];
        trial.format = plan->format;
        trial.level = pt_min(trial.level, customary_level("deflate"));
        size_t pitch = pt_tiff_row_bytes(&trial);
        done = pt_tiff_compress(&trial, (pt_tiff_rows){sample->data, pitch, sample->size / pitch},
                                &coded[i], &scratch, error);
    }
    *coding = tries[coded[1].size < coded[0].size];
    pt_bytes_clear(&coded[0]);
    pt_bytes_clear(&coded[1]);
    pt_bytes_clear(&scratch);
    return done;
}

static bool choose_compression(pt_tiff_plan *plan, const pt_tiff_request *request,
                               const pt_tiff_origin *origin, pt_error **error) {
    const pt_encoding *encoding = request->encoding;
    pt_tiff_coding *coding = &plan->parts[PT_TIFF_PICTURE];
    if (is_asked(encoding, "small"))
        return choose_smallest(coding, request, plan, error);
    const char *name = encoding->compression;
    int level = encoding->level;
    /* Some readers know the predictor for small integers only. */
    bool predict = !pt_type_is_float(coding->format.type) && pt_type_size(coding->format.type) < 8;
    if (!encoding->compression_given && origin->contents) {
        const pt_page *source = encoding->source_page;
        name = inherit_compression(request, origin, coding);
        if (is_named(name, source->compression))
            predict = source->predicted;
        else if (is_named(source->compression, "lerc"))
            predict |= pt_type_is_float(coding->format.type);
        /* On predicted bytes our own deflate is about as small, and many times faster. */
        bool suits_ours = is_named(name, "deflate") && predict && coding->bits == 8;
        if (pt_gdal_is_present(&request->metadata->fields) && !suits_ours)
            level = customary_level(name);
    }
    return set_compression(coding, request, name, level, predict, error) &&
           (coding->compression != COMPRESSION_JPEG || set_jpeg(coding, encoding, origin, error));
}

static uint64_t inherit_side(uint64_t side, uint64_t image_side, bool moved) {
    return pt_round_up(moved ? pt_min(side, image_side) : side, PT_TILE_UNIT);
}

static bool choose_tiles(pt_tiff_plan *plan, const pt_encoding *encoding,
                         const pt_tiff_origin *origin, pt_error **error) {
    pt_tiff_coding *coding = &plan->parts[PT_TIFF_PICTURE];
    pt_format *tile = &coding->format;
    size_t size = pt_format_pixel_bytes(&plan->format);
    coding->tiled =
        encoding->tile_size_given ? encoding->tile_size : origin->tiled || gets_levels(encoding);
    if (!coding->tiled)
        return true;
    uint64_t longest = pt_max(plan->format.width, plan->format.height);
    uint64_t bytes = pt_times((uint64_t)origin->tile_width * origin->tile_height, size);
    if (encoding->tile_size) {
        tile->width = tile->height = encoding->tile_size;
    } else if (bytes && bytes <= MAX_INHERITED_TILE_BYTES) {
        tile->width = inherit_side(origin->tile_width, longest, encoding->change->moved);
        tile->height = inherit_side(origin->tile_height, longest, encoding->change->moved);
    } else {
        tile->width = inherit_side(DEFAULT_TILE_SIZE, longest, true);
        while (tile->width > PT_TILE_UNIT &&
               tile->width * tile->width * size > MAX_INHERITED_TILE_BYTES)
            tile->width = pt_round_up(tile->width / 2, PT_TILE_UNIT);
        tile->height = tile->width;
    }
    return tile->width * tile->height * size <= MAX_TILE_BYTES ||
           pt_fail(error, PT_ERROR_LIMIT,
                   "a tile would be past the limit of 1 GiB; give a smaller {{tile-size}}");
}

static uint64_t choose_strip_rows(const pt_tiff_coding *coding, const pt_encoding *encoding) {
    uint64_t bytes = coding->compression == COMPRESSION_CCITTFAX4 ? FAX_STRIP_BYTES
                     : is_asked(encoding, "small")                ? SMALL_STRIP_BYTES
                                                                  : STRIP_BYTES;
    uint64_t rows = pt_max(bytes / pt_tiff_row_bytes(coding), 1);
    if (coding->compression == COMPRESSION_JPEG)
        rows = pt_round_up(pt_min(rows, INT16_MAX), JPEG_ROWS);
    return pt_min(rows, coding->format.height);
}

static void choose_levels(pt_tiff_plan *plan, const pt_encoding *encoding,
                          const pt_tiff_origin *origin) {
    const pt_format *tile = &plan->parts[PT_TIFF_PICTURE].format;
    if (!gets_levels(encoding))
        return;
    bool has_palette = encoding->packing && encoding->packing->palette.count;
    plan->pyramid = has_palette         ? PT_PYRAMID_NEAREST
                    : encoding->pyramid ? encoding->pyramid
                                        : origin->pyramid;
    uint32_t least = encoding->pyramid || encoding->change->moved ? 0 : origin->levels.count;
    for (uint64_t width = plan->format.width, height = plan->format.height;
         width > tile->width || height > tile->height ||
         (plan->levels < least && width * height > 1);
         plan->levels++) {
        width = pt_divide_up(width, 2);
        height = pt_divide_up(height, 2);
    }
}

static bool may_copy_page(const pt_tiff_plan *plan, const pt_tiff_request *request,
                          const pt_tiff_origin *origin) {
    const pt_encoding *encoding = request->encoding;
    const pt_page *source = encoding->source_page;
    if (!origin->copies || plan->has_mask != (origin->place.mask != 0) ||
        (origin->planar && request->dialect) ||
        (origin->shaded && origin->measured != is_measured(request)) ||
        (origin->sparse && encoding->change->nodata) ||
        (source->meaning.flags & PT_MEANING_PACKED && !encoding->packing))
        return false;
    bool keeps_coding = !encoding->compression_given ||
                        (is_asked(encoding, "jpeg") && is_named(source->compression, "jpeg"));
    uint32_t side = encoding->tile_size;
    bool keeps_blocks =
        side ? origin->tiled && origin->tile_width == side && origin->tile_height == side
             : !encoding->tile_size_given || !origin->tiled;
    return keeps_coding && keeps_blocks && !(origin->lossy && encoding->quality_given);
}

/* Copying spares a lossy page a generation of loss, and keeps any page as small as it was. */
static void choose_copies(pt_tiff_plan *plan, const pt_tiff_request *request,
                          const pt_tiff_origin *origin) {
    const pt_encoding *encoding = request->encoding;
    const pt_tiff_coding *coding = &plan->parts[PT_TIFF_PICTURE];
    if (!may_copy_page(plan, request, origin))
        return;
    if (!gets_levels(encoding)) {
        plan->copied = 1;
    } else if (!encoding->pyramid && origin->copies_levels) {
        plan->levels = origin->levels.count;
        plan->pyramid = origin->pyramid;
        plan->copied = 1 + plan->levels;
    } else {
        plan->copied = origin->tiled && !origin->planar && coding->compression == COMPRESSION_JPEG;
    }
}

static void choose_sparse(pt_tiff_plan *plan, const pt_tiff_request *request,
                          const pt_tiff_origin *origin) {
    const pt_meaning *meaning = request->frame->meaning;
    const pt_tiff_coding *coding = &plan->parts[PT_TIFF_PICTURE];
    pt_type type = coding->format.type;
    double value = meaning->flags & PT_MEANING_NODATA ? meaning->nodata : 0;
    double top = fmin(pt_type_maximum(type), 0x1p52);
    bool fits = pt_type_is_float(type) || (value == floor(value) && value <= top &&
                                           value >= (pt_type_is_signed(type) ? -top - 1 : 0));
    plan->is_sparse = origin->sparse && coding->tiled && coding->bits >= 8 && !plan->has_mask &&
                      fits && pt_gdal_is_present(&request->metadata->fields);
    if (plan->is_sparse)
        pt_sample_store(plan->background, type, 0, value);
}

static pt_tiff_coding plain_coding(const pt_format *format, const pt_packing *packing) {
    return (pt_tiff_coding){.format = *format,
                            .bits = packing ? packing->bits : 8 * pt_type_size(format->type),
                            .sample_format = pt_type_is_float(format->type)    ? SAMPLEFORMAT_IEEEFP
                                             : pt_type_is_signed(format->type) ? SAMPLEFORMAT_INT
                                                                               : SAMPLEFORMAT_UINT,
                            .photometric = packing && packing->palette.count ? PHOTOMETRIC_PALETTE
                                           : format->color == PT_RGB         ? PHOTOMETRIC_RGB
                                           : format->color == PT_CMYK        ? PHOTOMETRIC_SEPARATED
                                                                      : PHOTOMETRIC_MINISBLACK};
}

/* Single bits are the only mask that GDAL knows for every sample type. */
static bool plan_mask(pt_tiff_plan *plan, pt_error **error) {
    const pt_tiff_coding *picture = &plan->parts[PT_TIFF_PICTURE];
    pt_tiff_coding *mask = &plan->parts[PT_TIFF_MASK];
    pt_format format = pt_format_make(picture->format.width, picture->format.height, 1, PT_U8);
    *mask = plain_coding(&format, &(pt_packing){.bits = 1});
    mask->photometric = PHOTOMETRIC_MASK;
    mask->tiled = picture->tiled;
    return picture->compression == COMPRESSION_NONE
               ? pt_tiff_set_compression(mask, "none", 0, false, error)
               : pt_tiff_set_compression(mask, "deflate", customary_level("deflate"), false, error);
}

bool pt_tiff_plan_page(pt_tiff_plan *plan, const pt_tiff_request *request,
                       const pt_tiff_origin *origin, pt_error **error) {
    const pt_encoding *encoding = request->encoding;
    const pt_frame *frame = request->frame;
    pt_tiff_coding *coding = &plan->parts[PT_TIFF_PICTURE];
    pt_format format = frame->format;
    /* Programs that read stacks would take a mask's directory for a page. */
    *plan = (pt_tiff_plan){.format = format,
                           .has_mask = format.alpha && frame->meaning->flags & PT_MEANING_MASK &&
                                       !frame->meaning->channels_after_alpha &&
                                       (frame->count == 1 || !request->dialect)};
    format.channels -= plan->has_mask;
    format.alpha &= !plan->has_mask;
    *coding = plain_coding(&format, encoding->packing);
    if (request->metadata->min_is_white)
        coding->photometric = PHOTOMETRIC_MINISWHITE;
    if (!choose_tiles(plan, encoding, origin, error) ||
        !choose_compression(plan, request, origin, error))
        return false;
    if (!coding->tiled)
        coding->format.height = choose_strip_rows(coding, encoding);
    choose_levels(plan, encoding, origin);
    choose_copies(plan, request, origin);
    choose_sparse(plan, request, origin);
    bool is_single = frame->count == 1;
    plan->is_cloud_optimized = is_single && (plan->copied ? origin->tiled : coding->tiled) &&
                               pt_geo_is_present(&request->metadata->fields);
    plan->levels_in_subdirectories =
        !plan->is_cloud_optimized &&
        (!is_single || request->dialect == PT_OME || request->dialect == PT_IMAGEJ ||
         origin->levels.in_subdirectories);
    return !plan->has_mask || plan_mask(plan, error);
}
