/* The tables of `measure`. */
#ifndef PT_PLUGINS_OBJECTS_REPORT_H
#define PT_PLUGINS_OBJECTS_REPORT_H

#include "objects/measure/measurer.h"

#define PT_OBJECTS_TABLE "objects"

/* `labels` are those of pt_keys_of_band, or NULL if the keys are the labels. */
void pt_report_objects(const pt_measurer *measurer, const pt_records *labels);
void pt_report_summary(const pt_measurer *measurer);

#endif
