#include "io/metadata/geo.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/meaning.h"
#include "io/metadata/draft.h"

enum {
    MODEL_TYPE_KEY = 1024,
    RASTER_TYPE_KEY = 1025,
    GEOGRAPHIC_SYSTEM_KEY = 2048,
    PROJECTED_SYSTEM_KEY = 3072,
    PROJECTED_CITATION_KEY = 3073,
    LINEAR_UNIT_KEY = 3076,
};

enum { PROJECTED = 1, GEOGRAPHIC = 2, PIXEL_IS_AREA = 1, PIXEL_IS_POINT = 2, USER_DEFINED = 32767 };
enum { METRE = 9001, FOOT = 9002, SURVEY_FOOT = 9003 };
enum { FIRST_UTM_ZONE = 32601, LAST_UTM_ZONE = 32760 };
enum { TIEPOINT_NUMBERS = 6, MATRIX_NUMBERS = 16 };
enum {
    RPC_ROW_OFFSET = 2,
    RPC_COLUMN_OFFSET,
    RPC_ROW_SCALE = 7,
    RPC_COLUMN_SCALE,
    RPC_NUMBERS = 92
};

static const uint32_t affine_tags[] = {PT_TAG_PIXEL_SCALE, PT_TAG_TIEPOINTS, PT_TAG_TRANSFORMATION,
                                       0};

static double *get_numbers(const pt_fields *fields, uint32_t tag, size_t least) {
    size_t count;
    double *numbers = pt_fields_get(fields, tag, PT_FIELD_DOUBLE, &count);
    return count >= least ? numbers : NULL;
}

static unsigned get_key(const pt_fields *fields, unsigned key) {
    size_t count;
    const uint16_t *keys = pt_fields_get(fields, PT_TAG_GEO_KEYS, PT_FIELD_SHORT, &count);
    for (size_t i = 4; i + 4 <= count; i += 4)
        if (keys[i] == key && !keys[i + 1])
            return keys[i + 3];
    return 0;
}

bool pt_geo_is_present(const pt_fields *fields) {
    return pt_fields_find(fields, PT_TAG_GEO_KEYS) || pt_fields_find(fields, PT_TAG_TIEPOINTS) ||
           pt_fields_find(fields, PT_TAG_TRANSFORMATION);
}

static pt_transform shift(double by) {
    return (pt_transform){1, 0, by, 0, 1, by};
}

/* Where the tags put their pixel (0, 0), in our coordinates. */
static double raster_origin(const pt_fields *fields) {
    return get_key(fields, RASTER_TYPE_KEY) == PIXEL_IS_POINT ? 0.5 : 0;
}

/* GDAL takes north to be up whatever the sign of the scale. */
static pt_transform read_scale(const pt_fields *fields) {
    const double *scale = get_numbers(fields, PT_TAG_PIXEL_SCALE, 2);
    const double *tie = get_numbers(fields, PT_TAG_TIEPOINTS, TIEPOINT_NUMBERS);
    if (!scale || !tie || scale[0] == 0 || scale[1] == 0)
        return (pt_transform){0};
    double down = fabs(scale[1]);
    return (pt_transform){scale[0], 0,     tie[3] - tie[0] * scale[0],
                          0,        -down, tie[4] + tie[1] * down};
}

static pt_transform read_matrix(const pt_fields *fields) {
    const double *m = get_numbers(fields, PT_TAG_TRANSFORMATION, MATRIX_NUMBERS);
    return m ? (pt_transform){m[0], m[1], m[3], m[4], m[5], m[7]} : (pt_transform){0};
}

static pt_transform read_transform(const pt_fields *fields) {
    pt_transform t = read_scale(fields);
    t = pt_transform_after(pt_transform_is_known(t) ? t : read_matrix(fields),
                           shift(-raster_origin(fields)));
    return isfinite(t.xx + t.xy + t.x0 + t.yx + t.yy + t.y0) ? t : (pt_transform){0};
}

static const char *read_unit(const pt_fields *fields) {
    unsigned unit = get_key(fields, LINEAR_UNIT_KEY),
             system = get_key(fields, PROJECTED_SYSTEM_KEY);
    if (get_key(fields, MODEL_TYPE_KEY) == GEOGRAPHIC)
        return "deg";
    if (unit == METRE || (!unit && system >= FIRST_UTM_ZONE && system <= LAST_UTM_ZONE))
        return "m";
    return unit == FOOT || unit == SURVEY_FOOT ? "ft" : "";
}

