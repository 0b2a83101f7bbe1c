#include "detect/box_rows.h"

#include <glib.h>
#include <jansson.h>
#include <pixtally/host.h>
#include <string.h>

#include "base/text.h"

const char *const pt_box_column_names[PT_BOX_COLUMNS] = {"x",      "y",    "width",
                                                         "height", "page", "file"};

typedef struct receiver {
    bool (*take)(void *user, const pt_box_row *row, pt_error **error);
    void *user;
} receiver;

/* PT_BOX_COLUMNS for a column that is not read. */
static int column_named(const char *name) {
    static const char *const others[PT_BOX_COLUMNS] = {"left", "top",   "w",
                                                       "h",    "frame", "filename"};
    int column = 0;
    while (column < PT_BOX_COLUMNS && g_ascii_strcasecmp(name, pt_box_column_names[column]) != 0 &&
           g_ascii_strcasecmp(name, others[column]) != 0)
        column++;
    return column;
}

static bool read_json_row(json_t *object, size_t number, receiver to, pt_error **error) {
    pt_box_row row = {.number = number, .from_json = true};
    char numbers[PT_BOX_COLUMNS][PT_REAL_TEXT_SIZE];
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        int column = column_named(json_object_iter_key(at));
        const json_t *value = json_object_iter_value(at);
        if (column == PT_BOX_COLUMNS || json_is_null(value))
            continue;
        row.cells[column] = json_is_number(value)
                                ? pt_real_text(json_number_value(value), numbers[column])
                            : json_is_string(value) ? json_string_value(value)
                                                    : "?";
    }
    return to.take(to.user, &row, error) || pt_error_prefix(error, "row %zu: ", number);
}

static bool read_json(const char *text, receiver to, pt_error **error) {
    json_error_t problem;
    json_t *rows = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!rows)
        return pt_fail(error, PT_ERROR_DATA, "line %d: %s", problem.line, problem.text);
    bool read = json_is_array(rows) || read_json_row(rows, 1, to, error);
    for (size_t i = 0; read && i < json_array_size(rows); i++)
        read = read_json_row(json_array_get(rows, i), i + 1, to, error);
    json_decref(rows);
    return read;
}

typedef struct csv {
    char *at;
    char separator;
    size_t line;
    bool row_ended;
    bool quote_is_open; /* the text ended inside quotes */
} csv;

/* Cuts the next cell out of the text, in place, without its quotes or the spaces around it. */
static char *next_cell(csv *text) {
    char *at = text->at + strspn(text->at, " "), *cell = at, *end = at, *kept = at;
    bool quoted = *at == '"';
    for (at += quoted; *at; at++) {
        if (!quoted && (*at == text->separator || *at == '\n' || *at == '\r'))
            break;
        if (quoted && *at == '"' && at[1] != '"') {
            quoted = false;
            continue;
        }
        at += quoted && *at == '"';
        text->line += *at == '\n';
        *end++ = *at;
        kept = quoted || *at != ' ' ? end : kept;
    }
    text->quote_is_open = quoted;
    text->row_ended = *at != text->separator;
    text->line += text->row_ended;
    text->at = at + (*at != '\0') + (at[0] == '\r' && at[1] == '\n');
    *kept = '\0';
    return cell;
}

/* Where each column is, counted from 1; 0 if it is absent. */
typedef struct header {
    size_t places[PT_BOX_COLUMNS], count;
    const char *repeated;
    char separator;
} header;

static bool is_whole(const header *found) {
    const size_t *places = found->places;
    return places[PT_BOX_X] && places[PT_BOX_Y] && places[PT_BOX_WIDTH] && places[PT_BOX_HEIGHT];
}

static header split_header(char *line, char separator) {
    header found = {.separator = separator};
    for (csv text = {.at = line, .separator = separator}; !text.row_ended;) {
        int column = column_named(next_cell(&text));
        found.count++;
        if (column == PT_BOX_COLUMNS)
            continue;
        if (found.places[column])
            found.repeated = pt_box_column_names[column];
        found.places[column] = found.count;
    }
    return found;
}

/* The header is the first line that names the four sides. That also settles the separator. */
static bool find_header(csv *text, header *found, pt_error **error) {
    while (*text->at && !is_whole(found)) {
        size_t length = strcspn(text->at, "\r\n");
        char *line = pt_alloc(length + 1, 1, error);
        if (!line)
            return false;
        for (const char *separator = ",;\t|"; *separator && !is_whole(found); separator++) {
            memcpy(line, text->at, length);
            line[length] = '\0';
            *found = split_header(line, *separator);
        }
        pt_free(line);
        text->at += length;
        text->at += (*text->at != '\0') + (text->at[0] == '\r' && text->at[1] == '\n');
        text->line++;
    }
    text->separator = found->separator;
    if (!is_whole(found))
        return pt_fail(error, PT_ERROR_DATA, "no line names the columns x, y, width and height");
    return !found->repeated ||
           pt_fail(error, PT_ERROR_DATA, "two columns are named %s", found->repeated);
}

static bool read_csv_row(csv *text, const header *columns, receiver to, pt_error **error) {
    pt_box_row row = {.number = text->line};
    for (int column = 0; column < PT_BOX_COLUMNS; column++)
        row.cells[column] = columns->places[column] ? "" : NULL;
    bool blank = true, repeats_header = true;
    text->row_ended = false;
    for (size_t place = 1; !text->row_ended; place++) {
        const char *cell = next_cell(text);
        if (text->quote_is_open)
            return pt_fail(error, PT_ERROR_DATA, "a quotation mark is never closed");
        if (*cell && place > columns->count)
            return pt_fail(error, PT_ERROR_DATA, "it has more cells than the header");
        for (int column = 0; column < PT_BOX_COLUMNS; column++)
            if (columns->places[column] == place)
                row.cells[column] = cell;
    }
    for (int side = PT_BOX_X; side <= PT_BOX_HEIGHT; side++) {
        const char *cell = row.cells[side] ? row.cells[side] : "";
        blank &= !*cell;
        repeats_header &= column_named(cell) == side; /* as in tables that were joined */
    }
    return blank || repeats_header || to.take(to.user, &row, error);
}

bool pt_box_rows_read(char *text, bool (*take)(void *user, const pt_box_row *row, pt_error **error),
                      void *user, pt_error **error) {
    receiver to = {take, user};
    char first = text[strspn(text, " \t\r\n")];
    if (first == '[' || first == '{')
        return read_json(text, to, error);
    csv rest = {.at = text, .line = 1};
    header columns = {0};
    if (!find_header(&rest, &columns, error))
        return false;
    while (*rest.at) {
        size_t line = rest.line;
        if (!read_csv_row(&rest, &columns, to, error))
            return pt_error_prefix(error, "line %zu: ", line);
    }
    return true;
}
