/* GDAL's own tags: the no-data value, and XML with items about the file and its bands. */
#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/metadata/geo.h"
#include "io/metadata/xml.h"

bool pt_gdal_is_present(const pt_fields *fields) {
    return pt_geo_is_present(fields) || pt_fields_find(fields, PT_TAG_GDAL_NODATA) ||
           pt_fields_find(fields, PT_TAG_GDAL_METADATA) ||
           pt_fields_find(fields, PT_TAG_CAMERA_MODEL_RPC);
}

double pt_nodata_round(double value, pt_type type) {
    /* The largest float is often written with too few digits to read back. */
    if (type == PT_F32 && fabs(fabs(value) / FLT_MAX - 1) < 1e-5)
        return copysign(FLT_MAX, value);
    return type == PT_F32 && fabs(value) <= FLT_MAX ? (float)value : value;
}

bool pt_gdal_parse_nodata(const char *text, pt_type type, double *value) {
    char *end = NULL;
    *value = text ? pt_nodata_round(g_ascii_strtod(text, &end), type) : 0;
    return end != text;
}

static bool is_same_value(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

bool pt_nodata_is_same(const pt_meaning *a, const pt_meaning *b) {
    return !((a->flags ^ b->flags) & PT_MEANING_NODATA) &&
           (!(a->flags & PT_MEANING_NODATA) || is_same_value(a->nodata, b->nodata));
}

static bool is_calibration(const pt_xml_element *item) {
    return g_strv_contains((const char *const[]){"scale", "offset", "unittype", NULL},
                           pt_xml_get(item, "role"));
}

static void keep_calibration(pt_draft *to, const pt_xml_element *item, const void *user) {
    (void)user;
    if (is_calibration(item))
        pt_xml_copy(to, item);
}

typedef struct result {
    const pt_change *change;
    const pt_meaning *meaning;
} result;

static void copy_to_picked_bands(pt_draft *to, const pt_xml_element *item,
                                 const pt_meaning *meaning) {
    uint64_t band = g_ascii_strtoull(pt_xml_get(item, "sample"), NULL, 10);
    for (uint32_t i = 0; i < pt_min(meaning->picked_count, PT_MAX_PICKED_BANDS); i++) {
        char position[16];
        if (meaning->picked_bands[i] != band ||
            strcmp(pt_xml_get(item, "role"), "colorinterp") == 0)
            continue;
        g_snprintf(position, sizeof position, "%u", i);
        pt_xml_open(to, item, (const char *const[]){"sample", position, NULL});
        pt_draft_add(to, item->content, (size_t)(item->content_end - item->content));
        pt_xml_close(to, item);
    }
}

static void keep_true_items(pt_draft *to, const pt_xml_element *item, const void *user) {
    const pt_change *change = ((const result *)user)->change;
    const pt_meaning *meaning = ((const result *)user)->meaning;
    const char *name = pt_xml_get(item, "name");
    bool rescaled = change->values || change->type, rearranged = change->channels || change->color;
    if (g_str_has_prefix(name, "STATISTICS_") || (is_calibration(item) && rescaled) ||
        (strcmp(name, "NODATA_VALUES") == 0 && (rescaled || rearranged || change->nodata)))
        return;
    if (*pt_xml_get(item, "sample") && rearranged)
        copy_to_picked_bands(to, item, meaning);
    else
        pt_xml_copy(to, item);
}

/* Leaves `to` without the field if the XML is damaged or no item is left. */
static bool filter_items(pt_fields *to, const pt_fields *from, pt_xml_editor keep, const void *user,
                         pt_error **error) {
    const char *text = pt_fields_get(from, PT_TAG_GDAL_METADATA, PT_FIELD_ASCII, NULL);
    pt_xml xml = {0};
    pt_draft draft = {0};
    if (text && pt_xml_parse(&xml, text, &draft.error) && xml.root) {
        pt_xml_open(&draft, xml.root, NULL);
        size_t empty = draft.bytes.size;
        for (const pt_xml_element *item = NULL; (item = pt_xml_child(xml.root, item, NULL));)
            keep(&draft, item, user);
        if (draft.bytes.size > empty)
            pt_xml_close(&draft, xml.root);
        else
            pt_bytes_clear(&draft.bytes);
    }
    pt_xml_clear(&xml);
    pt_fields_remove(to, PT_TAG_GDAL_METADATA);
    return pt_draft_to_field(&draft, to, PT_TAG_GDAL_METADATA, error);
}

bool pt_gdal_copy_calibration(pt_fields *to, const pt_fields *from, pt_error **error) {
    return filter_items(to, from, keep_calibration, NULL, error);
}

/* The old text stays where it can, as it may have more digits than a double. */
static bool write_nodata(pt_fields *fields, pt_type type, const pt_meaning *meaning,
                         pt_error **error) {
    char text[PT_REAL_TEXT_SIZE];
    double stated;
    if (!(meaning->flags & PT_MEANING_NODATA)) {
        pt_fields_remove(fields, PT_TAG_GDAL_NODATA);
        return true;
    }
    if (pt_gdal_parse_nodata(pt_fields_get(fields, PT_TAG_GDAL_NODATA, PT_FIELD_ASCII, NULL), type,
                             &stated) &&
        is_same_value(stated, meaning->nodata))
        return true;
    /* GDAL reads the value of 64-bit samples as plain digits. */
    if (!pt_type_is_float(type) && fabs(meaning->nodata) <= 0x1p64 &&
        meaning->nodata == floor(meaning->nodata))
        g_ascii_formatd(text, sizeof text, "%.0f", meaning->nodata);
    else
        pt_real_text(meaning->nodata, text);
    return pt_fields_set_text(fields, PT_TAG_GDAL_NODATA, text, error);
}

bool pt_gdal_correct(pt_fields *fields, const pt_change *change, pt_type type,
                     const pt_meaning *meaning, pt_error **error) {
    if (change->private || (change->color && !meaning->picked_count))
        pt_fields_remove(fields, PT_TAG_GDAL_METADATA);
    return write_nodata(fields, type, meaning, error) &&
           (!(change->pixels || change->nodata) ||
            filter_items(fields, fields, keep_true_items, &(result){change, meaning}, error));
}
