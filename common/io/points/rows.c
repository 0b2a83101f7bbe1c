#include "rows.h"

#include <inttypes.h>

/* The common case: bare numbers and bare text. Returns the next record, or NULL for anything else.
 */
PT_INLINE const char *parse_plain(const char *at, double *const *columns, uint32_t count,
                                  char delimiter, char mark, size_t row) {
    if (*at == '#' || (*at == ' ' && at[strspn(at, " ")] == '#'))
        return NULL;
    for (uint32_t column = 0;; at++) {
        while (*at == ' ')
            at++;
        if (columns[column]) {
            bool quoted = *at == '"';
            at = pt_number_read_plain(at + quoted, mark, &columns[column][row]);
            if (!at || (quoted && *at++ != '"'))
                return NULL;
        } else {
            if (delimiter == ' ' && (unsigned char)*at < ' ')
                return NULL;
            for (; *at != delimiter && *at != '\n'; at++)
                if (*at == '"' || (*at == '\t' && delimiter == ' '))
                    return NULL;
        }
        if (++column == count)
            break;
        if (*at != delimiter)
            return NULL;
    }
    at += *at == '\r';
    return *at == '\n' ? at + 1 : NULL;
}

static bool parse_value(pt_field field, const pt_layout *layout, uint32_t column, double *value,
                        pt_error **error) {
    const char *name = layout->names[column];
    if (field.text == field.end)
        return pt_fail(error, PT_ERROR_DATA, "column %s has no value", name);
    pt_number number = pt_number_read(field.text, field.end, layout->notation);
    *value = number.value;
    if (number.status == PT_NUMBER_OK)
        return true;
    static const char *const faults[] = {
        [PT_NUMBER_BAD] = "is not a finite number",
        [PT_NUMBER_HUGE] = "is too large",
        [PT_NUMBER_AMBIGUOUS] = "is ambiguous, as its mark may set off thousands or decimals; save "
                                "the file without thousands separators, or add a decimal place",
    };
    pt_column_name shown;
    return pt_fail(error, PT_ERROR_DATA, "\"%s\" in column %s %s",
                   pt_field_show(field.text, field.end, shown), name, faults[number.status]);
}

static bool parse_any(const char *at, const char *end, const pt_layout *layout,
                      double *const *columns, size_t row, pt_error **error) {
    pt_field field = {.next = at};
    for (uint32_t column = 0; !field.last || column < layout->columns; column++) {
        /* Spaces do not show which field is missing, or which name has two words. */
        if (field.last && layout->delimiter == ' ')
            return pt_fail(error, PT_ERROR_DATA,
                           "there are fewer fields than the %u of the %s; between spaces, no value "
                           "may be empty, and a name of several words needs quotes",
                           layout->columns, layout->has_header ? "header" : "first row");
        if (field.last)
            field.text = field.end;
        else
            field = pt_field_read(field.next, end, layout->delimiter);
        if (field.unclosed)
            return pt_fail(error, PT_ERROR_DATA, "a quote is not closed where its field ends");
        if (column >= layout->columns && field.text < field.end)
            return pt_fail(error, PT_ERROR_DATA, "there are more fields than the %u of the %s%s",
                           layout->columns, layout->has_header ? "header" : "first row",
                           layout->delimiter == ',' ? "; a number with a comma needs quotes" : "");
        if (column < layout->columns && columns[column] &&
            !parse_value(field, layout, column, &columns[column][row], error))
            return false;
    }
    return true;
}

static bool holds_point(const char *at, const char *end, const pt_layout *layout,
                        double *const *columns, pt_error **error) {
    if (!pt_record_is_idle(at, end, layout->delimiter))
        return !pt_layout_is_header(layout, at, end);
    pt_hash_record kind = columns[0] ? PT_HASH_COMMENT : pt_layout_judge_hash(layout, at, end);
    if (kind == PT_HASH_AMBIGUOUS)
        return pt_fail(error, PT_ERROR_DATA,
                       "this may be a point or a comment; put its first field in quotes for a "
                       "point, or a space after the # for a comment");
    return kind == PT_HASH_ROW;
}

void pt_row_batch_parse(pt_row_batch *rows, const pt_layout *layout, double *const *columns) {
    char delimiter = layout->delimiter, mark = '.';
    bool plain = true, any_wanted = false;
    if (layout->notation.point != PT_MARK_DECIMAL) {
        mark = ',';
        plain = layout->notation.comma == PT_MARK_DECIMAL && delimiter != ',';
    }
    for (uint32_t column = 0; column < layout->columns; column++)
        any_wanted |= columns[column] != NULL;
    plain &= any_wanted; /* only a number tells a row from a blank line */

    size_t row = rows->first;
    const char *end = rows->end;
    for (const char *at = rows->text, *next; at < end; at = next) {
        next = plain ? parse_plain(at, columns, layout->columns, delimiter, mark, row) : NULL;
        if (next) {
            row++;
            continue;
        }
        if (!(next = pt_record_end(at, at, end, delimiter)))
            pt_fail(&rows->error, PT_ERROR_DATA, "a quote is never closed");
        else if (holds_point(at, next, layout, columns, &rows->error))
            parse_any(at, next, layout, columns, row++, &rows->error);
        if (rows->error || !next) {
            pt_error_prefix(&rows->error, "line %" PRIu64 ": ",
                            rows->line + pt_count_lines(rows->text, at));
            return;
        }
    }
    rows->count = row - rows->first;
}
