#include "io/reader.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include <pixtally/chain.h>

#include "base/adopt.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/meaning.h"
#include "base/text.h"
#include "base/value.h"
#include "io/adapters.h"
#include "io/identity.h"
#include "io/interpret.h"
#include "io/masked.h"
#include "io/metadata/color.h"
#include "io/metadata/geo.h"
#include "io/sidecars/sidecars.h"

struct pt_reader {
    char *name;
    pt_identity identity;
    const pt_codec *codec;
    pt_contents contents;
    pt_input input;
    uint64_t first_page;
    bool page_chosen, upright, rgb, keeps_inks, reread;
    pt_stack stack; /* the file's with the caller's axes; it owns nothing */
    bool replaces_nodata;
    pt_value nodata;
    pt_side_notes notes;
    pt_reader *mask; /* from a file beside it */
};

typedef struct cursor {
    const pt_reader *reader;
    pt_rows *rows;
    pt_page page;
    uint64_t frame;
} cursor;

static bool name_error(const pt_reader *reader, pt_error **error) {
    pt_error_name_file(error, reader->name);
    return false;
}

static void replace_nodata(const pt_reader *reader, pt_page *page) {
    pt_meaning_override_nodata(&page->meaning, &reader->nodata);
    page->meaning.nodata = pt_nodata_round(page->meaning.nodata, page->format.type);
    page->nodata_replaced = true;
}

static pt_rows *add_side_mask(const pt_reader *mask, pt_rows *rows, pt_page *page,
                              pt_error **error) {
    pt_page mask_page = {0};
    pt_rows *mask_rows = mask->codec->open(&mask->contents, 0, &mask_page, error);
    if (!mask_rows)
        name_error(mask, error);
    pt_metadata_clear(&mask_page.metadata);
    page->adapted = true;
    return pt_rows_masked(rows, page, mask_rows, &mask_page.format, error);
}

static pt_rows *interpret(const pt_reader *reader, pt_rows *rows, pt_page *page, pt_error **error) {
    pt_format *format = &page->format;
    bool has_mask = page->meaning.flags & PT_MEANING_MASK;
    pt_page_interpret(page, &reader->stack, reader->codec);
    if (reader->page_chosen)
        page->meaning.axis_count = 0;
    if (reader->contents.plain_bands && format->channels > 1 && !has_mask) {
        format->color = PT_BANDS;
        format->alpha = false;
    }
    if (!pt_color_imply_profile(&page->metadata, format->color, error) ||
        !pt_side_notes_apply(&reader->notes, page, error)) {
        rows->close(rows);
        return NULL;
    }
    return reader->mask && !has_mask ? add_side_mask(reader->mask, rows, page, error) : rows;
}

static pt_rows *adapt(const pt_reader *reader, pt_rows *rows, pt_page *page, pt_error **error) {
    pt_context *context = reader->contents.context;
    if (rows && reader->rgb && !reader->keeps_inks && page->format.color == PT_CMYK) {
        rows = pt_rows_as_rgb(context, rows, page, error);
        page->adapted = page->was_cmyk = true;
        page->meaning.flags &= ~(uint32_t)PT_MEANING_NODATA;
    }
    if (reader->replaces_nodata)
        replace_nodata(reader, page);
    uint32_t turn = page->transposed  ? PT_TRANSPOSED
                    : reader->upright ? page->metadata.orientation
                                      : PT_UPRIGHT;
    if (rows && turn > PT_UPRIGHT) {
        rows = pt_rows_upright(context, rows, &page->format, turn, error);
        page->cheap = false;
        page->adapted = true;
        page->turned_from = turn;
        pt_page_turned(page, turn);
    }
    page->meaning.size = sizeof page->meaning;
    page->meaning.profile_bytes = page->metadata.profile.size;
    page->meaning.profile = page->metadata.profile.size ? page->metadata.profile.data : NULL;
    return rows;
}

/* `divisor` is NULL for the full size. Otherwise it is the most that the sides may be divided by,
 * and becomes what they were. */
