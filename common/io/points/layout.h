/* Working out from its first lines how a point file is written. */
#ifndef PT_POINTS_LAYOUT_H
#define PT_POINTS_LAYOUT_H

#include "fields.h"
#include "number.h"

#define PT_MAX_COLUMNS 4096
#define PT_COLUMN_NAME_SIZE 64

typedef char pt_column_name[PT_COLUMN_NAME_SIZE];

typedef struct pt_layout {
    char delimiter;
    pt_notation notation;
    bool has_header;
    bool numbered; /* the first column holds numbers, where it does not start with # */
    uint32_t columns;
    pt_column_name *names; /* "1", "2"... without a header; freed with pt_free */
    size_t body;           /* the offset of the first record after the header */
} pt_layout;

bool pt_layout_find(const char *text, const char *end, pt_layout *layout, pt_error **error);

/* Whether the record repeats the header, as where files were joined. */
bool pt_layout_is_header(const pt_layout *layout, const char *text, const char *end);

/* A record that starts with # is a comment, unless that belongs to a label such as #ff0000. */
typedef enum pt_hash_record { PT_HASH_COMMENT, PT_HASH_ROW, PT_HASH_AMBIGUOUS } pt_hash_record;

pt_hash_record pt_layout_judge_hash(const pt_layout *layout, const char *text, const char *end);

/* A field as it may stand in a message: short, and printable ASCII. Returns `shown`. */
const char *pt_field_show(const char *text, const char *end, pt_column_name shown);

#endif
