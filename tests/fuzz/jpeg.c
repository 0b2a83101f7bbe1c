/* A JPEG that replaces itself: its parts are found, and copied or turned without decoding. */
#include "image_file.h"
#include "io/jpeg/copy.h"
#include "io/jpeg/structure.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pt_contents contents = {.context = pt_context_new(NULL),
                            .source = pt_infile_wrap(data, size, NULL)};
    pt_context_set(contents.context, "limit-pixels", "100000", NULL);
    pt_file *file = pt_file_create("/dev/null", NULL);
    pt_jpeg_header header = {0};
    pt_jpeg_trailer trailer;
    if (pt_jpeg_read_header(&contents, &header, NULL)) {
        if (pt_jpeg_find_trailer(contents.source, false, &trailer, NULL) && trailer.start > size)
            abort();
        pt_jpeg_copy_coded(file, contents.source, NULL);
        header.page.metadata.orientation = 2 + size % 7;
        if (pt_jpeg_turns_whole(&header))
            pt_jpeg_copy_upright(file, &contents, header.page.metadata.orientation, NULL);
        header.page.meaning.size = sizeof(pt_meaning);
        rewrite_metadata(&header.page, size);
    }
    pt_metadata_clear(&header.page.metadata);
    pt_file_close(&file);
    pt_infile_close(&contents.source);
    pt_context_free(&contents.context);
    return 0;
}
