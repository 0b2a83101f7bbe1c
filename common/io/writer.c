#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/adopt.h"
#include "base/error.h"
#include "base/meaning.h"
#include "io/derive.h"
#include "io/file.h"
#include "io/metadata/color.h"
#include "io/reader.h"
#include "io/rendition.h"
#include "io/scrubber.h"
#include "io/settings.h"
#include "io/sidecars/sidecars.h"

struct pt_writer {
    char *path;
    const pt_codec *codec;
    pt_writer_settings settings;
    pt_file *file;
    pt_reader *reader;
    pt_encoder *encoder;
    pt_rendition rendition;
    pt_replacement replacement;
    pt_output output;
    uint64_t frames_left, rows_left;
    bool failed;
};

static bool name_error(const pt_writer *writer, pt_error **error) {
    return pt_error_name_file(error, pt_file_name(writer->path));
}

/* After one failed step, nothing may be committed. */
static bool outcome(pt_writer *writer, bool done, pt_error **error) {
    writer->failed |= !done;
    return done || name_error(writer, error);
}

static bool check_frame(const pt_codec *codec, const pt_frame *frame, pt_error **error) {
    const pt_format *format = &frame->format;
    uint32_t colors = format->channels - format->alpha;
    if (frame->count > 1 && !codec->has_pages)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       frame->flags & PT_FRAME_VOLUME
                           ? "%s holds one image, and there are %" PRIu64 "; write TIFF or NPY"
                           : "%s holds one image, and there are %" PRIu64
                             "; write TIFF or NPY, put {page} into the output's name, or choose "
                             "one with {{page}}",
                       codec->title, frame->count);
    if (format->color == PT_CMYK && !codec->has_cmyk && !codec->has_bands)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "%s cannot hold CMYK; write TIFF",
                       codec->title);
    if (colors != 1 && colors != 3 && !codec->has_bands)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "%s cannot hold %u channels that are not colour and alpha; write TIFF or "
                       "NPY",
                       codec->title, format->channels);
    if (!(codec->types >> format->type & 1))
        return pt_fail(
            error, PT_ERROR_UNSUPPORTED,
            codec->types >> PT_U16 & 1
                ? "%s cannot hold %s samples; write TIFF or NPY, or convert them with {{depth=8}} "
                  "or {{depth=16}}"
                : "%s cannot hold %s samples; write TIFF or NPY, or convert them with {{depth=8}}",
            codec->title, pt_type_name(format->type));
    if (format->alpha && !codec->has_alpha)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "%s cannot hold alpha; write PNG or TIFF, or remove it with {{flatten}}",
                       codec->title);
    if (format->width > codec->max_side || format->height > codec->max_side)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "%s holds at most %" PRIu64 " pixels a side, and the image is %" PRIu64
                       " x %" PRIu64 "; write TIFF or NPY",
                       codec->title, codec->max_side, format->width, format->height);
    return true;
}

static pt_encoding choose_encoding(const pt_writer *writer, const pt_page *source) {
    pt_encoding encoding = writer->settings.encoding;
    encoding.file = writer->file;
    if (writer->reader) {
        encoding.source_codec = pt_reader_codec(writer->reader);
        encoding.source = pt_reader_contents(writer->reader);
        encoding.source_page = source;
        encoding.replaces_source = writer->replacement.in_place;
    }
    if (!encoding.compression && writer->codec->compressions)
        encoding.compression = writer->codec->compressions->name;
    if (writer->settings.strip)
        encoding.drops |= PT_DROP_DESCRIPTIONS;
    return encoding;
}

static bool loses_metadata(const pt_codec *to, const pt_codec *from, const pt_metadata *metadata) {
    bool has_fields = pt_fields_count(&metadata->fields);
    bool has_no_texts = to == &pt_webp_codec || to == &pt_avif_codec;
    return to != from && (metadata->jpeg_segments.size || (has_no_texts && metadata->texts.size) ||
                          (has_fields && from == &pt_tiff_codec) ||
                          (to == &pt_npy_codec && (has_fields || metadata->texts.size ||
                                                   metadata->xmp.size || metadata->profile.size)));
}

