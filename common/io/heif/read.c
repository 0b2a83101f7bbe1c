/* HEIC through libheif. The rows always come upright, and the orientation is reset. */
#include <pthread.h>

#include "io/heif/library.h"
#include "io/isobmff/describe.h"
#include "io/isobmff/rewrite.h"
#include "io/isobmff/scrub.h"
#include "io/signatures.h"

typedef struct heif_rows {
    pt_whole_rows whole;
    struct heif_context *file;
    struct heif_image_handle *handle;
    struct heif_image *image;
    pt_bytes extract; /* the page as a file of its own, if libheif is given that */
    bool is_too_new;
    uint32_t own_turn; /* the orientation, if libheif is told to leave it */
} heif_rows;

static bool check(const heif_rows *self, struct heif_error result, pt_error **error) {

    if (result.code == heif_error_Ok)
        return true;
    if (result.code == heif_error_Memory_allocation_error)
        return pt_fail(error, PT_ERROR_LIMIT, "libheif refuses the picture: %s", result.message);
    if (self->is_too_new)
        return pt_fail(
            error, PT_ERROR_UNSUPPORTED,
            "a HEIC with a gain map, as from iOS 18, may need libheif 1.18 or newer; %s says: %s",
            pt_heif.heif_get_version(), result.message);
    if (result.code == heif_error_Plugin_loading_error ||
        result.subcode == heif_suberror_Unsupported_codec)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "libheif has no decoder for this picture; for HEIC install its libde265 "
                       "plugin (%s)",
                       result.message);
    if (result.code == heif_error_Unsupported_feature ||
        result.code == heif_error_Unsupported_filetype)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "libheif %s cannot read this picture: %s",
                       pt_heif.heif_get_version(), result.message);
    return pt_fail(error, PT_ERROR_DATA, "the HEIC is corrupt: %s", result.message);
}

/* A plugin that fails to load shows when a picture needs it. */
static void load_plugins(void) {
    pt_heif.heif_init(NULL);
}

static bool scan(pt_contents *contents, pt_error **error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!pt_library_load(&pt_libheif, pt_heif_codec.title, error))
        return false;
    pthread_once(&once, load_plugins);
    return pt_items_scan(contents, error);
}

static void release(pt_whole_rows *whole) {
    heif_rows *self = (heif_rows *)whole;
    if (self->image)
        pt_heif.heif_image_release(self->image);
    if (self->handle)
        pt_heif.heif_image_handle_release(self->handle);
    if (self->file)
        pt_heif.heif_context_free(self->file);
    pt_bytes_clear(&self->extract);
    *self = (heif_rows){.whole = *whole};
}

static enum heif_chroma chroma_of(const pt_format *format) {
    if (format->type == PT_U8)
        return format->alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    if (PT_HOST_IS_BIG)
        return format->alpha ? heif_chroma_interleaved_RRGGBBAA_BE
                             : heif_chroma_interleaved_RRGGBB_BE;
    return format->alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
}

static bool decode_image(heif_rows *self, pt_error **error) {
    struct heif_decoding_options *options = pt_heif.heif_decoding_options_alloc();
    if (!options)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    options->ignore_transformations = self->own_turn > PT_UPRIGHT;
    struct heif_error result = pt_heif.heif_decode_image(
        self->handle, &self->image, heif_colorspace_RGB, chroma_of(&self->whole.format), options);
    pt_heif.heif_decoding_options_free(options);
    return check(self, result, error);
}

static bool decode(pt_whole_rows *whole, pt_decoded *decoded, pt_error **error) {
    heif_rows *self = (heif_rows *)whole;
    const pt_format *format = &whole->format;
    const enum heif_channel all = heif_channel_interleaved;
    if (!decode_image(self, error))
        return false;
    bool is_transposed = self->own_turn >= PT_TRANSPOSED;
    uint64_t width = (uint64_t)pt_heif.heif_image_get_width(self->image, all);
    uint64_t height = (uint64_t)pt_heif.heif_image_get_height(self->image, all);
    int pitch = 0, bits = pt_heif.heif_image_get_bits_per_pixel_range(self->image, all);
    decoded->pixels = pt_heif.heif_image_get_plane_readonly(self->image, all, &pitch);
    decoded->pitch = (size_t)pitch;
    decoded->orientation = self->own_turn;
    decoded->bits = format->type == PT_U8 ? 8 : (unsigned)bits;
    decoded->premultiplied =
        format->alpha && pt_heif.heif_image_handle_is_premultiplied_alpha(self->handle);
    return (decoded->pixels &&
            decoded->pitch >= width * (3 + format->alpha) * pt_type_size(format->type) &&
            decoded->bits >= 8 && decoded->bits <= 16 &&
            (is_transposed ? height : width) == format->width &&
            (is_transposed ? width : height) == format->height) ||
           pt_fail(error, PT_ERROR_DATA,
                   "the HEIC is corrupt: its picture is not what its header says");
}

