/* Point files as one stream, parsed in parallel straight into the caller's columns. */
#include <pixtally/points.h>

#include <inttypes.h>

#include "base/sizes.h"
#include "rows.h"
#include "window.h"

enum {
    PART_BYTES = 32 << 10,
    MAX_PARTS = PT_TEXT_WINDOW_BYTES / PART_BYTES + 1,
    USUAL_ROW_BYTES = 24,
};

struct pt_point_reader {
    pt_context *context;
    pt_points points;
    size_t path_count;
    char *paths[];
};

typedef struct cursor {
    const pt_point_reader *reader;
    pt_layout first; /* its columns are the stream's */
    const char *names[PT_MAX_COLUMNS];

    size_t file;
    pt_text_window window;
    pt_layout layout;
    uint64_t line;
    double *targets[PT_MAX_COLUMNS]; /* for each of this file's columns */
    pt_row_batch parts[MAX_PARTS];
} cursor;

static bool name_file(const cursor *stream, pt_error **error) {
    const char *path = stream->reader->paths[stream->file];
    return pt_error_prefix(error, "%s: ", strcmp(path, "-") == 0 ? "standard input" : path);
}

static void close_file(cursor *stream) {
    pt_text_window_close(&stream->window);
    if (stream->layout.names != stream->first.names)
        pt_free(stream->layout.names);
    stream->layout.names = NULL;
}

static bool open_file(cursor *stream, pt_error **error) {
    pt_text_window *window = &stream->window;
    if (!pt_text_window_open(window, stream->reader->paths[stream->file], error) ||
        !pt_layout_find(window->text, window->end, &stream->layout, error))
        return false;
    stream->line = 1 + pt_count_lines(window->text, window->text + stream->layout.body);
    window->text += stream->layout.body;
    return true;
}

/* How many columns have the name; `*index` is the last of them. */
static uint32_t find_column(const pt_layout *layout, const char *name, uint32_t *index) {
    uint32_t matches = 0;
    for (uint32_t column = 0; column < layout->columns; column++) {
        if (strcmp(layout->names[column], name) == 0) {
            *index = column;
            matches++;
        }
    }
    return matches;
}

/* Later files may order their columns differently. */
static bool aim_columns(cursor *stream, double *const *columns, pt_error **error) {
    const pt_layout *layout = &stream->layout, *first = &stream->first;
    uint32_t index = 0;
    if (layout->has_header != first->has_header ||
        (!layout->has_header && layout->columns != first->columns) ||
        find_column(layout, "weight", &index) > find_column(first, "weight", &index))
        return pt_fail(error, PT_ERROR_DATA,
                       "its columns are not those of %s; give the files the same header",
                       stream->reader->paths[0]);
    memset(stream->targets, 0, layout->columns * sizeof *stream->targets);
    for (uint32_t column = 0; column < first->columns; column++) {
        if (!columns[column])
            continue;
        uint32_t matches = find_column(layout, first->names[column], &index);
        if (matches != 1)
            return pt_fail(error, PT_ERROR_DATA, "it has %s column named %s",
                           matches ? "more than one" : "no", first->names[column]);
        stream->targets[index] = columns[column];
    }
    return true;
}

/* Takes whole records from the window, at most `room` of them; false if there is none. */
static bool take_part(cursor *stream, size_t room, pt_row_batch *part) {
    pt_text_window *window = &stream->window;
    const char *text = window->text;
    if (text == window->end)
        return false;
    for (size_t reach = pt_min(PART_BYTES, (size_t)(window->end - text) - 1);; reach /= 4) {
        const char *end = pt_record_end(text, text + reach, window->end, stream->layout.delimiter);
        if (!end && reach)
            continue;
        if (!end && !window->finished)
            return false;
        if (!end)
            end = window->end; /* for the parser to report */
        size_t lines = pt_count_lines(text, end);
        if (lines > room && reach)
            continue;
        *part = (pt_row_batch){.text = text, .end = end, .line = stream->line};
        part->room = reach ? lines : 1;
        stream->line += lines;
        window->text = end;
        return true;
    }
}

static void parse_part(void *user, size_t index, unsigned worker) {
    (void)worker;
    cursor *stream = user;
    pt_row_batch_parse(&stream->parts[index], &stream->layout, stream->targets);
}

