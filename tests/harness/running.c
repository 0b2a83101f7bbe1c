/* Running chains on pictures, by every way in and out. */
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

enum { PADDING = 0xa5 };

static void free_chain(void *chain) {
    pt_chain_free((pt_chain *[]){chain});
}

pt_chain *check_chain(check *t, const char *format, ...) {
    char text[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    pt_error *error = NULL;
    pt_chain *chain = pt_chain_parse(text, &error);
    check_no_error(t, error);
    check_defer(t, free_chain, chain);
    return chain;
}

static void copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      const pt_format *format, uint64_t rows) {
    for (uint64_t y = 0; y < rows; y++)
        memcpy((char *)to + y * to_pitch, (const char *)from + y * from_pitch,
               pt_format_row_bytes(format));
}

/* Room for the image with gaps between its rows, and none after the last. */
static void *with_gaps(check *t, const pt_format *format, size_t *pitch) {
    *pitch = pt_format_row_bytes(format) + random_between(t, 0, 3) * pt_type_size(format->type);
    size_t bytes = (format->height - 1) * *pitch + pt_format_row_bytes(format);
    return memset(check_alloc(t, bytes, 1), PADDING, bytes);
}

typedef struct offered {
    picture image;
    void *in_place;
    size_t pitch;
    uint32_t flags;
} offered;

typedef struct reading {
    const picture *image;
    uint64_t next;
} reading;

static bool open_frame(void *user, uint64_t index, pt_frame *frame, void **cursor,
                       pt_error **error) {
    const offered *each = (const offered *)user + index;
    reading *place = pt_alloc(1, sizeof *place, error);
    if (!place)
        return false;
    *place = (reading){&each->image, 0};
    *cursor = place;
    frame->format = each->image.format;
    frame->pixels = each->in_place;
    frame->pitch = each->pitch;
    frame->flags = each->flags;
    return true;
}

static bool read_rows(void *cursor, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                      pt_error **error) {
    reading *place = cursor;
    const pt_format *format = &place->image->format;
    size_t row_bytes = pt_format_row_bytes(format);
    if (top != place->next || top + rows > format->height)
        return pt_fail(error, PT_ERROR_ARGUMENT, "rows were read out of order");
    place->next += rows;
    copy_rows(pixels, pitch, (const char *)place->image->pixels + top * row_bytes, row_bytes,
              format, rows);
    return true;
}

const pt_input *check_input(check *t, const picture *frames, size_t count) {
    offered *list = check_alloc(t, count, sizeof *list);
    for (size_t i = 0; i < count; i++) {
        const pt_format *format = &frames[i].format;
        uint64_t way = random_between(t, 0, 3);
        list[i] = (offered){frames[i], .flags = way == 1 ? PT_FRAME_CHEAP : 0};
        if (way >= 2) {
            list[i].in_place = with_gaps(t, format, &list[i].pitch);
            copy_rows(list[i].in_place, list[i].pitch, frames[i].pixels,
                      pt_format_row_bytes(format), format, format->height);
        }
    }
    pt_input *input = check_alloc(t, 1, sizeof *input);
    *input =
        (pt_input){sizeof *input,   list, .frames = count, .open = open_frame, .read = read_rows,
                   .close = pt_free};
    return input;
}

typedef struct collector {
    check *t;
    outcome result;
    picture *current;
    uint64_t next;
    unsigned char *in_place;
    size_t pitch;
    double progress;
} collector;

static bool begin_frame(void *user, pt_frame *frame, pt_error **error) {
    collector *out = user;
    check *t = out->t;
    (void)error;
    if (!out->result.frames)
        out->result.frames = check_alloc(t, frame->count, sizeof(picture));
    EXPECT(frame->index == out->result.frame_count && !out->current);
    out->current = &out->result.frames[frame->index];
    *out->current = picture_new(t, frame->format);
    out->next = 0;
    out->in_place = random_bits(t) & 1 ? with_gaps(t, &frame->format, &out->pitch) : NULL;
    frame->pixels = out->in_place;
    frame->pitch = out->pitch;
    return true;
}

static bool write_rows(void *user, uint64_t top, uint64_t rows, const void *pixels, size_t pitch,
                       pt_error **error) {
    collector *out = user;
    const pt_format *format = &out->current->format;
    size_t row_bytes = pt_format_row_bytes(format);
    if (top != out->next || top + rows > format->height)
        return pt_fail(error, PT_ERROR_ARGUMENT, "rows were written out of order");
    out->next += rows;
    copy_rows((char *)out->current->pixels + top * row_bytes, row_bytes, pixels, pitch, format,
              rows);
    return true;
}

