/* A part of a table as one JSON value that keeps every bit, for a journal. */
#ifndef PT_JOBS_TABLE_PACKED_H
#define PT_JOBS_TABLE_PACKED_H

#include <jansson.h>

#include "jobs/table/table.h"

json_t *pt_table_to_json(const pt_table *part, pt_error **error);
bool pt_rowset_add_json(pt_rowset *rows, const pt_table_origin *origin, json_t *packed,
                        pt_error **error);

#endif
