/* The C back end of pt_scan. */
#ifndef PT_SCAN_CPU_H
#define PT_SCAN_CPU_H

#include <pixtally/scan.h>

void pt_scan_cpu(pt_context *context, pt_array to, pt_array from, size_t count, bool exclusive);

#endif