/* A file that takes its own input's place must hold all that the input did. */
static bool check_replacement(const pt_writer *writer, const pt_encoding *encoding,
                              pt_error **error) {
    const pt_contents *contents = encoding->source;
    if (contents->pages > pt_reader_input(writer->reader)->frames || contents->animated ||
        contents->partial)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "it is the input, whose other pages would be lost; write to another name, "
                       "or leave out {{page}}");
    if (contents->unkept)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "it is the input, whose %s would be lost; write to another name",
                       contents->unkept);
    if (encoding->source_page->levels && writer->codec != encoding->source_codec)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "it is the input, whose levels of lower resolution would be lost; write to "
                       "another name");
    if (encoding->source_page->was_cmyk && !encoding->change->channels)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "it is the input, whose CMYK inks would be lost; write to another name, or "
                       "first convert it with {{profile=srgb}}");
    if (contents->unkept_tag && !encoding->bare)
        return pt_fail(
            error, PT_ERROR_UNSUPPORTED,
            "it is the input, whose tag %u would be lost; write to another name, or give "
            "{{strip}}",
            contents->unkept_tag);
    return encoding->bare ||
           !loses_metadata(writer->codec, encoding->source_codec,
                           &encoding->source_page->metadata) ||
           pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "it is the input, which is %s, and %s may not hold all its metadata; write to "
                   "another name, or give {{strip}}",
                   encoding->source_codec->title, writer->codec->title);
}

/* An array claims no colour space, so it cannot claim a wrong one. */
static bool check_color(const pt_codec *codec, const pt_metadata *metadata, pt_error **error) {
    return !pt_color_needs_png(metadata) || codec->has_code_points || codec == &pt_npy_codec ||
           pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "%s cannot name the input's HDR or wide-gamut colour space (cICP); write PNG or "
                   "AVIF, or give {{profile=srgb}} or {{drop=profile}}",
                   codec->title);
}

static bool start_file(pt_writer *writer, const pt_frame *frame, const pt_change *change,
                       bool scrubs, pt_error **error) {
    pt_replacement *replacement = &writer->replacement;
    replacement->change = *change;
    replacement->bare = writer->settings.strip || writer->settings.encoding.drops & PT_DROP_PLACE ||
                        change->private;
    replacement->needs_world_file = !writer->codec->has_bands;
    replacement->meaning = *frame->meaning;
    replacement->meaning.profile = NULL;
    if (writer->reader) {
        replacement->input = pt_print(error, "%s", pt_reader_input(writer->reader)->name);
        if (!replacement->input)
            return false;
        if (writer->settings.keep_time && pt_reader_is_at(writer->reader, replacement->input) &&
            !pt_file_take_time(writer->file, replacement->input, error))
            return false;
    }
    writer->encoder = (scrubs ? pt_scrubber_create : writer->codec->create)(error);
    writer->frames_left = frame->count;
    return writer->encoder != NULL;
}

static void settle_packing(const pt_codec *codec, const pt_encoding *encoding, pt_meaning *meaning,
                           pt_metadata *metadata) {
    bool is_asked = meaning->flags & PT_MEANING_PACKED && meaning->flags & PT_MEANING_ONE_BIT;
    bool wants_bytes = encoding->compression_given && strcmp(encoding->compression, "none") == 0;
    /* Black and white are not the codes 0 and 255 of a palette. */
    if (is_asked)
        pt_bytes_clear(&metadata->palette);
    else if (encoding->source_codec != codec || wants_bytes)
        meaning->flags &= ~(uint32_t)(PT_MEANING_PACKED | PT_MEANING_ONE_BIT);
}

/* Samples in a named colour space are shades. Others may be measurements that fill a small part of
 * their range, which only the caller knows. */
static bool may_round(const pt_encoding *encoding, const pt_page *source,
                      const pt_meaning *meaning) {
    const pt_metadata *metadata = &source->metadata;
    bool names_colors = meaning->profile || metadata->profile.size ||
                        pt_color_find_chunk(metadata, "sRGB", 0) ||
                        pt_fields_find(&metadata->fields, PT_EXIF_KEY(EXIFTAG_COLORSPACE));
    return source->may_narrow ||
           (names_colors && source->format.type == PT_U16 && !encoding->replaces_source);
}

static bool refuse_read_only(const pt_codec *codec, pt_error **error) {
    return pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "%s can only be read, or have metadata other than its profile dropped in place; "
                   "write .jpg, .avif, .webp, .png or .tif",
                   codec->title);
}

