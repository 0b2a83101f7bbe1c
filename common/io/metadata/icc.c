#include "io/metadata/icc.h"

#include <math.h>

enum { HEADER_BYTES = 128, ENTRY_BYTES = 12, SPACE_AT = 16, ILLUMINANT_AT = 68 };

typedef struct matrix {
    double at[3][3];
} matrix;

static const double d50[3] = {0.9642, 1, 0.8249};

static matrix product(matrix a, matrix b) {
    matrix result = {0};
    for (int i = 0; i < 27; i++)
        result.at[i / 9][i / 3 % 3] += a.at[i / 9][i % 3] * b.at[i % 3][i / 3 % 3];
    return result;
}

static matrix inverse(matrix m) {
    matrix result;
    double determinant = 0;
    for (int i = 0; i < 9; i++) {
        int row = i / 3, column = i % 3;
        const double *next = m.at[(row + 1) % 3], *last = m.at[(row + 2) % 3];
        double cofactor = next[(column + 1) % 3] * last[(column + 2) % 3] -
                          next[(column + 2) % 3] * last[(column + 1) % 3];
        result.at[column][row] = cofactor;
        determinant += row ? 0 : m.at[0][column] * cofactor;
    }
    for (int i = 0; i < 9; i++)
        result.at[i / 3][i % 3] /= determinant;
    return result;
}

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* From linear RGB to XYZ, and Bradford's adaptation from that white to the profile's. */
static void find_matrices(const pt_primaries *primaries, matrix *to_xyz, matrix *adaptation) {
    static const matrix cones = {
        {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
    const double(*xy)[2] = primaries->corners;
    double white[3] = {xy[3][0] / xy[3][1], 1, (1 - xy[3][0] - xy[3][1]) / xy[3][1]};
    matrix corners, weights = {0}, gains = {0};
    for (int c = 0; c < 3; c++) {
        corners.at[0][c] = xy[c][0];
        corners.at[1][c] = xy[c][1];
        corners.at[2][c] = 1 - xy[c][0] - xy[c][1];
    }
    matrix from_xyz = inverse(corners);
    for (int c = 0; c < 3; c++) {
        weights.at[c][c] = dot(from_xyz.at[c], white);
        gains.at[c][c] = dot(cones.at[c], d50) / dot(cones.at[c], white);
    }
    *to_xyz = product(corners, weights);
    *adaptation = product(inverse(cones), product(gains, cones));
}

static void put_numbers(uint8_t *to, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        pt_put(to + 4 * i, 4, true, (uint64_t)(int64_t)floor(numbers[i] * 65536 + 0.5));
}

bool pt_primaries_are_sound(const pt_primaries *primaries) {
    const double least_area = 1e-3, *white = primaries->corners[3];
    bool is_sound = white[1] > 0.1 && white[0] + white[1] < 1;
    for (int c = 0; c < 3; c++) {
        const double *from = primaries->corners[c], *to = primaries->corners[(c + 1) % 3];
        double area =
            (to[0] - from[0]) * (white[1] - from[1]) - (to[1] - from[1]) * (white[0] - from[0]);
        is_sound &= from[0] <= 1 && from[1] <= 1 && area > least_area;
    }
    return is_sound;
}

static void set_formula(pt_icc_curve *curve, uint8_t kind, const double *parameters, size_t count) {
    *curve = (pt_icc_curve){.tag = "para", .size = PT_ICC_CURVE_HEAD + 4 * count};
    pt_put(curve->tag + 8, 2, true, kind);
    put_numbers(curve->tag + PT_ICC_CURVE_HEAD, parameters, count);
}

void pt_icc_curve_of_gamma(pt_icc_curve *curve, double gamma) {
    set_formula(curve, 0, &gamma, 1);
}

void pt_icc_curve_of_srgb(pt_icc_curve *curve) {
    static const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    set_formula(curve, 3, srgb, PT_COUNT(srgb));
}

void pt_icc_curve_of_function(pt_icc_curve *curve, double (*light)(double sample)) {
    *curve = (pt_icc_curve){.tag = "curv", .size = sizeof curve->tag};
    pt_put(curve->tag + 8, 4, true, PT_ICC_CURVE_STEPS);
    for (size_t i = 0; i < PT_ICC_CURVE_STEPS; i++) {
        double value = light((double)i / (PT_ICC_CURVE_STEPS - 1)) * UINT16_MAX;
        pt_put(curve->tag + PT_ICC_CURVE_HEAD + 2 * i, 2, true, (uint64_t)floor(value + 0.5));
    }
}

typedef struct builder {
    pt_bytes *profile;
    size_t entry_at;
    pt_error **error;
} builder;

/* Each four letters of `names` get an entry for the same data. */
static bool add_tag(builder *self, const char *names, const void *data, size_t bytes) {
    for (; *names; names += 4, self->entry_at += ENTRY_BYTES) {
        uint8_t *entry = self->profile->data + self->entry_at;
        memcpy(entry, names, 4);
        pt_put(entry + 4, 4, true, self->profile->size);
        pt_put(entry + 8, 4, true, bytes);
    }
    return pt_bytes_append(self->profile, data, bytes, self->error) &&
           pt_bytes_append(self->profile, "\0\0\0", -bytes % 4, self->error);
}

static bool add_numbers(builder *self, const char *name, const char *type, const double *numbers,
                        size_t count) {
    uint8_t tag[8 + 4 * 9] = {0};
    memcpy(tag, type, 4);
    put_numbers(tag + 8, numbers, count);
    return add_tag(self, name, tag, 8 + 4 * count);
}

static bool add_text(builder *self, const char *name, const char *text) {
    enum { LENGTH_AT = 20, TEXT_AT = 28, MAX_LENGTH = 80 };
    uint8_t tag[TEXT_AT + 2 * MAX_LENGTH] = "mluc\0\0\0\0\0\0\0\1\0\0\0\14enUS\0\0\0\0\0\0\0\34";
    size_t length = strnlen(text, MAX_LENGTH);
    pt_put(tag + LENGTH_AT, 4, true, 2 * length);
    for (size_t i = 0; i < length; i++)
        tag[TEXT_AT + 2 * i + 1] = (uint8_t)text[i];
    return add_tag(self, name, tag, TEXT_AT + 2 * length);
}

static bool add_primaries(builder *self, const pt_primaries *primaries) {
    matrix to_xyz, adaptation;
    find_matrices(primaries, &to_xyz, &adaptation);
    matrix adapted = product(adaptation, to_xyz);
    double rows[9];
    memcpy(rows, adaptation.at, sizeof rows);
    bool done = add_numbers(self, "chad", "sf32", rows, PT_COUNT(rows));
    for (int c = 0; done && c < 3; c++)
        done = add_numbers(self, (const char[]){"rgb"[c], 'X', 'Y', 'Z', 0}, "XYZ ",
                           (double[]){adapted.at[0][c], adapted.at[1][c], adapted.at[2][c]}, 3);
    return done;
}

bool pt_icc_write(pt_bytes *to, const char *description, const pt_primaries *primaries,
                  pt_span curve, pt_error **error) {
    /* Version 4.3, for a display, with a fixed date. */
    uint8_t start[HEADER_BYTES + 4 + 10 * ENTRY_BYTES] =
        "\0\0\0\0\0\0\0\0\4\x30\0\0mntrRGB XYZ \7\xe4\0\1\0\1\0\0\0\0\0\0acsp";
    size_t tags = primaries ? 10 : 4;
    if (!primaries)
        memcpy(start + SPACE_AT, (const char[]){'G', 'R', 'A', 'Y'}, 4);
    put_numbers(start + ILLUMINANT_AT, d50, 3);
    pt_put(start + HEADER_BYTES, 4, true, tags);
    builder self = {to, HEADER_BYTES + 4, error};
    to->size = 0;
    bool done = pt_bytes_append(to, start, self.entry_at + tags * ENTRY_BYTES, error) &&
                add_text(&self, "desc", description) && add_text(&self, "cprt", "No copyright") &&
                add_numbers(&self, "wtpt", "XYZ ", d50, 3) &&
                (!primaries || add_primaries(&self, primaries)) &&
                add_tag(&self, primaries ? "rTRCgTRCbTRC" : "kTRC", curve.data, curve.size);
    if (done)
        pt_put(to->data, 4, true, to->size);
    return done;
}

pt_span pt_icc_find_tag(const pt_bytes *profile, const char *name) {
    pt_span table = pt_span_of(profile), tag = table;
    pt_span_take(&table, HEADER_BYTES);
    for (uint64_t left = pt_span_number(&table, 4); left && table.size; left--) {
        bool is_wanted = pt_span_starts_with(pt_span_take(&table, 4), name);
        uint64_t offset = pt_span_number(&table, 4), bytes = pt_span_number(&table, 4);
        if (is_wanted && offset + bytes <= tag.size)
            return (pt_span){tag.data + offset, bytes};
    }
    return (pt_span){0};
}
