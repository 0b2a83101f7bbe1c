/* EXIF blocks: parsed, corrected and written again. */
#include "image_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pt_format format = pt_format_make(40, 30, 3, PT_U8);
    for (size_t variant = 0; variant < 11; variant++) {
        pt_page page = {.format = format, .meaning.size = sizeof(pt_meaning)};
        if (pt_metadata_take_exif(&page.metadata, data, size, NULL) && variant == 4)
            pt_metadata_turned(&page.metadata);
        rewrite_metadata(&page, variant);
    }
    return 0;
}
