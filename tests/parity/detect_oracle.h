/* Detection as the rules put it, one window at a time. It shares only the model's reader. */
#ifndef PT_TESTS_DETECT_ORACLE_H
#define PT_TESTS_DETECT_ORACLE_H

#include "detect/search/detect.h"
#include "harness.h"

/* For 8-bit grey. The boxes live until check_clean_up. */
pt_boxes oracle_detect(check *t, const pt_model *model, const pt_search *search,
                       const picture *luma);

#endif
