/* The tagged values of TIFF and EXIF, which share one structure. */
#ifndef PT_IO_FIELDS_H
#define PT_IO_FIELDS_H

#include "io/bytes.h"
#include "io/metadata/tags.h"

typedef enum pt_group { PT_MAIN_GROUP, PT_EXIF_GROUP, PT_GPS_GROUP, PT_INTEROP_GROUP } pt_group;

typedef enum pt_field_type {
    PT_FIELD_BYTE = 1,
    PT_FIELD_ASCII = 2,
    PT_FIELD_SHORT = 3,
    PT_FIELD_LONG = 4,
    PT_FIELD_RATIONAL = 5,
    PT_FIELD_UNDEFINED = 7,
    PT_FIELD_SRATIONAL = 10,
    PT_FIELD_DOUBLE = 12,
    PT_FIELD_LONG8 = 16,
} pt_field_type;

/* A group and a tag as one number. A plain tag is in the main group. */
#define PT_KEY(group, tag) ((uint32_t)(group) << 16 | (tag))

typedef struct pt_field {
    uint32_t key;
    pt_field_type type;
    size_t count;
    size_t at; /* among the values */
} pt_field;

/* Starts zeroed. Sorted by key, with aligned values in the host's byte order. Pointers into it live
 * until it changes. */
typedef struct pt_fields {
    pt_bytes list, values;
} pt_fields;

/* 0 for an unknown type. */
size_t pt_field_type_size(unsigned type);
void pt_field_swap(void *values, unsigned type, size_t count);

size_t pt_fields_count(const pt_fields *fields);
pt_field *pt_fields_at(const pt_fields *fields, size_t index);
pt_field *pt_fields_find(const pt_fields *fields, uint32_t key);
bool pt_fields_have_group(const pt_fields *fields, pt_group group);
void *pt_fields_values(const pt_fields *fields, const pt_field *field);

/* NULL unless the field is there with that type. `count` may be NULL. */
void *pt_fields_get(const pt_fields *fields, uint32_t key, pt_field_type type, size_t *count);

/* The first value of an unsigned or rational field, or 0. */
double pt_fields_number(const pt_fields *fields, uint32_t key);

/* Adds or replaces a field, and returns its values. They are copied from `values` unless that is
 * NULL; it must not point into `fields`. A zero byte follows them. */
void *pt_fields_set(pt_fields *fields, uint32_t key, pt_field_type type, size_t count,
                    const void *values, pt_error **error);
bool pt_fields_set_number(pt_fields *fields, uint32_t key, pt_field_type type, double value,
                          pt_error **error);
bool pt_fields_set_text(pt_fields *fields, uint32_t key, const char *text, pt_error **error);

void pt_fields_remove(pt_fields *fields, uint32_t key);

void pt_fields_clear(pt_fields *fields);

#endif
