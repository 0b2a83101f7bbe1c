"""Golden images of the filters for objects."""

import numpy as np
from scipy import ndimage
from skimage.morphology import remove_small_objects

from golden.recipes import TEXT

INK = TEXT <= 110
LABELS, COUNT = ndimage.label(INK, np.ones((3, 3)))
MASK = "threshold --value 110 --objects dark then"

RECIPES = {
    "label.npy": (f"{MASK} label text.npy", lambda: LABELS),
    "measure.npy": (f"{MASK} label then measure --summary text.npy", lambda: [[COUNT, INK.sum()]]),
    "despeckle.png": (
        f"{MASK} despeckle --max-area 5 text.npy",
        lambda: remove_small_objects(INK, 6, connectivity=2) * 255,
    ),
}
