"""TIFF files with GDAL's tag for the no-data value."""

import tifffile

NODATA_TAG = 42113


def save(path, image, nodata=None, photometric="minisblack", **options):
    tags = [] if nodata is None else [(NODATA_TAG, "s", 0, str(nodata), True)]
    if image.ndim == 3:
        options["planarconfig"] = "contig"
    tifffile.imwrite(path, image, extratags=tags, metadata=None, photometric=photometric, **options)


def load(path):
    """The samples, and the no-data value or None."""
    with tifffile.TiffFile(path) as file:
        tag = file.pages[0].tags.get(NODATA_TAG)
        return file.asarray(), tag and float(tag.value)