static pt_rows *open_page(const pt_reader *reader, uint64_t frame, pt_page *page, uint32_t *divisor,
                          pt_error **error) {
    *page = (pt_page){0};
    pt_rows *rows = NULL;
    uint64_t index = reader->first_page + frame;
    const pt_error *partial = reader->page_chosen ? NULL : reader->contents.partial;
    if (partial) {
        pt_error_copy(error, partial);
        return NULL;
    }
    if (frame < reader->input.frames && index < reader->contents.pages)
        rows = reader->codec->open(&reader->contents, index, page, error);
    else
        pt_fail(error, PT_ERROR_ARGUMENT, "there is no such page");
    if (rows && divisor)
        *divisor = reader->codec->reduce(rows, *divisor, &page->format);
    rows = adapt(reader, rows ? interpret(reader, rows, page, error) : NULL, page, error);
    if (!rows) {
        pt_metadata_clear(&page->metadata);
        if (reader->contents.pages > 1)
            pt_error_prefix(error, "page %" PRIu64 ": ", index);
    }
    return rows;
}

static bool refuse_animation(pt_error **error) {
    return pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "the frames of an animation cannot be read; give {{page=0}} to take its default "
                   "image alone");
}

static bool open_frame(void *user, uint64_t index, pt_frame *frame, void **handle,
                       pt_error **error) {
    const pt_reader *reader = user;
    if (reader->contents.animated && !reader->page_chosen) {
        refuse_animation(error);
        return name_error(reader, error);
    }
    pt_page page;
    pt_rows *rows = open_page(reader, index, &page, NULL, error);
    if (!rows)
        return name_error(reader, error);
    cursor *place = pt_alloc(1, sizeof *place, error);
    if (!place) {
        rows->close(rows);
        pt_metadata_clear(&page.metadata);
        return name_error(reader, error);
    }
    *place = (cursor){reader, rows, page, index};
    *handle = place;
    frame->format = page.format;
    if (PT_HAS_MEMBER(frame, meaning) && !pt_meaning_is_empty(&page.meaning))
        frame->meaning = &place->page.meaning;
    if (page.cheap && !reader->input.once)
        frame->flags |= PT_FRAME_CHEAP;
    return true;
}

static bool draft_frame(void *handle, uint32_t most, pt_format *format, pt_transform *to_draft,
                        pt_error **error) {
    cursor *place = handle;
    const pt_reader *reader = place->reader;
    if (!reader->codec->reduce || reader->mask)
        return true;
    pt_page page;
    uint32_t divisor = most;
    pt_rows *rows = open_page(reader, place->frame, &page, &divisor, error);
    if (!rows)
        return name_error(reader, error);
    pt_metadata_clear(&page.metadata);
    place->rows->close(place->rows);
    place->rows = rows;
    /* The last pixel of a stored side reaches past the picture, and may have been turned to the
     * front. */
    pt_turn turn = pt_turn_of(place->page.turned_from);
    double scale = 1.0 / divisor;
    *to_draft = (pt_transform){.xx = scale, .yy = scale};
    if (turn.transposed ? turn.reverse_rows : turn.reverse_columns)
        to_draft->x0 = (double)page.format.width - (double)format->width * scale;
    if (turn.transposed ? turn.reverse_columns : turn.reverse_rows)
        to_draft->y0 = (double)page.format.height - (double)format->height * scale;
    *format = page.format;
    return true;
}

static bool read_frame(void *handle, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                       pt_error **error) {
    cursor *place = handle;
    return !rows || place->rows->read(place->rows, top, rows, pixels, pitch, error) ||
           name_error(place->reader, error);
}

static void close_frame(void *handle) {
    cursor *place = handle;
    place->rows->close(place->rows);
    pt_metadata_clear(&place->page.metadata);
    pt_free(place);
}

static void allow_rereading(pt_reader *reader, bool allow) {
    pt_infile *source = reader->contents.source;
    reader->reread = allow;
    reader->input.once = !allow && reader->contents.in_order && pt_infile_is_pipe(source);
    pt_infile_keep(source, !reader->input.once);
}

