/* The last search of the process, so that an image editor can restyle a preview without another. */
#ifndef PT_DETECT_RECALL_H
#define PT_DETECT_RECALL_H

#include "detect/finder.h"

/* Like pt_finding_search, unless model, parameters and luma are those of the last call.
 * Thread-safe. */
pt_boxes pt_recall_or_search(const pt_finding *finding, pt_step *step);

#endif
