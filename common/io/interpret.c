#include "io/interpret.h"

#include <math.h>
#include <string.h>

#include "base/meaning.h"
#include "io/adapters.h"
#include "io/metadata/geo.h"
#include "io/metadata/units.h"

/* Cameras, screens and editors state a resolution too, which says nothing about the subject. Their
 * usual figures are believed only of what is likelier to be a scan: a TIFF, or a grey image. */
static bool has_physical_resolution(const pt_page *page, bool is_tiff) {
    const pt_metadata *metadata = &page->metadata;
    double dpi = rint(pt_metadata_density(metadata, metadata->x_resolution, 1));
    bool is_nominal = dpi == 300 || dpi == 350;
    /* Resizing turns those into any figure, but a scanner's is round and a microscope's high. */
    bool is_deliberate = dpi > 1000 || (fmod(dpi, 50) == 0 && dpi >= 100 && !is_nominal);
    bool is_believed = is_tiff || (page->format.color == PT_GRAY ? dpi > 72 : is_deliberate);
    return dpi > 1 && dpi != 72 && dpi != 96 && is_believed &&
           !pt_fields_find(&metadata->fields, PT_EXIF_KEY(EXIFTAG_EXPOSURETIME)) &&
           !pt_fields_find(&metadata->fields, PT_EXIF_KEY(EXIFTAG_FOCALLENGTH));
}

static void read_pixel_size(pt_page *page, const pt_stack *stack, bool is_tiff) {
    pt_meaning *meaning = &page->meaning;
    const pt_metadata *metadata = &page->metadata;
    double x = metadata->x_resolution, y = metadata->y_resolution;
    /* A resolution of 1 without a unit is tifffile's way of giving none. */
    bool counts_in_unit =
        stack->unit[0] && x > 0 &&
        (stack->dialect == PT_IMAGEJ ||
         (stack->dialect == PT_SHAPED && metadata->resolution_unit == RESUNIT_NONE && x != 1));
    pt_unit_set(meaning->unit, stack->unit);
    if (stack->pixel_width > 0) {
        meaning->to_world = (pt_transform){.xx = stack->pixel_width, .yy = stack->pixel_height};
    } else if (counts_in_unit) {
        meaning->to_world = (pt_transform){.xx = 1 / x, .yy = 1 / y};
    } else if (has_physical_resolution(page, is_tiff)) {
        double millimetres = metadata->resolution_unit == RESUNIT_INCH ? 25.4 : 10;
        if (!meaning->unit[0])
            pt_unit_set(meaning->unit, millimetres / x < 0.01 ? "um" : "mm");
        double length = pt_unit_convert(millimetres, "mm", meaning->unit);
        meaning->to_world = (pt_transform){.xx = length / x, .yy = length / y};
    }
}

void pt_page_interpret(pt_page *page, const pt_stack *stack, const pt_codec *codec) {
    pt_meaning *meaning = &page->meaning;
    const pt_fields *fields = &page->metadata.fields;
    if (pt_gdal_parse_nodata(pt_fields_get(fields, PT_TAG_GDAL_NODATA, PT_FIELD_ASCII, NULL),
                             page->format.type, &meaning->nodata))
        meaning->flags |= PT_MEANING_NODATA;
    meaning->axis_count = stack->axis_count;
    memcpy(meaning->axes, stack->axes, sizeof meaning->axes);
    memcpy(meaning->channel_names, stack->channel_names, sizeof meaning->channel_names);
    read_pixel_size(page, stack, codec == &pt_tiff_codec);
    pt_geo_read(fields, meaning);
    int z = pt_meaning_find_axis(meaning, 'Z');
    if (z >= 0 && stack->unit[0])
        meaning->axes[z].spacing =
            pt_unit_convert(meaning->axes[z].spacing, stack->unit, meaning->unit);
}

static pt_transform upright_to_stored(const pt_format *upright, uint32_t orientation) {
    pt_turn turn = pt_turn_of(orientation);
    double width = (double)(turn.transposed ? upright->height : upright->width);
    double height = (double)(turn.transposed ? upright->width : upright->height);
    pt_transform mirror = {.xx = turn.reverse_columns ? -1 : 1,
                           .x0 = turn.reverse_columns ? width : 0,
                           .yy = turn.reverse_rows ? -1 : 1,
                           .y0 = turn.reverse_rows ? height : 0};
    return turn.transposed ? pt_transform_after(mirror, (pt_transform){.xy = 1, .yx = 1}) : mirror;
}

void pt_page_turned(pt_page *page, uint32_t orientation) {
    pt_meaning *meaning = &page->meaning;
    pt_transform to_stored = upright_to_stored(&page->format, orientation);
    pt_transform to_world = pt_transform_after(meaning->to_world, to_stored);
    meaning->to_world = meaning->flags & PT_MEANING_PLACED
                            ? to_world
                            : (pt_transform){.xx = pt_transform_x_scale(to_world),
                                             .yy = pt_transform_y_scale(to_world)};
    pt_geo_move(&page->metadata.fields, to_stored);
    pt_metadata_turned(&page->metadata);
}
