/* What the last run of CLAHE found in an input with a revision, so that a slider in an image editor
 * costs one pass. Without a revision nothing is kept or recalled. Thread-safe. */
#ifndef PT_CLAHE_RECALL_H
#define PT_CLAHE_RECALL_H

#include "tones/survey.h"

/* The results of the passes before the tiles are counted. They depend on the choice of channels and
 * the no-data value alone. */
void pt_clahe_keep_levels(const pt_step *step, const pt_survey *survey);
bool pt_clahe_recall_levels(const pt_step *step, pt_survey *survey);

/* The counts of the survey's open histogram, unless there are several or they are large. */
void pt_clahe_keep_counts(const pt_step *step, const pt_survey *survey);
bool pt_clahe_recall_counts(const pt_step *step, pt_survey *survey);

#endif
