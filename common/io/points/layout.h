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
    uint32_t columns;
    pt_column_name *names; /* "1", "2"... without a header; freed with pt_free */
    size_t body;           /* the offset of the first record after the header */
} pt_layout;

bool pt_layout_find(const char *text, const char *end, pt_layout *layout, pt_error **error);

/* Whether the record repeats the header, as where files were joined. */
bool pt_layout_is_header(const pt_layout *layout, const char *text, const char *end);

/* A field as it may stand in a message: short, and printable ASCII. Returns `shown`. */
const char *pt_field_show(const char *text, const char *end, pt_column_name shown);

#endif
