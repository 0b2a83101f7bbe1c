#include "layout.h"

#include <stdio.h>

#include "base/sizes.h"

enum { HEAD_LINES = 200, NOTATION_LINES = 2000 };

static const char delimiters[] = "\t;,| ";
static const pt_notation any_notation = {PT_MARK_DECIMAL, PT_MARK_DECIMAL};

/* What one record holds, if it is split at some delimiter. */
typedef struct survey {
    const char *text, *next;
    size_t fields, filled, numbers, number_bytes;
    bool comment, starts_with_number, names_axes;
} survey;

const char *pt_field_show(const char *text, const char *end, pt_column_name shown) {
    size_t length = pt_min((size_t)(end - text), PT_COLUMN_NAME_SIZE - 4);
    for (size_t i = 0; i < length; i++)
        shown[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
    snprintf(shown + length, 4, "%s", text + length < end ? "..." : "");
    return shown;
}

/* In lower case and without a unit: "X (mm)" is "x", and "Rest mass" is "rest_mass". */
static void name_of(pt_field field, pt_column_name name) {
    const char *end = field.text;
    while (end < field.end && (end == field.text || !strchr("([", *end)))
        end++;
    while (end > field.text && end[-1] == ' ')
        end--;
    pt_field_show(field.text, end, name);
    for (char *at = name; *at; at++)
        *at = *at == ' ' || *at == '-' ? '_' : *at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at;
}

static bool is_number(const char *text, const char *end) {
    return pt_number_read(text, end, any_notation).status != PT_NUMBER_BAD;
}

/* NumPy writes its header as a comment. */
static const char *skip_comment_mark(const char *text) {
    return text + (*text == '#');
}

/* Where spaces part the fields, the unit in "x (mm)" is no column of its own. */
static pt_field read_head_field(const char *at, const char *end, char delimiter) {
    pt_field field = pt_field_read(at, end, delimiter);
    if (delimiter != ' ' || field.last)
        return field;
    const char *unit = field.next + strspn(field.next, " \t");
    if (*unit != '(' && *unit != '[')
        return field;
    const char *close = unit + strcspn(unit, *unit == '(' ? ")\n" : "]\n");
    if (*close != '\n') {
        pt_field rest = pt_field_read(close, end, delimiter);
        field.next = rest.next;
        field.last = rest.last;
    }
    return field;
}

static survey survey_record(const char *text, const char *end, char delimiter) {
    survey found = {.text = text, .comment = *text == '#'};
    found.comment = found.comment && pt_record_is_idle(text, end, delimiter);
    bool has_x = false, has_y = false;
    pt_field field = {.next = skip_comment_mark(text)};
    while (!field.last) {
        field = read_head_field(field.next, end, delimiter);
        found.fields++;
        if (field.text == field.end)
            continue;
        found.filled++;
        if (!found.comment && is_number(field.text, field.end)) {
            found.starts_with_number |= found.filled == 1;
            found.numbers++;
            found.number_bytes += (size_t)(field.end - field.text);
        } else {
            pt_column_name name;
            name_of(field, name);
            has_x |= strcmp(name, "x") == 0;
            has_y |= strcmp(name, "y") == 0;
        }
    }
    found.names_axes = has_x && has_y;
    found.next = field.next;
    return found;
}

/* Comments and blank rows, however many, do not use up the lines that are searched. */
static bool counts_as_line(const survey *record) {
    return record->filled && !record->comment;
}

/* The delimiter that yields a header, or else the most text that reads as numbers. */
static char find_delimiter(const char *text, const char *end) {
    if (end - text > 5 && strncmp(text, "sep=", 4) == 0 && text[4] && strchr(",;\t|", text[4]))
        return text[4];
    char best = ',';
    size_t best_score = 0;
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        size_t score = 0;
        survey record = {.next = text};
        for (int line = 0; line < HEAD_LINES && record.next < end;
             line += counts_as_line(&record)) {
            record = survey_record(record.next, end, *delimiter);
            /* Spaces also part the words of a title. */
            bool prose = *delimiter == ' ' && record.numbers * 2 <= record.fields;
            if (record.names_axes)
                score += prose ? 1 : PT_MIB;
            else if (record.fields > 1 && !prose)
                score += 2 * record.number_bytes;
        }
        if (score > best_score) {
            best_score = score;
            best = *delimiter;
        }
    }
    return best;
}

