/* Three parallel loops take turns: from codes to coefficients, from those to a plane of samples for
 * each component, and from the planes to pixels. */
#include "io/jpeg/baseline.h"

#include <stdatomic.h>
#include <string.h>

#include "base/simd.h"

#if PT_X86

#include "io/jpeg/entropy.h"
#include "io/jpeg/inverse.h"
#include "io/jpeg/jpeg.h"

enum { LUMA, BLUE, RED };
/* A group of units has its coefficients in the first cache. A plane has a margin on either side. */
enum { GROUP_BLOCKS = 96, STRIP_PIXELS = 32, MARGIN = 64 };

/* Where a coefficient goes among those of its unit, and its step of quantization. */
typedef struct slot {
    uint16_t place, step;
} slot;

struct pt_jpeg_baseline {
    const struct jpeg_decompress_struct *header;
    pt_context *context;
    pt_jpeg_entropy *entropy;
    slot slots[PT_JPEG_MAX_UNIT_BLOCKS * DCTSIZE2];
    size_t sides[3];                /* of a block, in samples; less than 8 in a draft */
    size_t unit_width, unit_height; /* in pixels */

    const pt_jpeg_unit *units; /* decoded, and not yet transformed */
    size_t unit_count;
    uint64_t units_done;
    atomic_bool overflows;

    /* A ring of rows of units. Each has the samples of one component after those of another. */
    uint8_t *ring;
    size_t ring_rows, ring_row_bytes, pitch;
    size_t planes[3], blocks[PT_JPEG_MAX_UNIT_BLOCKS]; /* the offsets of their first samples */
};

static uint8_t *ring_row(const pt_jpeg_baseline *self, size_t unit_row) {
    return self->ring + unit_row % self->ring_rows * self->ring_row_bytes;
}

static const uint8_t *sample_row(const pt_jpeg_baseline *self, int component, size_t y) {
    size_t rows = component == LUMA ? self->unit_height : self->sides[BLUE];
    return ring_row(self, y / rows) + self->planes[component] + y % rows * self->pitch;
}

/* Products and sums wrap around at 16 bits, as in libjpeg. */
PT_INLINE void dequantize(const pt_jpeg_baseline *self, const pt_jpeg_unit *unit, int16_t *to) {
    for (const pt_jpeg_coefficient *from = unit->coefficients, *end = from + unit->count;
         from < end; from++) {
        const slot *where = &self->slots[from->index];
        to[where->place] = (int16_t)(from->value * where->step);
    }
    for (int block = 0, previous = -1; block < self->header->blocks_in_MCU; block++) {
        int component = self->header->MCU_membership[block];
        size_t dc = (size_t)DCTSIZE2 * block;
        int before = component == previous ? to[dc - DCTSIZE2]
                                           : unit->last_dc[component] * self->slots[dc].step;
        to[dc] = (int16_t)(to[dc] + (int16_t)before);
        previous = component;
    }
}

/* Upsampling takes a sample beyond the edge to be the same as the last one. */
static void repeat_column(const pt_jpeg_baseline *self, uint8_t *row, ptrdiff_t from,
                          ptrdiff_t to) {
    uint8_t *samples = row + self->planes[BLUE];
    for (size_t y = 0; y < 2 * self->sides[BLUE]; y++, samples += self->pitch)
        samples[to] = samples[from];
}

PT_JPEG_INLINE bool transform_pair(const int16_t *coefficients, size_t side,
                                   uint8_t *const samples[2], size_t pitch) {
    return side == 8   ? pt_jpeg_inverse(coefficients, 8, samples, pitch)
           : side == 4 ? pt_jpeg_inverse(coefficients, 4, samples, pitch)
           : side == 2 ? pt_jpeg_inverse(coefficients, 2, samples, pitch)
                       : pt_jpeg_inverse_mean(coefficients, samples);
}

/* The units lie side by side in the ring's `row`, from `column` on. */
PT_TARGET_AVX2 static void transform_group(pt_jpeg_baseline *self, const pt_jpeg_unit *units,
                                           size_t count, uint8_t *row, size_t column) {
    _Alignas(32) int16_t coefficients[GROUP_BLOCKS * DCTSIZE2];
    uint8_t *samples[GROUP_BLOCKS];
    size_t blocks = 0, unit_blocks = self->header->blocks_in_MCU;
    memset(coefficients, 0, count * unit_blocks * sizeof(JBLOCK));
    for (size_t i = 0; i < count; i++) {
        dequantize(self, &units[i], coefficients + blocks * DCTSIZE2);
        for (size_t block = 0; block < unit_blocks; block++) {
            size_t width =
                self->header->MCU_membership[block] == LUMA ? self->unit_width : self->sides[BLUE];
            samples[blocks++] = row + self->blocks[block] + (column + i) * width;
        }
    }
    /* An odd block makes a pair with itself. */
    if (blocks % 2) {
        samples[blocks] = samples[blocks - 1];
        memcpy(coefficients + blocks * DCTSIZE2, coefficients + (blocks - 1) * DCTSIZE2,
               sizeof(JBLOCK));
    }
    /* Blocks differ in size only at 4:2:0, where they come in pairs. */
    for (size_t i = 0, block = 0; i < blocks; i += 2) {
        if (!transform_pair(coefficients + i * DCTSIZE2, self->sides[block >= 4 ? BLUE : LUMA],
                            samples + i, self->pitch))
            self->overflows = true;
        block = block + 2 < unit_blocks ? block + 2 : 0;
    }
}