static uint32_t read_epsg(const pt_fields *fields) {
    bool is_geographic = get_key(fields, MODEL_TYPE_KEY) == GEOGRAPHIC;
    unsigned code = get_key(fields, is_geographic ? GEOGRAPHIC_SYSTEM_KEY : PROJECTED_SYSTEM_KEY);
    return code < USER_DEFINED ? code : 0;
}

void pt_geo_read(const pt_fields *fields, pt_meaning *meaning) {
    pt_transform to_world = read_transform(fields);
    if (!pt_transform_is_known(to_world))
        return;
    meaning->flags |= PT_MEANING_PLACED;
    meaning->to_world = to_world;
    meaning->epsg = read_epsg(fields);
    g_strlcpy(meaning->unit, read_unit(fields), sizeof meaning->unit);
}

/* GeoTIFF has no key for such a text, but GDAL and ArcGIS read it from this citation. */
bool pt_geo_set_system(pt_fields *fields, const char *text, pt_error **error) {
    if (get_key(fields, MODEL_TYPE_KEY) || strlen(text) > INT16_MAX)
        return true;
    pt_draft citation = {0};
    pt_draft_print(&citation, "ESRI PE String = %s|", text);
    const uint16_t keys[][4] = {
        {1, 1, 0, 3},
        {MODEL_TYPE_KEY, 0, 1, USER_DEFINED},
        {RASTER_TYPE_KEY, 0, 1, raster_origin(fields) > 0 ? PIXEL_IS_POINT : PIXEL_IS_AREA},
        {PROJECTED_CITATION_KEY, PT_TAG_GEO_TEXT, (uint16_t)citation.bytes.size, 0}};
    return pt_draft_to_field(&citation, fields, PT_TAG_GEO_TEXT, error) &&
           pt_fields_set(fields, PT_TAG_GEO_KEYS, PT_FIELD_SHORT, sizeof keys / sizeof(uint16_t),
                         keys, error);
}

static void remove_all(pt_fields *fields) {
    pt_fields_remove_keys(fields, affine_tags);
    pt_fields_remove_keys(fields, (const uint32_t[]){PT_TAG_GEO_KEYS, PT_TAG_GEO_DOUBLES,
                                                     PT_TAG_GEO_TEXT, PT_TAG_CAMERA_MODEL_RPC, 0});
}

static bool is_north_up(pt_transform t) {
    return t.xx > 0 && t.yy < 0 && t.xy == 0 && t.yx == 0;
}

/* Many readers expect a lone tiepoint to be at the corner pixel. Heights are left alone. */
static void write_scale(pt_fields *fields, pt_transform t) {
    double *scale = get_numbers(fields, PT_TAG_PIXEL_SCALE, 2);
    double *tie = get_numbers(fields, PT_TAG_TIEPOINTS, TIEPOINT_NUMBERS);
    scale[0] = t.xx, scale[1] = -t.yy;
    tie[0] = tie[1] = 0;
    tie[3] = t.x0, tie[4] = t.y0;
    pt_fields_find(fields, PT_TAG_TIEPOINTS)->count = TIEPOINT_NUMBERS;
}

static void write_matrix(pt_fields *fields, pt_transform t) {
    double *m = get_numbers(fields, PT_TAG_TRANSFORMATION, MATRIX_NUMBERS);
    m[0] = t.xx, m[1] = t.xy, m[3] = t.x0;
    m[4] = t.yx, m[5] = t.yy, m[7] = t.y0;
}

/* The same change of grid, for coordinates that start at `origin`. */
static pt_transform from_origin(pt_transform to_input, double origin) {
    return pt_transform_after(shift(-origin), pt_transform_after(to_input, shift(origin)));
}

static void move_control_points(pt_fields *fields, pt_transform to_output) {
    size_t count;
    double *ties = pt_fields_get(fields, PT_TAG_TIEPOINTS, PT_FIELD_DOUBLE, &count);
    for (size_t i = 0; i + TIEPOINT_NUMBERS <= count; i += TIEPOINT_NUMBERS) {
        double x = ties[i], y = ties[i + 1];
        ties[i] = to_output.xx * x + to_output.xy * y + to_output.x0;
        ties[i + 1] = to_output.yx * x + to_output.yy * y + to_output.y0;
    }
}