/* Finds the header and the first row of values; either may be left without text. Whatever comes
 * before them is a title. */
static void find_start(const char *text, const char *end, char delimiter, survey *header,
                       survey *first_row) {
    size_t usual_fields = 0;
    survey record = {.next = text};
    for (int line = 0; line < HEAD_LINES && record.next < end; line += counts_as_line(&record)) {
        record = survey_record(record.next, end, delimiter);
        if (record.names_axes && !first_row->text) {
            *header = record;
        } else if (record.numbers) {
            usual_fields = record.fields;
            if (!first_row->text && (record.numbers > 1 || header->text) &&
                record.numbers * 2 > record.filled)
                *first_row = record;
        }
        /* In a title, x and y may be words: only there can a later line take the header's place. */
        if (header->text && (delimiter != ' ' || first_row->text))
            return;
    }
    if (header->text)
        return;

    survey above = {0};
    *first_row = (survey){0};
    for (record.next = text; record.next < end && !first_row->text;) {
        record = survey_record(record.next, end, delimiter);
        bool fits = record.numbers && record.fields == usual_fields &&
                    (record.numbers * 2 >= record.fields || above.filled == usual_fields);
        if (fits || record.starts_with_number || record.numbers * 2 > record.filled)
            *first_row = record;
        else if (record.filled && !(record.comment && delimiter == ' '))
            above = record;
    }
    size_t needed = first_row->text ? pt_min(first_row->filled, 2) : 1;
    if (above.filled >= needed && above.fields >= first_row->filled && !above.numbers)
        *header = above;
}

/* A point must not be lost as a title because its delimiter is another. */
static bool check_title(const char *text, const char *end, pt_error **error) {
    for (const char *delimiter = delimiters; *delimiter; delimiter++)
        for (survey record = {.next = text}; record.next < end;) {
            record = survey_record(record.next, end, *delimiter);
            if (record.numbers > 1 && record.numbers == record.filled)
                return pt_fail(error, PT_ERROR_DATA,
                               "line %zu: its numbers are parted unlike those below; use one "
                               "delimiter, or start the line with # if it is a title",
                               1 + pt_count_lines(text, record.text));
        }
    return true;
}

static bool may_start_with_label(const pt_layout *layout) {
    static const char *const quantities[] = {"x", "y", "z", "weight"};
    bool may = layout->has_header;
    for (size_t i = 0; i < PT_COUNT(quantities); i++)
        may = may && strcmp(layout->names[0], quantities[i]) != 0;
    return may;
}

pt_hash_record pt_layout_judge_hash(const pt_layout *layout, const char *text, const char *end) {
    pt_field label = pt_field_read(text, end, layout->delimiter), field = label;
    char after = label.text[*label.text == '#'];
    if (*label.text != '#' || after == ' ' || (after == '\t' && layout->delimiter != '\t'))
        return PT_HASH_COMMENT;
    size_t fields = 1, numbers = 0;
    for (; !field.last; fields++) {
        field = pt_field_read(field.next, end, layout->delimiter);
        numbers += is_number(field.text, field.end);
    }
    /* A row may lack its last fields, but spaces also part the words of any comment. */
    bool shaped = fields == layout->columns ? numbers > 0 : numbers > 1 && layout->delimiter != ' ';
    if (!shaped || !may_start_with_label(layout))
        return PT_HASH_COMMENT;
    return layout->numbered && is_number(label.text + 1, label.end) ? PT_HASH_AMBIGUOUS
                                                                    : PT_HASH_ROW;
}