static bool has_halved_columns(const pt_jpeg_baseline *self) {
    return self->unit_width > self->sides[BLUE];
}

static void transform_units(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    pt_jpeg_baseline *self = user;
    size_t across = self->header->MCUs_per_row, most = GROUP_BLOCKS / self->header->blocks_in_MCU;
    for (size_t count; first < end; first += count) {
        size_t column = (self->units_done + first) % across;
        uint8_t *row = ring_row(self, (self->units_done + first) / across);
        count = pt_min(pt_min(end - first, across - column), most);
        transform_group(self, self->units + first, count, row, column);
        if (!has_halved_columns(self))
            continue;
        ptrdiff_t width = self->header->comp_info[BLUE].downsampled_width;
        if (column == 0)
            repeat_column(self, row, 0, -1);
        if (column + count == across)
            repeat_column(self, row, width - 1, width);
    }
}

/* Fills the ring down to the row of units that holds row `y` of the pixels. */
static bool transform_down_to(pt_jpeg_baseline *self, uint64_t y) {
    uint64_t end = (y / self->unit_height + 1) * self->header->MCUs_per_row;
    while (self->units_done < end) {
        if (!self->unit_count)
            self->unit_count = pt_jpeg_entropy_next(self->entropy, &self->units);
        size_t count = pt_min(self->unit_count, end - self->units_done);
        pt_parallel_ranges(self->context, count, self->header->blocks_in_MCU * sizeof(JBLOCK),
                           transform_units, self);
        if (!count || self->overflows)
            return false;
        self->units += count;
        self->unit_count -= count;
        self->units_done += count;
    }
    return true;
}

PT_TARGET_AVX2 static void make_rgb_row(const pt_jpeg_baseline *self, size_t y, uint8_t *pixels) {
    size_t width = self->header->output_width, near = y, far = y;
    bool is_halved = has_halved_columns(self);
    /* At an eighth of the size, libjpeg only repeats samples. */
    __m256i pairs = self->sides[LUMA] > 1
                        ? PT_JPEG_TWICE(0, 1, 2, 1, 1, 2, 3, 2, 2, 3, 4, 3, 3, 4, 5, 4)
                        : PT_JPEG_TWICE(1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4);
    __m256i rounding = _mm256_set1_epi32(8 << 16 | 4);
    if (self->unit_height > self->sides[BLUE]) {
        near = y / 2;
        far = (y % 2 ? pt_min(y + 1, self->header->output_height - 1) : y - (y > 0)) / 2;
        rounding = _mm256_set1_epi32(7 << 16 | 8);
    }
    const uint8_t *luma = sample_row(self, LUMA, y);
    const uint8_t *blue = sample_row(self, BLUE, near), *far_blue = sample_row(self, BLUE, far);
    const uint8_t *red = sample_row(self, RED, near), *far_red = sample_row(self, RED, far);
    uint8_t last[3 * STRIP_PIXELS];
    size_t whole = width - width % STRIP_PIXELS;
    for (size_t x = 0; x < width; x += STRIP_PIXELS) {
        uint8_t *to = x < whole ? pixels + 3 * x : last;
        if (is_halved)
            pt_jpeg_to_rgb(pt_jpeg_widen(luma + x, 0),
                           pt_jpeg_upsample(blue + x / 2, far_blue + x / 2, pairs, rounding),
                           pt_jpeg_upsample(red + x / 2, far_red + x / 2, pairs, rounding), to);
        else
            pt_jpeg_to_rgb(pt_jpeg_widen(luma + x, 0), pt_jpeg_widen(blue + x, CENTERJSAMPLE),
                           pt_jpeg_widen(red + x, CENTERJSAMPLE), to);
    }
    memcpy(pixels + 3 * whole, last, 3 * (width - whole));
}

typedef struct row_job {
    const pt_jpeg_baseline *self;
    uint64_t top;
    uint8_t *pixels;
    size_t pitch;
} row_job;

static void make_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const row_job *job = user;
    const pt_jpeg_baseline *self = job->self;
    for (size_t i = first; i < end; i++) {
        uint8_t *pixels = job->pixels + i * job->pitch;
        if (self->header->num_components == 1)
            memcpy(pixels, sample_row(self, LUMA, job->top + i), self->header->output_width);
        else
            make_rgb_row(self, job->top + i, pixels);
    }
}