/* A camera model counts from the first pixel's centre. */
static void move_camera_model(pt_fields *fields, pt_transform to_input) {
    double *model = get_numbers(fields, PT_TAG_CAMERA_MODEL_RPC, RPC_NUMBERS);
    pt_transform t = from_origin(to_input, 0.5);
    if (!model || !pt_transform_is_upright(t)) {
        pt_fields_remove(fields, PT_TAG_CAMERA_MODEL_RPC);
        return;
    }
    model[RPC_COLUMN_OFFSET] = (model[RPC_COLUMN_OFFSET] - t.x0) / t.xx;
    model[RPC_ROW_OFFSET] = (model[RPC_ROW_OFFSET] - t.y0) / t.yy;
    model[RPC_COLUMN_SCALE] /= t.xx;
    model[RPC_ROW_SCALE] /= t.yy;
}

void pt_geo_move(pt_fields *fields, pt_transform to_input) {
    if (!pt_transform_is_known(to_input)) {
        remove_all(fields);
        return;
    }
    pt_transform step = from_origin(to_input, raster_origin(fields));
    pt_transform scaled = pt_transform_after(read_scale(fields), step);
    if (!pt_transform_is_known(scaled))
        move_control_points(fields, pt_transform_invert(step));
    else if (is_north_up(scaled))
        write_scale(fields, scaled);
    else
        pt_fields_remove_keys(fields, (const uint32_t[]){PT_TAG_PIXEL_SCALE, PT_TAG_TIEPOINTS, 0});
    if (pt_transform_is_known(read_matrix(fields)))
        write_matrix(fields, pt_transform_after(read_matrix(fields), step));
    move_camera_model(fields, to_input);
}

static bool write_transform(pt_fields *fields, pt_transform to_world, pt_error **error) {
    static const double blank[MATRIX_NUMBERS] = {[MATRIX_NUMBERS - 1] = 1};
    pt_transform t = pt_transform_after(to_world, shift(raster_origin(fields)));
    pt_fields_remove_keys(fields, affine_tags);
    if (!is_north_up(t)) {
        if (!pt_fields_set(fields, PT_TAG_TRANSFORMATION, PT_FIELD_DOUBLE, MATRIX_NUMBERS, blank,
                           error))
            return false;
        write_matrix(fields, t);
        return true;
    }
    if (!pt_fields_set(fields, PT_TAG_PIXEL_SCALE, PT_FIELD_DOUBLE, 3, NULL, error) ||
        !pt_fields_set(fields, PT_TAG_TIEPOINTS, PT_FIELD_DOUBLE, TIEPOINT_NUMBERS, NULL, error))
        return false;
    write_scale(fields, t);
    return true;
}

/* For pixels that come from memory, with no file's tags. */
static bool write_epsg(pt_fields *fields, const pt_meaning *meaning, pt_error **error) {
    if (!meaning->epsg || pt_fields_find(fields, PT_TAG_GEO_KEYS))
        return true;
    if (meaning->epsg >= USER_DEFINED)
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "GeoTIFF cannot name the system EPSG:%u",
                       meaning->epsg);
    bool is_geographic = strcmp(meaning->unit, "deg") == 0;
    const uint16_t keys[][4] = {{1, 1, 0, 3},
                                {MODEL_TYPE_KEY, 0, 1, is_geographic ? GEOGRAPHIC : PROJECTED},
                                {RASTER_TYPE_KEY, 0, 1, PIXEL_IS_AREA},
                                {is_geographic ? GEOGRAPHIC_SYSTEM_KEY : PROJECTED_SYSTEM_KEY, 0, 1,
                                 (uint16_t)meaning->epsg}};
    return pt_fields_set(fields, PT_TAG_GEO_KEYS, PT_FIELD_SHORT, sizeof keys / sizeof(uint16_t),
                         keys, error);
}

bool pt_geo_correct(pt_fields *fields, const pt_change *change, const pt_meaning *meaning,
                    pt_error **error) {
    if (change->moved)
        pt_geo_move(fields, change->to_input);
    pt_transform stated = read_transform(fields);
    if (meaning->flags & PT_MEANING_PLACED && pt_transform_is_known(meaning->to_world))
        return write_epsg(fields, meaning, error) &&
               (pt_transform_is_near(meaning->to_world, stated) ||
                write_transform(fields, meaning->to_world, error));
    if (change->private || pt_transform_is_known(stated))
        remove_all(fields);
    return true;
}
