/* The settings that pt_compare takes. */
#ifndef PT_JOBS_COMPARE_OPTIONS_H
#define PT_JOBS_COMPARE_OPTIONS_H

#include <pixtally/jobs.h>

extern const pt_param *const compare_options[];

/* Those of them that say what counts as a difference. */
extern const pt_param *const compare_rule_options[];

#endif