bool pt_jpeg_baseline_read(pt_jpeg_baseline *self, uint64_t top, uint64_t rows, uint8_t *pixels,
                           size_t pitch) {
    const struct jpeg_decompress_struct *header = self->header;
    /* Upsampling looks one row up and one down, so the ring keeps a row of units for each. */
    uint64_t most = (self->ring_rows - 2) * self->unit_height;
    for (uint64_t done = 0, count; done < rows; done += count) {
        count = pt_min(rows - done, most);
        if (!transform_down_to(self, pt_min(top + done + count, header->output_height - 1)))
            return false;
        pt_parallel_ranges(self->context, count,
                           (size_t)header->output_width * header->num_components, make_rows,
                           &(row_job){self, top + done, pixels + done * pitch, pitch});
    }
    return true;
}

/* libjpeg upsamples an image of four columns or fewer in another way. */
static bool is_usual(j_decompress_ptr header) {
    if (jpeg_has_multiple_scans(header) || header->arith_code || header->output_width <= 4 ||
        header->max_h_samp_factor > 2 || header->max_v_samp_factor > header->max_h_samp_factor)
        return false;
    for (int i = 0; i < header->num_components; i++) {
        const jpeg_component_info *part = &header->comp_info[i];
        if (header->cur_comp_info[i] != part || ((i != LUMA || header->num_components == 1) &&
                                                 part->h_samp_factor * part->v_samp_factor > 1))
            return false;
    }
    return header->jpeg_color_space == JCS_GRAYSCALE || header->jpeg_color_space == JCS_YCbCr;
}

static void lay_out_units(pt_jpeg_baseline *self) {
    const struct jpeg_decompress_struct *header = self->header;
    size_t side = DCTSIZE * header->scale_num / header->scale_denom;
    self->unit_width = side * header->max_h_samp_factor;
    self->unit_height = side * header->max_v_samp_factor;
    /* In a draft, a larger transform takes the place of upsampling where it can. */
    self->sides[LUMA] = side;
    self->sides[BLUE] = self->sides[RED] = pt_min(self->unit_height, DCTSIZE);
    /* An odd number of cache lines keeps the rows of a block in different sets of the cache. */
    self->pitch = (pt_round_up(header->output_width, MARGIN) + (size_t)2 * MARGIN) | MARGIN;
    uint8_t places[DCTSIZE2];
    pt_jpeg_zigzag(places);
    for (size_t component = 0, block = 0; component < (size_t)header->num_components; component++) {
        const jpeg_component_info *part = &header->comp_info[component];
        size_t across = part->h_samp_factor, down = part->v_samp_factor;
        self->planes[component] = self->ring_row_bytes + MARGIN;
        self->ring_row_bytes += self->sides[component] * down * self->pitch;
        for (size_t i = 0; i < across * down; i++, block++) {
            self->blocks[block] = self->planes[component] +
                                  self->sides[component] * (i / across * self->pitch + i % across);
            for (size_t rank = 0; rank < DCTSIZE2; rank++)
                self->slots[block * DCTSIZE2 + rank] = (slot){
                    block * DCTSIZE2 + places[rank], part->quant_table->quantval[places[rank]]};
        }
    }
}

pt_jpeg_baseline *pt_jpeg_baseline_new(j_decompress_ptr header, const pt_contents *contents,
                                       uint64_t offset, pt_error **error) {
    pt_jpeg_baseline *self = pt_simd_level() >= PT_SIMD_AVX2 && is_usual(header)
                                 ? pt_alloc_zeroed(1, sizeof *self, error)
                                 : NULL;
    if (!self)
        return NULL;
    self->header = header;
    self->context = contents->context;
    lay_out_units(self);
    /* The ring holds a band of pixels, unless most of it would be margins. */
    size_t width = pt_max(header->output_width, self->pitch / 2);
    size_t unit_row_bytes = self->unit_height * width * header->num_components;
    self->ring_rows = 2 + pt_min(pt_divide_up(pt_context_band_bytes(self->context), unit_row_bytes),
                                 header->MCU_rows_in_scan);
    self->ring = pt_alloc(self->ring_rows, self->ring_row_bytes, error);
    self->entropy = self->ring ? pt_jpeg_entropy_new(header, contents, offset, error) : NULL;
    if (!self->entropy)
        pt_jpeg_baseline_free(&self);
    return self;
}

void pt_jpeg_baseline_free(pt_jpeg_baseline **baseline) {
    pt_jpeg_baseline *self = *baseline;
    if (!self)
        return;
    pt_jpeg_entropy_free(&self->entropy);
    pt_free(self->ring);
    pt_free(self);
    *baseline = NULL;
}

#else

pt_jpeg_baseline *pt_jpeg_baseline_new(j_decompress_ptr header, const pt_contents *contents,
                                       uint64_t offset, pt_error **error) {
    (void)header, (void)contents, (void)offset, (void)error;
    return NULL;
}

void pt_jpeg_baseline_free(pt_jpeg_baseline **baseline) {
    (void)baseline;
}

bool pt_jpeg_baseline_read(pt_jpeg_baseline *self, uint64_t top, uint64_t rows, uint8_t *pixels,
                           size_t pitch) {
    (void)self, (void)top, (void)rows, (void)pixels, (void)pitch;
    return false;
}

#endif
