/* A search holds its whole picture and cannot spill, so the searches of a batch take turns when
 * together they would pass the memory budget. */
#ifndef PT_DETECT_ADMISSION_H
#define PT_DETECT_ADMISSION_H

#include <pixtally/plugin.h>

/* Waits until `bytes` fit beside the other searches, or the run is cancelled. */
void pt_admission_enter(pt_step *step, uint64_t bytes);

/* On the thread that entered. */
void pt_admission_leave(uint64_t bytes);

#endif
