#include "io/jpeg/copy.h"

#include "io/file.h"
#include "io/jpeg/structure.h"
#include "io/metadata/segments.h"

#define STEP_BYTES (64 * PT_KIB)

bool pt_jpeg_copy_bytes(pt_file *file, pt_infile *source, uint64_t start, uint64_t end,
                        pt_error **error) {
    uint8_t step[STEP_BYTES];
    for (uint64_t at = start; at < end; at += sizeof step) {
        size_t bytes = pt_min(sizeof step, end - at);
        if (!pt_infile_read(source, at, step, bytes, error) ||
            !pt_file_append(file, step, bytes, error))
            return false;
    }
    return true;
}

bool pt_jpeg_copy_coded(pt_file *file, pt_infile *source, pt_error **error) {
    for (pt_jpeg_part part = {0}; part.marker != PT_JPEG_EOI;) {
        if (!pt_jpeg_next_part(source, &part, error))
            return false;
        bool is_metadata = part.marker >= PT_JPEG_APP0 || part.marker == PT_JPEG_SOI;
        if (!is_metadata && !pt_jpeg_copy_bytes(file, source, part.start, part.end, error))
            return false;
    }
    return true;
}
