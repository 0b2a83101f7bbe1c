#include "detect/box_table.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <pixtally/host.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/whole_file.h"
#include "detect/box_rows.h"

#define MAX_TABLE_MIB 64
#define MAX_NUMBER 0x1p40
#define EVERY_PAGE (-1)

typedef struct listed_box {
    pt_box box;
    int64_t page;
} listed_box;

/* Successive rows that name the same file. */
typedef struct file_rows {
    char *name;     /* NULL for every file */
    char *resolved; /* its real path, from malloc; NULL if there is no such file here */
    size_t first, end;
} file_rows;

struct pt_box_table {
    char *path;
    listed_box *boxes;
    file_rows *files;
    size_t box_count, file_count;
};

void pt_box_table_free(pt_box_table *table) {
    if (!table)
        return;
    for (size_t i = 0; i < table->file_count; i++) {
        pt_free(table->files[i].name);
        free(table->files[i].resolved);
    }
    pt_free(table->files);
    pt_free(table->boxes);
    pt_free(table->path);
    pt_free(table);
}

/* Either a point or a comma may mark the decimals, so one that may group thousands is refused. */
static bool read_number(const pt_box_row *row, int column, double *value, pt_error **error) {
    const char *cell = row->cells[column], *name = pt_box_column_names[column];
    if (!cell || !*cell)
        return pt_fail(error, PT_ERROR_DATA, "%s is missing", name);
    char text[64];
    bool fits = g_strlcpy(text, cell + (*cell == '\''), sizeof text) < sizeof text;
    if (!fits || !pt_parse_real(g_strdelimit(text, ",", '.'), value) || fabs(*value) > MAX_NUMBER)
        return pt_fail(error, PT_ERROR_DATA, "%s is '%.40s', which is no number of pixels", name,
                       cell);
    const char *mark = strchr(text, '.');
    if (!row->from_json && mark && strlen(mark + 1) == 3 && fabs(*value) >= 1 &&
        fabs(*value) < 1000)
        return pt_fail(
            error, PT_ERROR_DATA,
            "%s is '%s', which may have decimals or thousands; write a plain whole number", name,
            cell);
    return true;
}

static bool read_box(const pt_box_row *row, listed_box *listed, pt_error **error) {
    double sides[PT_BOX_HEIGHT + 1] = {0}, page = EVERY_PAGE;
    for (int column = PT_BOX_X; column <= PT_BOX_HEIGHT; column++)
        if (!read_number(row, column, &sides[column], error))
            return false;
    if (sides[PT_BOX_WIDTH] < 1 || sides[PT_BOX_HEIGHT] < 1)
        return pt_fail(error, PT_ERROR_DATA, "width and height must be at least 1 pixel");
    const char *page_cell = row->cells[PT_BOX_PAGE];
    if (page_cell && *page_cell &&
        (!read_number(row, PT_BOX_PAGE, &page, NULL) || page < 0 || page != floor(page)))
        return pt_fail(error, PT_ERROR_DATA, "page is '%.40s'; pages count from 0", page_cell);
    /* Any pixel that the box touches is covered. */
    double left = floor(sides[PT_BOX_X]), right = ceil(sides[PT_BOX_X] + sides[PT_BOX_WIDTH]);
    double top = floor(sides[PT_BOX_Y]), bottom = ceil(sides[PT_BOX_Y] + sides[PT_BOX_HEIGHT]);
    *listed = (listed_box){
        {(int64_t)left, (int64_t)top, (int64_t)(right - left), (int64_t)(bottom - top), 0},
        (int64_t)page};
    return true;
}

/* In CSV, a name that a spreadsheet would take for a formula is written after an apostrophe. */
static const char *unguarded(const char *name) {
    const char *first = name + (*name == '\'');
    first += strspn(first, " ");
    return *name == '\'' && *first && strchr("=+-@\t\r\n", *first) ? name + 1 : name;
}

static bool start_file(pt_box_table *table, const char *name, pt_error **error) {
    file_rows *files = pt_resize(table->files, table->file_count + 1, sizeof *files, error);
    if (!files)
        return false;
    table->files = files;
    file_rows *file = &files[table->file_count++];
    *file = (file_rows){.first = table->box_count};
    if (!name)
        return true;
    file->name = pt_print(error, "%s", name);
    file->resolved = realpath(name, NULL);
    return file->name;
}

