/* Files of any format. */
#include "image_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_image_file(data, size);
    return 0;
}