pt_reader *pt_reader_from_source(pt_context *context, pt_infile *source, const char *name,
                                 pt_error **error) {
    pt_reader *reader = source ? pt_alloc_zeroed(1, sizeof *reader, error) : NULL;
    if (reader) {
        reader->contents = (pt_contents){.context = context, .source = source, .pages = 1};
        reader->name = pt_print(error, "%s", name);
        reader->codec = reader->name ? pt_codec_by_content(source, error) : NULL;
    } else {
        pt_infile_close(&source);
    }
    if (!reader || !reader->codec ||
        (reader->codec->scan && !reader->codec->scan(&reader->contents, error))) {
        pt_error_name_file(error, name);
        pt_reader_close(&reader);
        return NULL;
    }
    reader->input = (pt_input){.size = sizeof(pt_input),
                               .user = reader,
                               .name = reader->name,
                               .frames = reader->contents.pages,
                               .open = open_frame,
                               .read = read_frame,
                               .close = close_frame,
                               .draft = draft_frame};
    reader->stack = reader->contents.stack;
    allow_rereading(reader, false);
    return reader;
}

static bool read_sidecars(pt_reader *reader, const char *path, pt_error **error) {
    pt_context *context = reader->contents.context;
    pt_sidecars sidecars = {0};
    pt_sidecars_find_read(&sidecars, path);
    bool done = pt_side_notes_read(&reader->notes, &sidecars, error);
    const char *mask = pt_sidecar_path(&sidecars, PT_SIDECAR_MASK);
    if (done && mask && reader->contents.pages == 1) {
        reader->mask =
            pt_reader_from_source(context, pt_infile_open(context, mask, error), mask, error);
        done = reader->mask != NULL;
    }
    pt_sidecars_clear(&sidecars);
    return done || name_error(reader, error);
}

pt_reader *pt_reader_open(pt_context *context, const char *path, pt_error **error) {
    pt_reader *reader =
        pt_reader_from_source(context, pt_infile_open(context, path, error),
                              strcmp(path, "-") == 0 ? "standard input" : path, error);
    if (reader)
        reader->identity = pt_identity_of(path);
    if (reader && !read_sidecars(reader, path, error))
        pt_reader_close(&reader);
    return reader;
}

void pt_reader_close(pt_reader **handle) {
    pt_reader *reader = *handle;
    if (!reader)
        return;
    pt_infile_close(&reader->contents.source);
    pt_bytes_clear(&reader->contents.places);
    pt_stack_clear(&reader->contents.stack);
    pt_error_free(&reader->contents.partial);
    pt_side_notes_clear(&reader->notes);
    pt_reader_close(&reader->mask);
    pt_free(reader->name);
    pt_free(reader);
    *handle = NULL;
}

static bool choose_page(pt_reader *reader, const char *value, pt_error **error) {
    int64_t page = 0;
    uint64_t pages = reader->contents.pages;
    if (value && (!pt_parse_int(value, &page) || page < 0 || (uint64_t)page >= pages))
        return reader->contents.animated ? refuse_animation(error)
                                         : pt_fail(error, PT_ERROR_ARGUMENT,
                                                   "there is no page %s: the file has %" PRIu64
                                                   ", and {{page}} counts from 0",
                                                   value, pages);
    reader->page_chosen = value != NULL;
    reader->first_page = (uint64_t)page;
    reader->input.frames = value ? 1 : pages;
    return true;
}

static bool set_axes(pt_reader *reader, const char *value, pt_error **error) {
    pt_contents *contents = &reader->contents;
    const pt_codec *codec = reader->codec;
    pt_axes axes = {0};
    if ((value && !pt_axes_parse(value, &axes, error)) ||
        (codec->arrange && !codec->arrange(contents, value ? &axes : NULL, error)))
        return false;
    pt_stack stack = contents->stack;
    /* Letters for the channels alone leave the pages as they are. */
    if (!codec->arrange && axes.count && !pt_axes_apply(&axes, contents->pages, &stack, error))
        return false;
    reader->stack = stack;
    reader->input.frames = reader->page_chosen ? 1 : contents->pages;
    contents->plain_bands = axes.channels == 'C';
    allow_rereading(reader, reader->reread);
    return true;
}