static bool start_scrubbed(pt_writer *writer, const pt_frame *frame, const pt_encoding *encoding,
                           pt_error **error) {
    writer->rows_left = frame->format.height;
    return (writer->encoder || start_file(writer, frame, encoding->change, true, error)) &&
           writer->encoder->begin(writer->encoder, encoding, frame, NULL, error);
}

static bool start_frame(pt_writer *writer, pt_frame frame, pt_page *source, pt_error **error) {
    pt_metadata *metadata = &source->metadata;
    pt_encoding encoding = choose_encoding(writer, source);
    pt_change change = pt_change_of(&frame, source, encoding.source ? encoding.source->pages : 0);
    pt_meaning meaning = pt_meaning_of(&frame, source, &change);
    frame.meaning = &meaning;
    encoding.change = &change;
    if (pt_scrubber_suits(writer->codec, &encoding))
        return start_scrubbed(writer, &frame, &encoding, error);
    if (!writer->codec->create)
        return refuse_read_only(writer->codec, error);
    encoding.may_round = may_round(&encoding, source, &meaning);
    pt_frame shown = frame;
    shown.format.type = pt_rendition_type(writer->codec, &encoding, &frame.format, &meaning);
    if (!check_frame(writer->codec, &shown, error))
        return false;
    settle_packing(writer->codec, &encoding, &meaning, metadata);
    encoding.bare = encoding.drops & (PT_DROP_DESCRIPTIONS | PT_DROP_PRIVATE) || change.private;
    if ((encoding.source && encoding.replaces_source &&
         !check_replacement(writer, &encoding, error)) ||
        !pt_derive_metadata(source, &change, &frame.format, encoding.drops, &meaning, error) ||
        !check_color(writer->codec, metadata, error) ||
        !pt_rendition_begin(&writer->rendition, writer->codec, &encoding, &frame.format, &meaning,
                            metadata, error))
        return false;
    /* As a mere text, nothing would keep a stack's description true on its way back into a TIFF. */
    if (!writer->codec->has_pages)
        pt_stack_remove(&metadata->fields);
    encoding.unchanged =
        writer->reader && !change.pixels && !source->adapted && !writer->rendition.is_needed;
    if (!writer->encoder) {
        /* Sidecars describe the pixels as they were stored. */
        pt_change stored = change;
        stored.pixels = !encoding.unchanged;
        if (source->adapted) {
            stored.moved = true;
            stored.to_input = (pt_transform){0};
        }
        if (!start_file(writer, &frame, &stored, false, error))
            return false;
    }
    if (!writer->frames_left)
        return pt_fail(error, PT_ERROR_ARGUMENT, "a writer takes the frames of one run only");
    writer->rows_left = frame.format.height;
    return writer->encoder->begin(writer->encoder, &encoding, &frame, metadata, error);
}

/* The reader's frame that this one was made from. */
static uint64_t find_origin(const pt_writer *writer, const pt_frame *frame) {
    /* A frame that a program made itself, rather than a run, has no origin. */
    bool from_run = frame->origin || pt_transform_is_known(frame->to_input);
    uint64_t origin = from_run ? frame->origin : frame->flags & PT_FRAME_FOLDED ? 0 : frame->index;
    /* Where several files are joined, the reader is the first of them. */
    return origin % pt_reader_input(writer->reader)->frames;
}

static bool begin_frame(void *user, pt_frame *offered, pt_error **error) {
    pt_writer *writer = user;
    pt_frame frame;
    pt_adopt(&frame, sizeof frame, offered);
    frame.count += !frame.count;
    frame.shrink += !frame.shrink;
    if (!pt_format_check(&frame.format, error))
        return outcome(writer, false, error);
    pt_page source = {.format = frame.format, .meaning.size = sizeof(pt_meaning)};
    if (!writer->file) {
        writer->replacement.in_place =
            writer->reader && pt_reader_is_at(writer->reader, writer->path);
        writer->file = pt_file_create(writer->path, error);
    }
    if (!writer->file ||
        (writer->reader &&
         !pt_reader_page(writer->reader, find_origin(writer, &frame), &source, error))) {
        writer->failed = true;
        return false;
    }
    bool done = start_frame(writer, frame, &source, error);
    pt_metadata_clear(&source.metadata);
    return outcome(writer, done, error);
}

