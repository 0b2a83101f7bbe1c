/* Finding what is unlike the border, and telling content from dust. The rules of queue.h apply. */
#ifndef PT_SCANS_TRIM_MARKS_H
#define PT_SCANS_TRIM_MARKS_H

#include "scans/page/clusters.h"
#include "scans/trim/rim.h"

/* Adds a narrowed band to `marks`, a zeroed buffer with a pt_cell_marks for each cell. */
void trim_marks_add(const pt_cells *cells, const pt_border_rule *rule, const pt_band *band,
                    pt_buffer *marks);

/* What a black and white image's marks are. */
typedef enum trim_marks_kind { TRIM_ANY_MARKS, TRIM_BLACK_MARKS, TRIM_WHITE_MARKS } trim_marks_kind;

/* The pixels to keep, given the sides that show the border. False if nothing should be cut.
 * A black and white page may have a scanner's surround, which is cut too. */
bool trim_marks_find_content(const pt_cells *cells, const pt_buffer *marks, uint32_t sides,
                             trim_marks_kind kind, scan_box *content);

#endif
