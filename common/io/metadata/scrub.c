#include "io/metadata/scrub.h"

#include "io/metadata/change.h"
#include "io/metadata/xmp.h"
#include "io/span.h"

#define MAKER_NOTE_KEY PT_EXIF_KEY(EXIFTAG_MAKERNOTE)

/* Apple's note is a label and a big-endian directory, whose offsets count from the label. */
enum { LABEL_BYTES = 14, COUNT_BYTES = 2, ENTRY_BYTES = 12, LINK_BYTES = 4, INLINE_BYTES = 4 };
/* The first pairs a Live Photo with its video, and the others scale the gain map. */
enum { CONTENT_IDENTIFIER = 0x11, HDR_HEADROOM = 0x21, HDR_GAIN = 0x30, NEEDED_ENTRIES = 3 };

typedef struct note_entry {
    pt_span head, value; /* the second is empty if it lies in the first */
} note_entry;

static size_t find_needed_entries(pt_span note, note_entry entries[NEEDED_ENTRIES]) {
    pt_span rest = note;
    pt_span_take(&rest, LABEL_BYTES);
    size_t count = 0;
    for (uint64_t left = pt_span_number(&rest, COUNT_BYTES);
         left && rest.size >= ENTRY_BYTES && count < NEEDED_ENTRIES; left--) {
        pt_span head = pt_span_take(&rest, ENTRY_BYTES), fields = head, value = note;
        uint64_t tag = pt_span_number(&fields, 2), type = pt_span_number(&fields, 2);
        uint64_t bytes = pt_span_number(&fields, 4) * pt_field_type_size((unsigned)type);
        pt_span_take(&value, pt_span_number(&fields, 4));
        bytes = bytes > INLINE_BYTES ? bytes : 0;
        if ((tag == CONTENT_IDENTIFIER || tag == HDR_HEADROOM || tag == HDR_GAIN) &&
            bytes <= pt_min(value.size, UINT8_MAX))
            entries[count++] = (note_entry){head, pt_span_take(&value, bytes)};
    }
    return count;
}

/* Leaves `kept` empty unless the note is Apple's and has such entries. */
static bool shorten_maker_note(const pt_fields *fields, pt_bytes *kept, pt_error **error) {
    static const char label[LABEL_BYTES] = {'A', 'p', 'p', 'l', 'e', ' ', 'i',
                                            'O', 'S', 0,   0,   1,   'M', 'M'};
    const pt_field *field = pt_fields_find(fields, MAKER_NOTE_KEY);
    pt_span note = {field ? pt_fields_values(fields, field) : NULL, field ? field->count : 0};
    note_entry entries[NEEDED_ENTRIES];
    bool is_apples = note.data && note.size > LABEL_BYTES && !memcmp(note.data, label, LABEL_BYTES);
    size_t count = is_apples ? find_needed_entries(note, entries) : 0;
    if (!count)
        return true;
    size_t head_bytes = LABEL_BYTES + COUNT_BYTES + count * ENTRY_BYTES + LINK_BYTES;
    if (!pt_bytes_extend(kept, head_bytes, error))
        return false;
    memcpy(memset(kept->data, 0, head_bytes), label, LABEL_BYTES);
    pt_put(kept->data + LABEL_BYTES, COUNT_BYTES, true, count);
    for (size_t i = 0; i < count; i++) {
        uint8_t *entry = kept->data + LABEL_BYTES + COUNT_BYTES + i * ENTRY_BYTES;
        memcpy(entry, entries[i].head.data, ENTRY_BYTES);
        if (!entries[i].value.size)
            continue;
        pt_put(entry + ENTRY_BYTES - INLINE_BYTES, INLINE_BYTES, true, kept->size);
        if (!pt_bytes_append(kept, entries[i].value.data, entries[i].value.size, error))
            return false;
    }
    return true;
}

/* Leaves `kept` empty if the packet says nothing of other parts. */
static bool shorten_xmp(const pt_bytes *xmp, unsigned drops, pt_bytes *kept, pt_error **error) {
    const char *const properties[] = {"hdrgm:*",
                                      "Container:*",
                                      "GCamera:MicroVideo*",
                                      "GCamera:MotionPhoto*",
                                      "HDRGainMap:*",
                                      "HDRToneMap:*",
                                      "apdi:*",
                                      "depthData:*",
                                      "depthBlurEffect:*",
                                      "portraitEffectsMatte:*",
                                      "portraitLightingEffect:*",
                                      "semanticSegmentationMatte:*",
                                      drops & PT_DROP_XMP ? NULL : "dc:rights",
                                      NULL};
    if (!xmp->size || !(drops & (PT_DROP_PRIVATE | PT_DROP_XMP)))
        return true;
    if (!pt_bytes_append(kept, xmp->data, xmp->size, error))
        return false;
    pt_xmp_apply(kept, &(pt_xmp_edit){.keep_only = properties, .remove_pictures = true});
    return true;
}

bool pt_metadata_scrub(pt_metadata *metadata, unsigned drops, size_t max_exif_bytes,
                       pt_error **error) {
    pt_bytes note = {0}, xmp = {0};
    bool loses_note = drops & PT_DROP_OPAQUE && !(drops & PT_DROP_EXIF);
    bool done = (!loses_note || shorten_maker_note(&metadata->fields, &note, error)) &&
                shorten_xmp(&metadata->xmp, drops, &xmp, error) &&
                pt_metadata_drop(metadata, drops, error) &&
                (!note.size || pt_fields_set(&metadata->fields, MAKER_NOTE_KEY, PT_FIELD_UNDEFINED,
                                             note.size, note.data, error)) &&
                pt_metadata_to_exif(metadata, max_exif_bytes, error);
    if (xmp.size) {
        pt_bytes_clear(&metadata->xmp);
        metadata->xmp = xmp;
    }
    pt_bytes_clear(&note);
    return done;
}

bool pt_fail_scrub(const char *what, pt_error **error) {
    return pt_fail(error, PT_ERROR_UNSUPPORTED,
                   "it is the input, and {{drop}} cannot be applied safely to %s; write to another "
                   "folder, which takes the main picture alone",
                   what);
}