static bool starts_with_numbers(const char *text, const char *end, char delimiter) {
    survey record = {.next = text};
    for (int line = 0; line < HEAD_LINES && record.next < end; line++) {
        record = survey_record(record.next, end, delimiter);
        pt_field first = pt_field_read(record.text, end, delimiter);
        if (first.text < first.end && *first.text != '#')
            return is_number(first.text, first.end);
    }
    return false;
}

/* Values such as 0.5 or 1.234,5 settle what the mark in 1.234 means elsewhere in the file. */
static pt_notation find_notation(const char *text, const char *end, const pt_layout *layout) {
    char delimiter = layout->delimiter;
    bool decimal[2] = {false, false}, groups[2] = {false, false};
    for (int line = 0; line < NOTATION_LINES && text < end; line++) {
        bool comment = *text == '#' && pt_layout_judge_hash(layout, text, end) != PT_HASH_ROW;
        for (pt_field field = {0}; !field.last; text = field.next) {
            field = pt_field_read(text, end, delimiter);
            pt_number number = pt_number_read(field.text, field.end, any_notation);
            for (int i = 0; i < 2 && !comment && number.status == PT_NUMBER_OK; i++) {
                decimal[i] |= number.decimal == ".,"[i];
                groups[i] |= number.groups == ".,"[i];
            }
        }
    }
    pt_mark_role roles[2];
    for (int i = 0; i < 2; i++) {
        bool customary = i == (delimiter == ';');
        /* Text such as 192.168.100.200 also looks grouped. So the customary decimal mark counts as
         * a thousands separator only if the other mark is seen before decimals. */
        if (groups[i])
            roles[i] = decimal[i] || (customary && !decimal[!i]) ? PT_MARK_UNKNOWN : PT_MARK_GROUPS;
        else if (decimal[!i] && !(decimal[i] && customary))
            roles[i] = PT_MARK_UNKNOWN;
        else
            roles[i] = decimal[i] || groups[!i] || customary ? PT_MARK_DECIMAL : PT_MARK_UNKNOWN;
    }
    return (pt_notation){roles[0], roles[1]};
}

bool pt_layout_find(const char *text, const char *end, pt_layout *layout, pt_error **error) {
    *layout = (pt_layout){.delimiter = find_delimiter(text, end)};
    survey header = {0}, first_row = {0};
    find_start(text, end, layout->delimiter, &header, &first_row);
    if (!header.text && !first_row.text)
        return pt_fail(error, PT_ERROR_DATA,
                       "there are no points in it; the first line should be a header such as x,y");
    if (!header.text && !check_title(text, first_row.text, error))
        return false;
    layout->has_header = header.text;
    const survey *model = header.text ? &header : &first_row;
    if (model->fields > PT_MAX_COLUMNS)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "it has more than %d columns; put each point on a row", PT_MAX_COLUMNS);
    if (!(layout->names = pt_alloc_zeroed(model->fields, sizeof *layout->names, error)))
        return false;

    pt_field field = {.next = skip_comment_mark(model->text)};
    for (uint32_t column = 0; column < model->fields; column++) {
        field = read_head_field(field.next, end, layout->delimiter);
        if (field.text == field.end)
            continue;
        layout->columns = column + 1;
        if (header.text)
            name_of(field, layout->names[column]);
    }
    for (uint32_t column = 0; !header.text && column < layout->columns; column++)
        snprintf(layout->names[column], PT_COLUMN_NAME_SIZE, "%u", column + 1);
    layout->body = (size_t)((header.text ? header.next : first_row.text) - text);
    layout->numbered = starts_with_numbers(text + layout->body, end, layout->delimiter);
    layout->notation = find_notation(text + layout->body, end, layout);
    return true;
}

bool pt_layout_is_header(const pt_layout *layout, const char *text, const char *end) {
    pt_field field = {.next = text};
    for (uint32_t column = 0; column < layout->columns; column++) {
        if (field.last)
            return false;
        field = read_head_field(field.next, end, layout->delimiter);
        pt_column_name name;
        name_of(field, name);
        if (strcmp(name, layout->names[column]) != 0)
            return false;
    }
    return layout->has_header;
}
