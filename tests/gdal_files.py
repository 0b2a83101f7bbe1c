"""GDAL's view of a file."""

from osgeo import gdal

gdal.UseExceptions()

UTM = [(33550, "d", 3, (10, 20, 0)), (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0)),
       (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633))]


def gdal_translate(source, target, options=""):
    gdal.Translate(str(target), str(source), options=options)


def gdal_info(path, options=""):
    return gdal.Info(str(path), options=f"-json {options}")


def gdal_mask(path):
    """Which pixels GDAL takes to be valid."""
    image = gdal.Open(str(path))
    return image.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0


def nodata_tag(value):
    return (42113, "s", 0, str(value))
