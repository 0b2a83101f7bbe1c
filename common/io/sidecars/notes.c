/* Reads the place and the no-data value from world files and GDAL's XML. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/meaning.h"
#include "base/os_input.h"
#include "io/metadata/geo.h"
#include "io/metadata/xml.h"
#include "io/sidecars/sidecars.h"

bool pt_sidecar_load(const char *path, pt_bytes *text, pt_error **error) {
    pt_os_input input;
    size_t got = 0;
    if (!pt_os_input_open(&input, path, error))
        return pt_error_prefix(error, "%s: ", path);
    uint8_t *to =
        pt_metadata_check_size(input.size, error) ? pt_bytes_extend(text, input.size, error) : NULL;
    bool done = to && pt_os_input_read(&input, 0, to, input.size, &got, error);
    if (done)
        to[got] = 0;
    pt_os_input_close(&input);
    return done || pt_error_prefix(error, "%s: ", path);
}

static bool parse_six(const char *text, double numbers[6]) {
    for (size_t i = 0; i < 6; i++) {
        char *end;
        numbers[i] = g_ascii_strtod(text, &end);
        if (end == text || !isfinite(numbers[i]))
            return false;
        text = end + (*end == ',');
    }
    return true;
}

/* A world file places the first pixel's centre. Some have decimal commas. */
static void read_world(pt_side_notes *notes, char *text) {
    double n[6];
    if (parse_six(g_strdelimit(text, ",", '.'), n))
        notes->world = (pt_transform){n[0], n[2], n[4] - n[0] / 2 - n[2] / 2,
                                      n[1], n[3], n[5] - n[1] / 2 - n[3] / 2};
}

static bool take_text(pt_bytes *to, const pt_xml_element *element, pt_error **error) {
    return !element || pt_bytes_append(to, element->text, strlen(element->text), error);
}

static bool read_auxiliary(pt_side_notes *notes, const char *text, pt_error **error) {
    pt_xml xml = {0};
    bool done = pt_xml_parse(&xml, text, error);
    const pt_xml_element *place = pt_xml_child(xml.root, NULL, "GeoTransform");
    const pt_xml_element *band = pt_xml_child(xml.root, NULL, "PAMRasterBand");
    double n[6];
    if (place && parse_six(place->text, n))
        notes->auxiliary = (pt_transform){n[1], n[2], n[0], n[4], n[5], n[3]};
    done = done && take_text(&notes->system, pt_xml_child(xml.root, NULL, "SRS"), error) &&
           take_text(&notes->nodata, pt_xml_child(band, NULL, "NoDataValue"), error);
    pt_xml_clear(&xml);
    return done;
}

bool pt_side_notes_read(pt_side_notes *notes, const pt_sidecars *sidecars, pt_error **error) {
    const char *world = pt_sidecar_path(sidecars, PT_SIDECAR_WORLD);
    const char *auxiliary = pt_sidecar_path(sidecars, PT_SIDECAR_AUXILIARY);
    pt_bytes text = {0};
    bool done = !world || pt_sidecar_load(world, &text, error);
    if (done && world)
        read_world(notes, (char *)text.data);
    text.size = 0;
    done = done && (!auxiliary || (pt_sidecar_load(auxiliary, &text, error) &&
                                   read_auxiliary(notes, (const char *)text.data, error)));
    pt_bytes_clear(&text);
    return done;
}

/* GDAL believes its XML first, then the image, and a world file last. */
bool pt_side_notes_apply(const pt_side_notes *notes, pt_page *page, pt_error **error) {
    pt_meaning *meaning = &page->meaning;
    bool is_placed = meaning->flags & PT_MEANING_PLACED;
    pt_transform place =
        pt_transform_is_known(notes->auxiliary) || is_placed ? notes->auxiliary : notes->world;
    if (pt_transform_is_known(place)) {
        if (!is_placed)
            meaning->unit[0] = '\0';
        meaning->flags |= PT_MEANING_PLACED;
        meaning->to_world = place;
    }
    double nodata;
    if (pt_gdal_parse_nodata((const char *)notes->nodata.data, page->format.type, &nodata)) {
        meaning->flags |= PT_MEANING_NODATA;
        meaning->nodata = nodata;
    }
    return !notes->system.size ||
           pt_geo_set_system(&page->metadata.fields, (const char *)notes->system.data, error);
}

void pt_side_notes_clear(pt_side_notes *notes) {
    pt_bytes_clear(&notes->nodata);
    pt_bytes_clear(&notes->system);
}