static bool end_frame(void *user, pt_error **error) {
    collector *out = user;
    check *t = out->t;
    const pt_format *format = &out->current->format;
    size_t row_bytes = pt_format_row_bytes(format);
    (void)error;
    if (out->in_place) {
        copy_rows(out->current->pixels, row_bytes, out->in_place, out->pitch, format,
                  format->height);
        for (uint64_t y = 0; y + 1 < format->height; y++)
            for (size_t i = row_bytes; i < out->pitch; i++)
                EXPECT(out->in_place[y * out->pitch + i] == PADDING);
    } else {
        EXPECT(out->next == format->height);
    }
    out->current = NULL;
    out->result.frame_count++;
    return true;
}

static bool take_table(void *user, const pt_table *table, pt_error **error) {
    collector *out = user;
    check *t = out->t;
    size_t index = 0;
    while (index < out->result.table_count &&
           strcmp(out->result.tables[index].name, table->name) != 0)
        index++;
    EXPECT(index < PT_COUNT(out->result.tables));
    gathered *all = &out->result.tables[index];
    if (index == out->result.table_count) {
        out->result.table_count++;
        snprintf(all->name, sizeof all->name, "%s", table->name);
        all->columns = table->column_count;
    }
    EXPECT(all->columns == table->column_count);
    cell *cells =
        pt_resize(all->cells, (all->rows + table->rows) * all->columns, sizeof(cell), error);
    if (!cells)
        return false;
    all->cells = cells;
    for (uint64_t row = 0; row < table->rows; row++, all->rows++)
        for (uint32_t i = 0; i < all->columns; i++)
            memcpy(&cells[all->rows * all->columns + i],
                   (const char *)table->columns[i].values + row * table->columns[i].stride,
                   sizeof(cell));
    return true;
}

static void take_note(void *user, uint64_t frame, const char *message) {
    (void)frame, (void)message;
    ((collector *)user)->result.notes++;
}

static bool take_progress(void *user, double done) {
    collector *out = user;
    check *t = out->t;
    EXPECT(done >= out->progress && done <= 1);
    out->progress = done;
    return true;
}

static void choose_band_rows(check *t) {
    static const char *const heights[] = {"0", "0", "1", "3", "7", "16", "50"};
    /* Each band costs a device some launches, which are slow where it is simulated. */
    static const char *const on_device[] = {"0", "0", "0", "5", "7", "16", "50"};
    size_t pick = random_between(t, 0, PT_COUNT(heights) - 1);
    pt_context_set(t->context, "band-rows",
                   pt_queue_device(t->queue) ? on_device[pick] : heights[pick], NULL);
}

outcome check_try(check *t, const pt_chain *chain, const pt_input *input) {
    collector out = {.t = t};
    size_t length = pt_chain_length(chain);
    bool makes_image = !length || pt_filter_descriptor(pt_chain_filter(chain, length - 1))->flags &
                                      PT_FILTER_MAKES_IMAGE;
    pt_output output = {sizeof output, &out, begin_frame, write_rows, end_frame};
    pt_observer observer = {sizeof observer, &out,      take_progress,
                            take_table,      take_note, .timing = NULL};
    pt_error *error = NULL;
    choose_band_rows(t);
    bool done = pt_run(t->context, chain, input, makes_image ? &output : NULL, &observer, &error);
    pt_context_set(t->context, "band-rows", "0", NULL);
    EXPECT(done == !error && (!done || out.progress == 1));
    out.result.status = pt_error_status(error);
    snprintf(out.result.message, sizeof out.result.message, "%s", pt_error_message(error));
    pt_error_free(&error);
    for (size_t i = 0; i < out.result.table_count; i++)
        check_defer(t, pt_free, out.result.tables[i].cells);
    return out.result;
}

outcome check_run(check *t, const pt_chain *chain, const pt_input *input) {
    outcome result = check_try(t, chain, input);
    if (result.status != PT_OK)
        check_fail(t, "%s", result.message);
    return result;
}

const gathered *outcome_table(check *t, const outcome *result, const char *name) {
    for (size_t i = 0; i < result->table_count; i++)
        if (strcmp(result->tables[i].name, name) == 0)
            return &result->tables[i];
    check_fail(t, "there is no table '%s'", name);
}
