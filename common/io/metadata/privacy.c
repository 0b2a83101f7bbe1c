/* Metadata that would give away what a filter has hidden. */
#include "io/metadata/change.h"

/* Anything that may hold a place or a small copy of the picture. */
void pt_privacy_apply(pt_metadata *metadata, const pt_change *change) {
    if (!change->private)
        return;
    pt_metadata_outdate_exif(metadata);
    pt_fields_remove_group(&metadata->fields, PT_GPS_GROUP);
    pt_fields_remove_keys(&metadata->fields,
                          (const uint32_t[]){PT_EXIF_KEY(EXIFTAG_MAKERNOTE), TIFFTAG_PHOTOSHOP,
                                             TIFFTAG_RICHTIFFIPTC, 0});
    pt_bytes_clear(&metadata->xmp);
    pt_bytes_clear(&metadata->jpeg_segments);
    pt_metadata_remove_texts(metadata, "Raw profile type");
    pt_metadata_remove_texts(metadata, "Thumb::");
}
