/* The fields that say how a page's pixels are stored. */
#include "io/rendition.h"
#include "io/tiff/coding.h"

static bool set_shorts(pt_fields *fields, unsigned tag, size_t count, uint16_t value,
                       pt_error **error) {
    uint16_t *values = pt_fields_set(fields, tag, PT_FIELD_SHORT, count, NULL, error);
    for (size_t i = 0; values && i < count; i++)
        values[i] = value;
    return values != NULL;
}

/* Few programs read packed samples of an odd depth, so they stay widened and the white is stated.
 */
static bool describe_white(pt_fields *fields, const pt_format *format, double white,
                           pt_error **error) {
    if (white < 1 || white >= pt_type_maximum(format->type))
        return true;
    if (format->type == PT_U8 || format->type == PT_U16)
        return set_shorts(fields, TIFFTAG_MAXSAMPLEVALUE, format->channels, (uint16_t)white, error);
    double *values = pt_fields_set(fields, TIFFTAG_SMAXSAMPLEVALUE, PT_FIELD_DOUBLE,
                                   format->channels, NULL, error);
    for (size_t i = 0; values && i < format->channels; i++)
        values[i] = white;
    return values != NULL;
}

/* Of the source's palette, a packed page has only the entries that its bits can name. */
static bool describe_palette(pt_fields *fields, const pt_packing *packing, const pt_bytes *kept,
                             pt_error **error) {
    size_t entries = kept->size / sizeof(uint16_t) / 3;
    size_t count = packing ? (size_t)1 << packing->bits : entries;
    uint16_t *map = pt_fields_set(fields, TIFFTAG_COLORMAP, PT_FIELD_SHORT, 3 * count, NULL, error);
    for (size_t i = 0; map && i < 3 * count; i++)
        map[i] = packing && packing->palette.count
                     ? packing->palette.colors[i % count][i / count] * 257
                     : ((const uint16_t *)kept->data)[i / count * entries + i % count];
    return map != NULL;
}

bool pt_tiff_describe_channels(pt_fields *fields, const pt_tiff_coding *coding,
                               const pt_packing *packing, const pt_meaning *meaning,
                               const pt_metadata *metadata, pt_error **error) {
    const pt_format *format = &coding->format;
    const pt_bytes *known = &metadata->band_extras, *palette = &metadata->palette;
    size_t count = known->size                 ? known->size / sizeof(uint16_t)
                   : format->color == PT_BANDS ? format->channels - 1
                                               : format->alpha;
    uint16_t photometric = pt_palette_fits(metadata, format->type)  ? PHOTOMETRIC_PALETTE
                           : known->size && !metadata->min_is_white ? metadata->band_photometric
                                                                    : coding->photometric;
    bool has_palette = palette->size || (packing && packing->palette.count);
    if (!set_shorts(fields, TIFFTAG_PHOTOMETRIC, 1, photometric, error) ||
        (coding->bits >= 8 && !describe_white(fields, format, meaning->white, error)) ||
        (has_palette && !describe_palette(fields, packing, palette, error)))
        return false;
    if (!count)
        return true;
    uint16_t *extras =
        pt_fields_set(fields, TIFFTAG_EXTRASAMPLES, PT_FIELD_SHORT, count, known->data, error);
    if (extras && format->alpha && meaning->channels_after_alpha < count)
        extras[count - 1 - meaning->channels_after_alpha] = EXTRASAMPLE_UNASSALPHA;
    return extras != NULL;
}

bool pt_tiff_describe_blocks(pt_fields *fields, uint64_t width, uint64_t height,
                             const pt_format *block, bool tiled, pt_error **error) {
    const uint32_t longs[][2] = {{TIFFTAG_IMAGEWIDTH, width},
                                 {TIFFTAG_IMAGELENGTH, height},
                                 {tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, block->height},
                                 {TIFFTAG_TILEWIDTH, block->width}};
    for (size_t i = 0; i < PT_COUNT(longs) - !tiled; i++)
        if (!pt_fields_set(fields, longs[i][0], PT_FIELD_LONG, 1, &longs[i][1], error))
            return false;
    return true;
}

bool pt_tiff_describe_storage(pt_fields *fields, const pt_tiff_coding *coding, uint64_t width,
                              uint64_t height, pt_error **error) {
    static const uint32_t full_range[] = {0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1};
    const pt_format *format = &coding->format;
    /* A tag, its count and its value. */
    const uint16_t shorts[][3] = {
        {TIFFTAG_BITSPERSAMPLE, format->channels, coding->bits},
        {TIFFTAG_SAMPLEFORMAT, format->channels, coding->sample_format},
        {TIFFTAG_SAMPLESPERPIXEL, 1, format->channels},
        {TIFFTAG_COMPRESSION, 1, coding->compression},
        {TIFFTAG_PLANARCONFIG, 1, PLANARCONFIG_CONTIG},
        {TIFFTAG_PREDICTOR, coding->predictor != PREDICTOR_NONE, coding->predictor},
        {TIFFTAG_YCBCRSUBSAMPLING, coding->subsampling ? 2 : 0, coding->subsampling},
    };
    for (size_t i = 0; i < PT_COUNT(shorts); i++)
        if (shorts[i][1] && !set_shorts(fields, shorts[i][0], shorts[i][1], shorts[i][2], error))
            return false;
    return (!coding->subsampling || pt_fields_set(fields, TIFFTAG_REFERENCEBLACKWHITE,
                                                  PT_FIELD_RATIONAL, 6, full_range, error)) &&
           pt_tiff_describe_blocks(fields, width, height, format, coding->tiled, error);
}
