"""Registers the procedures, and turns their failures into GIMP's errors."""

from typing import Any

from gi.repository import Gegl, Gimp, GLib

from . import faces, measure, strokes
from .procedure import Call, Cancelled, Failure, Procedure

PROCEDURES = {p.name: p for p in (*strokes.PROCEDURES, *faces.PROCEDURES, *measure.PROCEDURES)}


def run(handle: Any, mode: Any, image: Any, drawables: Any, config: Any, ours: Procedure) -> Any:
    Gegl.init(None)
    Gimp.context_push()
    Gimp.context_set_feather(False)
    try:
        count = ours.run(Call(handle, mode, image, drawables, config))
    except Cancelled:
        return handle.new_return_values(Gimp.PDBStatusType.CANCEL, None)
    except (Failure, OSError) as failure:
        return handle.new_return_values(
            Gimp.PDBStatusType.EXECUTION_ERROR, GLib.Error(str(failure))
        )
    finally:
        Gimp.context_pop()
        Gimp.displays_flush()
    values = handle.new_return_values(Gimp.PDBStatusType.SUCCESS, None)
    if ours.counts:
        values.remove(1)
        values.insert(1, count)
    return values


class PlugIn(Gimp.PlugIn):  # type: ignore[misc]
    def do_set_i18n(self, _name: str) -> bool:
        return False

    def do_query_procedures(self) -> list[str]:
        return list(PROCEDURES)

    def do_create_procedure(self, name: str) -> Any:
        ours = PROCEDURES[name]
        handle = Gimp.ImageProcedure.new(self, name, Gimp.PDBProcType.PLUGIN, run, ours)
        ours.describe(handle)
        return handle


def main(arguments: list[str]) -> None:
    Gimp.main(PlugIn.__gtype__, arguments)