static bool parse(heif_rows *self, const pt_items *items, pt_error **error) {
    if (items->has_sequence && !pt_items_find(items, items->primary))
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "this HEIF file is an animation with no still picture");
    /* Older versions refuse the references to a gain map, but can read the picture without them. */
    self->is_too_new = pt_items_have_type(items, "tmap") &&
                       pt_heif.heif_get_version_number() < LIBHEIF_MAKE_VERSION(1, 18, 0);
    if ((items->page || self->is_too_new) && !pt_items_extract(&self->extract, items, error))
        return false;
    pt_span file = self->extract.size ? pt_span_of(&self->extract) : items->file;
    self->file = pt_heif.heif_context_alloc();
    if (!self->file)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    unsigned threads = pt_context_threads(self->whole.contents->context);
    pt_heif.heif_context_set_max_decoding_threads(self->file, threads > 1 ? (int)threads : 0);
    return check(self,
                 pt_heif.heif_context_read_from_memory_without_copy(self->file, file.data,
                                                                    file.size, NULL),
                 error) &&
           check(self, pt_heif.heif_context_get_primary_image_handle(self->file, &self->handle),
                 error);
}

static bool is_monochrome(const pt_items *items) {
    enum { CHROMA_FORMAT_AT = 16 };
    pt_span setup = pt_items_property(items, pt_items_first_coded(items), "hvcC", "");
    return setup.size > CHROMA_FORMAT_AT && !(setup.data[CHROMA_FORMAT_AT] & 3);
}

/* libheif takes nearly as long to turn a picture as to decode it. It can be told to ignore only all
 * transformations at once, also those of an alpha plane or of a picture that this derives from. */
static bool is_only_turned(const heif_rows *self, const pt_items *items) {
    const pt_item *item = pt_items_find(items, items->primary);
    return item && (strcmp(item->type, "grid") == 0 || strcmp(item->type, "hvc1") == 0) &&
           !pt_items_property(items, item->id, "clap", "").size &&
           !pt_heif.heif_image_handle_has_alpha_channel(self->handle);
}

static bool describe(pt_whole_rows *whole, const pt_items *items, pt_page *page, pt_error **error) {
    heif_rows *self = (heif_rows *)whole;
    const pt_context *context = whole->contents->context;
    pt_metadata *metadata = &page->metadata;
    uint64_t pixels;
    if (!pt_items_check_size(items, context, &pixels, error) || !parse(self, items, error) ||
        !pt_items_take_metadata(items, metadata, error))
        return false;
    self->own_turn = is_only_turned(self, items) ? metadata->orientation : PT_UPRIGHT;
    if (metadata->orientation > PT_UPRIGHT)
        pt_metadata_turned(metadata);
    int width = pt_heif.heif_image_handle_get_width(self->handle);
    int height = pt_heif.heif_image_handle_get_height(self->handle);
    int bits = pt_heif.heif_image_handle_get_luma_bits_per_pixel(self->handle);
    if (width <= 0 || height <= 0 || bits < 8 || bits > 16)
        return pt_fail(error, PT_ERROR_DATA, "the HEIC is corrupt: it has no size or depth");
    bool is_gray = is_monochrome(items) && pt_icc_color(&metadata->profile) != PT_RGB;
    pt_format *format = &page->format;
    *format =
        pt_whole_format((uint64_t)width, (uint64_t)height, is_gray,
                        pt_heif.heif_image_handle_has_alpha_channel(self->handle), (unsigned)bits);
    page->compression = "hevc";
    page->lossy = true;
    page->stored_bits = (uint32_t)bits;
    page->may_narrow = bits > 8;
    /* The planes, a turned copy of them, and then RGB. */
    whole->decoding_bytes = pt_times(pt_max(pixels, format->width * format->height),
                                     pt_type_size(format->type) * 3 * (3 + format->alpha));
    return pt_page_check(context, format, error) &&
           pt_items_take_code_points(items, pt_items_code_points(items), is_gray, metadata, error);
}

static pt_rows *open_page(const pt_contents *contents, uint64_t index, pt_page *page,
                          pt_error **error) {

    heif_rows *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (heif_rows){.whole = {.base = pt_whole_rows_calls,
                                  .contents = contents,
                                  .title = pt_heif_codec.title,
                                  .decode = decode,
                                  .release = release}};
    return pt_items_open(&self->whole, index, describe, page, error);
}

const pt_codec pt_heif_codec = {
    .name = "heic",
    .title = "HEIC",
    .extensions = {"heic", "heif", "hif"},
    .recognize = pt_is_heif,
    .scan = scan,
    .open = open_page,
    .scrub = pt_items_scrub,
};
