/* GeoTIFF: where the pixels lie on the Earth, and what GDAL knows of their values. */
#include <string.h>

#include "io/metadata/change.h"

enum { RASTER_TYPE_KEY = 1025, PIXEL_IS_POINT = 2, TIEPOINT_NUMBERS = 6, MATRIX_NUMBERS = 16 };

void pt_geo_remove(pt_fields *fields) {
    static const uint16_t tags[] = {
        PT_TAG_PIXEL_SCALE, PT_TAG_TIEPOINTS, PT_TAG_TRANSFORMATION,   PT_TAG_GEO_KEYS,
        PT_TAG_GEO_DOUBLES, PT_TAG_GEO_TEXT,  PT_TAG_CAMERA_MODEL_RPC,
    };
    for (size_t i = 0; i < PT_COUNT(tags); i++)
        pt_fields_remove(fields, tags[i]);
}

static bool pixel_is_point(const pt_fields *fields) {
    size_t count;
    const uint16_t *keys = pt_fields_get(fields, PT_TAG_GEO_KEYS, PT_FIELD_SHORT, &count);
    for (size_t i = 4; i + 4 <= count; i += 4)
        if (keys[i] == RASTER_TYPE_KEY)
            return keys[i + 3] == PIXEL_IS_POINT;
    return false;
}

/* An old raster coordinate is `shrink` times the new one, plus `shift`. */
static void shrink_raster(pt_fields *fields, double shrink) {
    double shift = pixel_is_point(fields) ? (shrink - 1) / 2 : 0;
    size_t scales, numbers;
    double *scale = pt_fields_get(fields, PT_TAG_PIXEL_SCALE, PT_FIELD_DOUBLE, &scales);
    double *ties = pt_fields_get(fields, PT_TAG_TIEPOINTS, PT_FIELD_DOUBLE, &numbers);
    for (size_t axis = 0; axis < 2; axis++) {
        for (size_t i = axis; i + TIEPOINT_NUMBERS - axis <= numbers; i += TIEPOINT_NUMBERS) {
            /* Many readers expect a lone tiepoint to stay at the corner pixel. */
            if (scales >= 2)
                ties[i + 3] += (axis ? -shift : shift) * scale[axis];
            ties[i] = (ties[i] - (scales >= 2 ? 0 : shift)) / shrink;
        }
        if (scales >= 2)
            scale[axis] *= shrink;
    }
    double *matrix = pt_fields_get(fields, PT_TAG_TRANSFORMATION, PT_FIELD_DOUBLE, &numbers);
    for (size_t row = 0; numbers == MATRIX_NUMBERS && row < MATRIX_NUMBERS; row += 4) {
        matrix[row + 3] += shift * (matrix[row] + matrix[row + 1]);
        matrix[row] *= shrink;
        matrix[row + 1] *= shrink;
    }
    pt_fields_remove(fields, PT_TAG_CAMERA_MODEL_RPC);
}

/* Removes each <Item> of GDAL's XML whose opening tag holds the text. */
static void remove_items(pt_fields *fields, const char *text) {
    static const char closing[] = "</Item>";
    char *xml = pt_fields_get(fields, PT_TAG_GDAL_METADATA, PT_FIELD_ASCII, NULL);
    if (!xml)
        return;
    char *kept = xml, *rest = xml;
    for (char *item, *end; (item = strstr(rest, "<Item")) && (end = strstr(item, closing));) {
        end += sizeof closing - 1;
        bool doomed = memmem(item, strcspn(item, ">"), text, strlen(text)) != NULL;
        size_t length = (size_t)((doomed ? item : end) - rest);
        memmove(kept, rest, length);
        kept += length;
        rest = end;
    }
    memmove(kept, rest, strlen(rest) + 1);
    pt_fields_find(fields, PT_TAG_GDAL_METADATA)->count = strlen(xml) + 1;
}

void pt_geo_correct(pt_fields *fields, const pt_change *change) {
    if (change->private || change->resized)
        pt_geo_remove(fields);
    else if (change->shrink > 1)
        shrink_raster(fields, (double)change->shrink);
    if (change->type || change->color)
        pt_fields_remove(fields, PT_TAG_GDAL_NODATA);
    if (change->private || change->color || change->channels)
        pt_fields_remove(fields, PT_TAG_GDAL_METADATA);
    if (change->values || change->type || change->shrink > 1 || change->pages)
        remove_items(fields, "\"STATISTICS_");
    if (change->values || change->type) {
        remove_items(fields, "role=\"scale\"");
        remove_items(fields, "role=\"offset\"");
        remove_items(fields, "role=\"unittype\"");
    }
}
