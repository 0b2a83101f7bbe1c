#include "io/derive.h"

#include "base/adopt.h"
#include "base/meaning.h"
#include "io/metadata/color.h"
#include "io/metadata/geo.h"

pt_change pt_change_of(const pt_frame *frame, const pt_page *source, uint64_t pages) {
    const pt_format *from = &source->format, *to = &frame->format;
    pt_transform shrinking = pt_transform_of_shrink(from, to, frame->shrink);
    /* A frame that a program made itself, rather than a run, has only its `shrink`. */
    pt_transform to_input = pt_transform_is_known(frame->to_input) ? frame->to_input : shrinking;
    bool moved = !pt_transform_is_identity(to_input) || to->width != from->width ||
                 to->height != from->height;
    pt_change change = {
        .to_input = to_input,
        .moved = moved,
        .cropped = moved && (!pt_transform_is_known(shrinking) ||
                             !pt_transform_is_near(shrinking, to_input)),
        .type = to->type != from->type,
        .channels = to->channels != from->channels,
        .pages = frame->count != pages || frame->index != source->index,
        .folded = frame->flags & PT_FRAME_FOLDED,
        .values = frame->flags & PT_FRAME_NEW_VALUES,
        .color = frame->flags & PT_FRAME_NEW_COLOR,
        .nodata = source->nodata_replaced,
        .private = frame->flags & PT_FRAME_PRIVATE,
    };
    change.pixels = !(frame->flags & PT_FRAME_UNCHANGED) || moved || change.type || change.channels;
    pt_meaning meaning = pt_meaning_of(frame, source, &change);
    change.values |= change.color && !meaning.picked_count;
    change.nodata |= !pt_nodata_is_same(&meaning, &source->meaning);
    return change;
}

pt_meaning pt_meaning_of(const pt_frame *frame, const pt_page *source, const pt_change *change) {
    pt_meaning meaning;
    pt_adopt(&meaning, sizeof meaning, frame->meaning ? frame->meaning : &source->meaning);
    if (!frame->meaning)
        pt_meaning_follow(&meaning, &(pt_alteration){.input = &source->format,
                                                     .output = &frame->format,
                                                     .flags = frame->flags,
                                                     .to_input = change->to_input});
    if (!pt_meaning_has_frames(&meaning, frame->count))
        meaning.axis_count = 0;
    meaning.unit[PT_UNIT_SIZE - 1] = '\0';
    return meaning;
}

static void forget_place(pt_meaning *meaning) {
    meaning->flags &= ~(uint32_t)PT_MEANING_PLACED;
    meaning->to_world = (pt_transform){0};
    meaning->unit[0] = '\0';
    for (uint32_t axis = 0; axis < meaning->axis_count; axis++)
        meaning->axes[axis].spacing = 0;
}

/* Class colours go with the codes, and a microscope's colours with any intensities. */
static void correct_display(pt_page *source, const pt_change *change, const pt_meaning *meaning) {
    bool changes_kind = (source->meaning.flags ^ meaning->flags) & PT_MEANING_CLASSES;
    if (change->color || changes_kind || change->type)
        pt_bytes_clear(&source->metadata.palette);
    if (change->color || changes_kind)
        source->metadata.min_is_white = false;
}

bool pt_derive_metadata(pt_page *source, const pt_change *change, const pt_format *format,
                        unsigned drops, pt_meaning *meaning, pt_error **error) {
    pt_metadata *metadata = &source->metadata;
    bool strips = drops & PT_DROP_DESCRIPTIONS;
    if (strips ||
        ((change->private || drops & PT_DROP_PLACE) && meaning->flags & PT_MEANING_PLACED))
        forget_place(meaning);
    correct_display(source, change, meaning);
    if (format->color != PT_GRAY) {
        pt_bytes_clear(&metadata->palette);
        metadata->min_is_white &= !change->channels && format->color == source->format.color;
    }
    if ((strips && !pt_metadata_strip(metadata, error)) ||
        !pt_metadata_drop(metadata, drops, error) ||
        !pt_metadata_correct(metadata, change, format, meaning, error) ||
        (strips && !pt_color_drop_srgb(metadata, error)))
        return false;
    if (drops & PT_DROP_PROFILE)
        pt_color_drop_all(metadata);
    meaning->profile = metadata->profile.data;
    meaning->profile_bytes = metadata->profile.size;
    return true;
}
