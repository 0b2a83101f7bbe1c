#include "io/fidelity.h"

#include <string.h>

bool pt_is_fidelity_open(const pt_encoding *encoding) {
    return strcmp(encoding->compression, "auto") == 0 && !encoding->quality_given;
}

bool pt_is_lossless_asked_for(const pt_encoding *encoding) {
    return strcmp(encoding->compression, "lossless") == 0;
}

/* Once a palette is applied, only the source still tells that its colours stand for classes. */
bool pt_holds_classes(const pt_encoding *encoding, const pt_frame *frame) {
    const pt_page *source = encoding->source_page;
    return frame->meaning->flags & PT_MEANING_CLASSES ||

           (source && !encoding->change->values && source->meaning.flags & PT_MEANING_CLASSES);
}

/* A PNG or a TIFF had no choice, so it says nothing about what its owner wants. */
bool pt_choose_lossless(const pt_encoding *encoding, const pt_frame *frame) {
    const pt_page *source = encoding->source_page;
    bool was_chosen = source && source->compression && strcmp(source->compression, "lossless") == 0;
    return pt_is_lossless_asked_for(encoding) ||
           (pt_is_fidelity_open(encoding) && (was_chosen || pt_holds_classes(encoding, frame)));
}

bool pt_has_few_colors(const void *pixels, size_t count, size_t pixel_bytes) {
    enum { FEW = 16 };
    uint64_t colors[FEW];
    size_t found = 0;
    for (const uint8_t *at = pixels; count; count--, at += pixel_bytes) {
        uint64_t color = pt_load(at, pixel_bytes, false);
        size_t i = 0;
        while (i < found && colors[i] != color)
            i++;
        if (i == FEW)
            return false;
        colors[i] = color;
        found += i == found;
    }
    return true;
}

int pt_choose_quality(const pt_encoding *encoding, int usual, int in_place) {
    return encoding->quality_given     ? encoding->quality
           : encoding->replaces_source ? in_place
                                       : usual;
}

bool pt_may_copy_coded(const pt_encoding *encoding, const pt_codec *codec) {
    return encoding->source_codec == codec && encoding->unchanged && !encoding->source->animated &&
           pt_is_fidelity_open(encoding);
}
