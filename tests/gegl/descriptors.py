"""The filters' descriptors, read from the library as descriptor.h lays them out."""

import ctypes as c
from itertools import count, takewhile

from paths import BUILD

BOOL, INT, REAL, CHOICE, TEXT, SIZE, RANGE, IMAGE, POINTS, TABLE = range(10)
TYPES = "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64".split()
PARAM_NOT_ON_LAYERS = 1 << 3
MAKES_IMAGE, FOLDS, GENERATES, _, NOT_ON_LAYERS, PLOTS = (1 << bit for bit in range(6))


def fields(kind, names):
    return [(name, kind) for name in names.split()]


def until_null(fetch):
    return list(takewhile(bool, map(fetch, count())))


class Param(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        *fields(c.c_char_p, "_key title help placeholder"),
        *fields(c.c_uint32, "type flags"),
        *fields(c.c_char_p, "default_value layer_default"),
        *fields(c.c_double, "minimum maximum slider_minimum slider_maximum"),
        ("_choices", c.POINTER(c.c_char_p)),
    ]

    @property
    def key(self):
        return self._key.decode()

    @property
    def initial(self):
        """The text of its value on a layer, or "" if it is unset."""
        return (self.layer_default or self.default_value or b"").decode()

    @property
    def choices(self):
        return [x.decode() for x in until_null(self._choices.__getitem__)] if self._choices else []


class Descriptor(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        *fields(c.c_char_p, "_name title summary help"),
        ("_params", c.POINTER(c.POINTER(Param))),
        *fields(c.c_uint32, "flags types"),
    ]

    def takes(self, dtype):
        return dtype in TYPES and bool(self.types >> TYPES.index(dtype) & 1)

    @property
    def name(self):
        return self._name.decode()

    @property
    def every_param(self):
        return [p.contents for p in until_null(self._params.__getitem__)] if self._params else []

    @property
    def params(self):
        shown = [p for p in self.every_param if not p.flags & PARAM_NOT_ON_LAYERS]
        return [p for p in shown if p.type < POINTS]

    @property
    def aux(self):
        return next((p.key for p in self.params if p.type == IMAGE), None)


def on_layers():
    library = c.CDLL(str(BUILD / "common" / "libpixtally.so"))
    library.pt_descriptor_at.argtypes = [c.c_size_t]
    library.pt_descriptor_at.restype = c.POINTER(Descriptor)
    return [
        d.contents
        for d in until_null(library.pt_descriptor_at)
        if d.contents.flags & (MAKES_IMAGE | PLOTS)
        and not d.contents.flags & (NOT_ON_LAYERS | FOLDS | GENERATES)
    ]
