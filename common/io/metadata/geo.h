/* GeoTIFF: where the pixels lie on the Earth, and what GDAL knows of their values. */
#ifndef PT_IO_GEO_H
#define PT_IO_GEO_H

#include "io/metadata/change.h"

bool pt_geo_is_present(const pt_fields *fields);

/* Leaves the meaning as it is unless the fields give one transform for the whole picture. */
void pt_geo_read(const pt_fields *fields, pt_meaning *meaning);

/* Gives a coordinate system as well-known text, unless the fields have one. */
bool pt_geo_set_system(pt_fields *fields, const char *text, pt_error **error);

/* Makes tiepoints and the like refer to a new grid. What cannot follow is removed. */
void pt_geo_move(pt_fields *fields, pt_transform to_input);
bool pt_geo_correct(pt_fields *fields, const pt_change *change, const pt_meaning *meaning,
                    pt_error **error);

/* Whether GDAL or another geographic program wrote these. */
bool pt_gdal_is_present(const pt_fields *fields);

/* The value that a sample of that type holds in its place. */
double pt_nodata_round(double value, pt_type type);

/* As GDAL takes the text for samples of that type. False if it is NULL or no number. */
bool pt_gdal_parse_nodata(const char *text, pt_type type, double *value);
bool pt_nodata_is_same(const pt_meaning *a, const pt_meaning *b);

/* Copies the scales, offsets and units of the bands, without which their values mean nothing. */
bool pt_gdal_copy_calibration(pt_fields *to, const pt_fields *from, pt_error **error);
bool pt_gdal_correct(pt_fields *fields, const pt_change *change, pt_type type,
                     const pt_meaning *meaning, pt_error **error);

#endif