/* Parses what the window holds, or else moves it on. */
static bool read_window(cursor *stream, size_t capacity, size_t *count, pt_error **error) {
    size_t parts = 0;
    for (size_t promised = *count; parts < MAX_PARTS && promised < capacity; parts++) {
        pt_row_batch *part = &stream->parts[parts];
        if (!take_part(stream, capacity - promised, part))
            break;
        part->first = promised;
        promised += part->room;
    }
    if (!parts)
        return pt_text_window_advance(&stream->window, error) ||
               pt_error_prefix(error, "line %" PRIu64 ": ", stream->line);

    pt_parallel_for(stream->reader->context, parts, parse_part, stream);
    bool ok = true;
    for (pt_row_batch *part = stream->parts; part < stream->parts + parts; part++) {
        ok &= pt_error_move(error, &part->error);
        /* Close the gaps that blank rows left. */
        for (uint32_t i = 0; part->first != *count && i < stream->layout.columns; i++)
            if (stream->targets[i])
                memmove(stream->targets[i] + *count, stream->targets[i] + part->first,
                        part->count * sizeof(double));
        *count += part->count;
    }
    return ok;
}

static bool read_points(void *handle, double *const *columns, size_t capacity, size_t *count,
                        pt_error **error) {
    cursor *stream = handle;
    *count = 0;
    bool ok = aim_columns(stream, columns, error);
    while (ok && *count < capacity) {
        if (!stream->window.finished || stream->window.text < stream->window.end) {
            ok = read_window(stream, capacity, count, error);
        } else if (stream->file + 1 < stream->reader->path_count) {
            close_file(stream);
            stream->file++;
            ok = open_file(stream, error) && aim_columns(stream, columns, error);
        } else {
            break;
        }
    }
    return ok || name_file(stream, error);
}

static void close_points(void *handle) {
    cursor *stream = handle;
    close_file(stream);
    pt_free(stream->first.names);
    pt_free(stream);
}

static bool open_points(void *user, const char *const **names, uint32_t *columns, void **handle,
                        pt_error **error) {
    cursor *stream = pt_alloc_zeroed(1, sizeof *stream, error);
    if (!stream)
        return false;
    stream->reader = user;
    if (!open_file(stream, error)) {
        name_file(stream, error);
        close_points(stream);
        return false;
    }
    stream->first = stream->layout;
    for (uint32_t column = 0; column < stream->first.columns; column++)
        stream->names[column] = stream->first.names[column];
    *names = stream->names;
    *columns = stream->first.columns;
    *handle = stream;
    return true;
}

pt_point_reader *pt_point_reader_open(pt_context *context, const char *const *paths, size_t count,
                                      pt_error **error) {
    if (!count) {
        pt_fail(error, PT_ERROR_ARGUMENT, "no point file was named");
        return NULL;
    }
    pt_point_reader *reader =
        pt_alloc_zeroed(1, pt_plus(sizeof *reader, pt_times(count, sizeof(char *))), error);
    if (!reader)
        return NULL;
    reader->context = context;
    reader->path_count = count;
    reader->points = (pt_points){
        .size = sizeof(pt_points),
        .user = reader,
        .open = open_points,
        .read = read_points,
        .close = close_points,
    };
    for (size_t i = 0; i < count; i++) {
        if (!(reader->paths[i] = pt_print(error, "%s", paths[i]))) {
            pt_point_reader_close(&reader);
            return NULL;
        }
        uint64_t size;
        if (pt_os_input_size(paths[i], &size))
            reader->points.estimate += pt_divide_up(size, USUAL_ROW_BYTES);
        else
            reader->points.once = true;
    }
    reader->points.name = strcmp(paths[0], "-") == 0 ? "standard input" : reader->paths[0];
    return reader;
}

const pt_points *pt_point_reader_points(pt_point_reader *reader) {
    return &reader->points;
}

void pt_point_reader_close(pt_point_reader **handle) {
    pt_point_reader *reader = *handle;
    for (size_t i = 0; reader && i < reader->path_count; i++)
        pt_free(reader->paths[i]);
    pt_free(reader);
    *handle = NULL;
}