static bool set_nodata(pt_reader *reader, const char *value, pt_error **error) {
    const pt_param *option = pt_option_find(pt_chain_options(PT_CHAIN_READING), "nodata");
    pt_value nodata = {0};
    if (value && !pt_value_parse(option, value, &nodata, error))
        return false;
    reader->replaces_nodata = value != NULL;
    reader->nodata = nodata;
    return true;
}

static bool set_flag(bool *flag, const char *key, const char *value, pt_error **error) {
    pt_value on = {0};
    if (value && !pt_value_parse(PT_OPTION(key, PT_PARAM_BOOL, NULL), value, &on, error))
        return false;
    *flag = on.whole;
    return true;
}

static bool set_key(pt_reader *reader, const char *key, const char *value, pt_error **error) {
    if (strcmp(key, "page") == 0)
        return choose_page(reader, value, error);
    if (strcmp(key, "input-axes") == 0)
        return set_axes(reader, value, error);
    if (strcmp(key, "nodata") == 0)
        return set_nodata(reader, value, error);
    if (strcmp(key, "upright") == 0)
        return set_flag(&reader->upright, key, value, error);
    if (strcmp(key, "rgb") == 0)
        return set_flag(&reader->rgb, key, value, error);
    if (strcmp(key, "keep-inks") == 0)
        return set_flag(&reader->keeps_inks, key, value, error);
    if (strcmp(key, "reread") != 0)
        return pt_fail(error, PT_ERROR_ARGUMENT, "a reader has no setting '%s'", key);
    if (!set_flag(&reader->reread, key, value, error))
        return false;
    allow_rereading(reader, reader->reread);
    return true;
}

bool pt_reader_set(pt_reader *reader, const char *key, const char *value, pt_error **error) {
    return set_key(reader, key, value, error) || name_error(reader, error);
}

const pt_input *pt_reader_input(pt_reader *reader) {
    return &reader->input;
}

const pt_codec *pt_reader_codec(const pt_reader *reader) {
    return reader->codec;
}

const pt_contents *pt_reader_contents(const pt_reader *reader) {
    return &reader->contents;
}

bool pt_reader_is_at(const pt_reader *reader, const char *path) {
    return strcmp(path, "-") != 0 && pt_identity_is_same(reader->identity, pt_identity_of(path));
}

bool pt_reader_page(pt_reader *reader, uint64_t frame, pt_page *page, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    pt_rows *rows = open_page(reader, frame, page, NULL, error);
    if (!rows)
        return name_error(reader, error);
    rows->close(rows);
    page->index = reader->first_page + frame;
    return true;
}

bool pt_reader_describe(pt_reader *reader, uint64_t frame, pt_page_info *info, pt_error **error) {
    pt_page page;
    if (!pt_reader_page(reader, frame, &page, error))
        return false;
    pt_page_info known = {.size = info->size,
                          .codec = reader->codec->name,
                          .compression = page.compression,
                          .pages = reader->contents.pages,
                          .format = page.format,
                          .stored_bits = page.stored_bits,
                          .has_geo = page.meaning.flags & PT_MEANING_PLACED};
    pt_metadata_describe(&page.metadata, &known);
    pt_metadata_clear(&page.metadata);
    memcpy(info, &known, info->size < sizeof known ? info->size : sizeof known);
    return true;
}

bool pt_reader_meaning(pt_reader *reader, uint64_t frame, pt_meaning *meaning, pt_error **error) {
    pt_page page;
    if (!pt_reader_page(reader, frame, &page, error))
        return false;
    pt_metadata_clear(&page.metadata);
    page.meaning.size = meaning->size;
    page.meaning.profile = NULL;
    memcpy(meaning, &page.meaning, pt_min(meaning->size, sizeof page.meaning));
    return true;
}
