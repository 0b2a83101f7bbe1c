#include "primitives/convert/depth.h"

const char *const pt_depth_choices[] = {"8", "16", "float", NULL};

pt_type pt_depth_type(const pt_filter *filter, pt_type input) {
    static const pt_type types[] = {PT_U8, PT_U16, PT_F32, PT_U8};
    return pt_filter_has(filter, "depth") ? types[pt_filter_int(filter, "depth")] : input;
}
