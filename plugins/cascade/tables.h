/* The cascade's tables. */
#ifndef PT_CASCADE_TABLES_H
#define PT_CASCADE_TABLES_H

#include <pixtally/plugin.h>

/* Hands over the accepted pixels of one band, in a part without rows if there are none. */
void cascade_report_points(pt_step *step, const pt_band *mask);

void cascade_report_stats(pt_step *step, const uint64_t *survivors, uint32_t stages);
void cascade_report_count(pt_step *step, uint64_t count);

#endif
