/* The memory that column sums take. */
#ifndef PT_PRIMITIVES_SUMS_ROOM_H
#define PT_PRIMITIVES_SUMS_ROOM_H

#include <pixtally/format.h>

/* The most that one running sum can come to need, on either back end. */
size_t pt_running_sum_bytes(pt_type type);

#endif
