/* The fields that say how a page's pixels are stored. */
#include "io/rendition.h"
#include "io/tiff/write.h"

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

bool pt_tiff_describe_channels(pt_fields *fields, const pt_tiff_coding *coding,
                               const pt_meaning *meaning, const pt_metadata *metadata,
                               pt_error **error) {
    const pt_format *format = &coding->format;
    const pt_bytes *known = &metadata->band_extras, *palette = &metadata->palette;
    size_t count = known->size                 ? known->size / sizeof(uint16_t)
                   : format->color == PT_BANDS ? format->channels - 1
                                               : format->alpha;
    uint16_t photometric = pt_palette_fits(metadata, format->type) ? PHOTOMETRIC_PALETTE
                           : metadata->min_is_white                ? PHOTOMETRIC_MINISWHITE
                           : known->size                           ? metadata->band_photometric
                                                                   : coding->photometric;
    if (!set_shorts(fields, TIFFTAG_PHOTOMETRIC, 1, photometric, error) ||
        !describe_white(fields, format, meaning->white, error) ||
        (palette->size && !pt_fields_set(fields, TIFFTAG_COLORMAP, PT_FIELD_SHORT,
                                         palette->size / sizeof(uint16_t), palette->data, error)))
        return false;
    if (!count)
        return true;
    uint16_t *extras =
        pt_fields_set(fields, TIFFTAG_EXTRASAMPLES, PT_FIELD_SHORT, count, known->data, error);
    if (extras && format->alpha && meaning->channels_after_alpha < count)
        extras[count - 1 - meaning->channels_after_alpha] = EXTRASAMPLE_UNASSALPHA;
    return extras != NULL;
}

bool pt_tiff_describe_storage(pt_fields *fields, const pt_tiff_coding *coding, uint64_t width,
                              unsigned bits, uint64_t strip_rows, pt_error **error) {
    static const uint32_t full_range[] = {0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1};
    const pt_format *format = &coding->format;
    const uint32_t longs[][2] = {{TIFFTAG_IMAGEWIDTH, width},
                                 {TIFFTAG_IMAGELENGTH, format->height},
                                 {TIFFTAG_ROWSPERSTRIP, strip_rows}};
    /* A tag, its count and its value. */
    const uint16_t shorts[][3] = {
        {TIFFTAG_BITSPERSAMPLE, format->channels, bits},
        {TIFFTAG_SAMPLEFORMAT, format->channels, coding->sample_format},
        {TIFFTAG_SAMPLESPERPIXEL, 1, format->channels},
        {TIFFTAG_COMPRESSION, 1, coding->compression},
        {TIFFTAG_PLANARCONFIG, 1, PLANARCONFIG_CONTIG},
        {TIFFTAG_PREDICTOR, coding->predictor != PREDICTOR_NONE, coding->predictor},
        {TIFFTAG_YCBCRSUBSAMPLING, coding->subsampling ? 2 : 0, coding->subsampling},
    };
    for (size_t i = 0; i < PT_COUNT(longs); i++)
        if (!pt_fields_set(fields, longs[i][0], PT_FIELD_LONG, 1, &longs[i][1], error))
            return false;
    for (size_t i = 0; i < PT_COUNT(shorts); i++)
        if (shorts[i][1] && !set_shorts(fields, shorts[i][0], shorts[i][1], shorts[i][2], error))
            return false;
    size_t strips = pt_divide_up(format->height, strip_rows);
    return (!coding->subsampling || pt_fields_set(fields, TIFFTAG_REFERENCEBLACKWHITE,
                                                  PT_FIELD_RATIONAL, 6, full_range, error)) &&
           pt_fields_set(fields, TIFFTAG_STRIPOFFSETS, PT_FIELD_LONG8, strips, NULL, error) &&
           pt_fields_set(fields, TIFFTAG_STRIPBYTECOUNTS, PT_FIELD_LONG8, strips, NULL, error);
}