static bool take_row(void *user, const pt_box_row *row, pt_error **error) {
    pt_box_table *table = user;
    const char *name = row->cells[PT_BOX_FILE];
    if (name && !*name)
        return pt_fail(error, PT_ERROR_DATA, "the file is missing; name it in every row");
    if (name && !row->from_json)
        name = unguarded(name);
    listed_box *boxes = pt_resize(table->boxes, table->box_count + 1, sizeof *boxes, error);
    if (!boxes)
        return false;
    table->boxes = boxes;
    bool same_file =
        table->file_count && g_strcmp0(name, table->files[table->file_count - 1].name) == 0;
    if (!read_box(row, &boxes[table->box_count], error) ||
        (!same_file && !start_file(table, name, error)))
        return false;
    table->files[table->file_count - 1].end = ++table->box_count;
    return true;
}

pt_box_table *pt_box_table_load(const char *path, pt_error **error) {

    pt_box_table *table = pt_alloc_zeroed(1, sizeof *table, error);
    if (!table)
        return NULL;
    table->path = pt_print(error, "%s", path);
    char *text = table->path ? pt_read_text_file(path, MAX_TABLE_MIB, NULL, error) : NULL;
    bool read = text && pt_box_rows_read(text, take_row, table, error);
    pt_free(text);
    if (read)
        return table;
    pt_error_prefix(error, "%s: ", path);
    pt_box_table_free(table);
    return NULL;
}

static bool is_separator(char letter) {
    return letter == '/' || letter == '\\';
}

/* Whether `path` ends with all the parts of `name`. Windows's separator counts too. */
static bool ends_with_parts(const char *path, const char *name) {
    while (name[0] == '.' && is_separator(name[1]))
        name += 2;
    size_t length = strlen(name), path_length = strlen(path);
    if (length > path_length)
        return false;
    const char *tail = path + path_length - length;
    for (size_t i = 0; i < length; i++)
        if (tail[i] != name[i] && !(is_separator(tail[i]) && is_separator(name[i])))
            return false;
    return tail == path || is_separator(tail[-1]);
}

typedef struct image_name {
    const char *given, *resolved;
} image_name;

/* A name that leads nowhere from here was written in another folder, so its end is compared. */
static bool names_image(const file_rows *file, image_name image) {
    if (!file->name || !image.given)
        return true;
    if (file->resolved)
        return image.resolved && strcmp(file->resolved, image.resolved) == 0;
    return ends_with_parts(image.given, file->name) ||
           (image.resolved && ends_with_parts(image.resolved, file->name));
}

static bool pick_rows(const pt_box_table *table, const file_rows *file, uint64_t page,
                      const pt_format *image, pt_boxes *picked, pt_error **error) {
    for (const listed_box *row = table->boxes + file->first; row < table->boxes + file->end;
         row++) {
        const pt_box *box = &row->box;
        if (row->page != EVERY_PAGE && (uint64_t)row->page != page)
            continue;
        if (box->x >= (int64_t)image->width || box->y >= (int64_t)image->height ||
            box->x + box->width <= 0 || box->y + box->height <= 0)
            return pt_fail(error, PT_ERROR_DATA,
                           "%s: the box at %" PRId64 ",%" PRId64 " lies outside the %" PRIu64
                           " x %" PRIu64 " picture",
                           table->path, box->x, box->y, image->width, image->height);
        if (!pt_boxes_append(picked, box, 1, error))
            return false;
    }
    return true;
}

pt_boxes pt_box_table_pick(const pt_box_table *table, const char *file, uint64_t page,
                           const pt_format *image, pt_error **error) {
    pt_boxes picked = {0};
    if (file && strcmp(file, "-") == 0)
        file = NULL;
    if (!file && table->file_count > 1) {
        pt_fail(error, PT_ERROR_DATA,
                "%s lists several files, and this image has no name to pick its rows by",
                table->path);
        return picked;
    }
    char *resolved = file ? realpath(file, NULL) : NULL;
    for (size_t i = 0; i < table->file_count; i++) {
        if (names_image(&table->files[i], (image_name){file, resolved}) &&
            !pick_rows(table, &table->files[i], page, image, &picked, error)) {
            pt_boxes_free(&picked);
            break;
        }
    }
    free(resolved);
    return picked;
}