static bool write_rows(void *user, uint64_t top, uint64_t rows, const void *pixels, size_t pitch,
                       pt_error **error) {
    (void)top;
    pt_writer *writer = user;
    if (rows > writer->rows_left)
        return outcome(writer, pt_fail(error, PT_ERROR_ARGUMENT, "too many rows"), error);
    writer->rows_left -= rows;
    return !rows || outcome(writer,
                            pt_rendition_write(&writer->rendition, writer->encoder, pixels, pitch,
                                               rows, error),
                            error);
}

static bool end_frame(void *user, pt_error **error) {
    pt_writer *writer = user;
    pt_encoder *encoder = writer->encoder;
    if (writer->rows_left)
        return outcome(writer, pt_fail(error, PT_ERROR_ARGUMENT, "rows are missing"), error);
    writer->frames_left--;
    return outcome(writer, !encoder->end || encoder->end(encoder, error), error);
}

static const pt_codec *choose_codec(const char *path, const char *name, pt_error **error) {
    const char *extension = strrchr(path, '.');
    const pt_codec *codec = name || extension ? pt_codec_by_name(name ? name : extension) : NULL;
    if (!codec && name)
        pt_fail(error, PT_ERROR_ARGUMENT,
                "'%s' is not an image format; use png, tiff, jpeg, webp, avif or npy", name);
    else if (!codec)
        pt_fail(error, PT_ERROR_ARGUMENT,
                "the name does not say which image format to write; end it with .png, .tif, .jpg, "
                ".webp, .avif or .npy, or give {{format}}");
    else if (codec->create || (codec->scrub && access(path, F_OK) == 0))
        return codec;
    else
        refuse_read_only(codec, error);
    return NULL;
}

pt_writer *pt_writer_open(pt_context *context, const char *path, const char *codec_name,
                          pt_error **error) {
    const pt_codec *codec = choose_codec(path, codec_name, error);
    pt_writer *writer = codec ? pt_alloc(1, sizeof *writer, error) : NULL;
    if (writer) {
        *writer =
            (pt_writer){.path = pt_print(error, "%s", path),
                        .codec = codec,
                        .settings = pt_writer_settings_default(context),
                        .output = {sizeof(pt_output), writer, begin_frame, write_rows, end_frame}};
        if (writer->path)
            return writer;
    }
    pt_error_name_file(error, pt_file_name(path));
    pt_writer_close(&writer);
    return NULL;
}

bool pt_writer_set(pt_writer *writer, const char *key, const char *value, pt_error **error) {
    return pt_writer_settings_set(&writer->settings, writer->codec, key, value, error) ||
           name_error(writer, error);
}

bool pt_writer_inherit(pt_writer *writer, pt_reader *reader, pt_error **error) {
    const pt_codec *codec = writer->codec;
    /* PNG can hold the tag, but many viewers ignore it there, so only a PNG hands it on. */
    bool keeps_tag =
        !writer->settings.strip && (codec->has_orientation || codec == pt_reader_codec(reader));
    writer->reader = reader;
    writer->settings.encoding.joins = writer->encoder != NULL;
    return (keeps_tag || pt_reader_set(reader, "upright", "true", error)) &&
           (codec->has_cmyk || pt_reader_set(reader, "rgb", "true", error));
}

const pt_output *pt_writer_output(pt_writer *writer) {
    return &writer->output;
}

bool pt_writer_commit(pt_writer *writer, pt_error **error) {
    pt_encoder *encoder = writer->encoder;
    if (!encoder || writer->failed || writer->frames_left)
        return outcome(writer, pt_fail(error, PT_ERROR_ARGUMENT, "there is no complete image"),
                       error);
    if (!outcome(writer, !encoder->finish || encoder->finish(encoder, error), error))
        return false;
    return pt_sidecars_commit(writer->file, writer->path, &writer->replacement, error);
}

void pt_writer_close(pt_writer **handle) {
    pt_writer *writer = *handle;
    if (!writer)
        return;
    if (writer->encoder)
        writer->encoder->close(writer->encoder);
    pt_file_close(&writer->file);
    pt_rendition_clear(&writer->rendition);
    pt_free(writer->replacement.input);
    pt_free(writer->path);
    pt_free(writer);
    *handle = NULL;
}
