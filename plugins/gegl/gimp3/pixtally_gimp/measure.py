"""Measure: the objects, histogram or profile of a layer or selection, as CSV."""

import csv
import io
from typing import Any

from gi.repository import Gimp

from .procedure import READWRITE, Call, Failure, Procedure
from .procedure import add_choice, add_file_to_save, counted, save_file
from .workspace import Workspace, area_of

SUBJECTS = {
    "objects": "Objects",
    "histogram": "Histogram",
    "columns": "Profile: the average of each column",
    "rows": "Profile: the average of each row",
}
SHOWN_ROWS = 500


def command(call: Call, has_selection: bool) -> str:
    subject, mask = call["what"], " --mask selection.npy" * has_selection
    if subject == "histogram":
        return f"histogram --auto-range{mask} picture.npy"
    if subject != "objects":
        return f"sums --mean --axis {subject}{mask} picture.npy"
    label = "label" + " --split" * call["split"]
    if has_selection:
        # A soft edge counts where it is at least half selected.
        return f"threshold --value 127 then {label} then measure --image picture.npy selection.npy"
    return f"threshold --objects {call['objects']} then {label} then measure picture.npy"


def shorten(number: str) -> str:
    return f"{float(number):.5g}" if "." in number else number


def show_rows(view: Any, rows: list[list[str]]) -> None:
    from gi.repository import Gtk

    for column in view.get_columns():
        view.remove_column(column)
    store = Gtk.ListStore(*[str] * len(rows[0]))
    for row in rows[1:][:SHOWN_ROWS]:
        store.append(list(map(shorten, row)))
    view.set_model(store)
    for index, name in enumerate(rows[0]):
        cell = Gtk.CellRendererText(xalign=1)
        view.append_column(Gtk.TreeViewColumn(name.replace("_", " "), cell, text=index))


def make_preview(call: Call, measure: Any) -> Any:
    """The first rows, which follow the dialog's settings."""
    from gi.repository import Gtk

    view, summary = Gtk.TreeView(), Gtk.Label(xalign=0, wrap=True)
    window = Gtk.ScrolledWindow(min_content_width=560, min_content_height=220, child=view)
    box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=6, margin=6)
    box.pack_start(summary, False, False, 0)
    box.pack_start(window, True, True, 0)

    def refresh(*_: object) -> None:
        try:
            rows = list(csv.reader(io.StringIO(measure())))
        except Failure as failure:
            view.set_model(None)
            summary.set_text(str(failure))
            return
        show_rows(view, rows)
        text = counted(len(rows) - 1, "object" if call["what"] == "objects" else "row")
        is_cut = len(rows) - 1 > SHOWN_ROWS
        summary.set_text(text + f", of which the first {SHOWN_ROWS} are shown" * is_cut)

    refresh()
    watch = call.config.connect("notify", refresh)
    box.connect("destroy", lambda _: call.config.disconnect(watch))
    box.show_all()
    return box


def run(call: Call) -> int:
    layer, area = call.layer, area_of(call.layer)
    has_selection = not Gimp.Selection.is_empty(call.image)
    with Workspace("Measuring") as work:
        work.put_layer("picture.npy", layer, area)
        if has_selection:
            work.put_selection("selection.npy", call.image, area)

        def measure() -> str:
            return work.run(f"{command(call, has_selection)} --format csv")

        if call.asks:
            text = f'Measures the layer "{layer.get_name()}"'
            text += " within the selection, whose parts are the objects." if has_selection else "."
            names = ["what", "split"] if has_selection else ["what", "objects", "split"]
            call.ask(text, "Save as CS_V...", names, lambda: make_preview(call, measure))
        table = measure()
    save_file(call, table.encode(), f"{call['what']}.csv")
    return table.count("\n") - 1


def add_arguments(handle: Any) -> None:
    add_choice(handle, "what", "_Measure", SUBJECTS)
    add_choice(handle, "objects", "Ob_jects are", {"light": "Light", "dark": "Dark"})
    about = "Parts rounded objects that touch"
    handle.add_boolean_argument("split", "Separate _touching objects", about, False, READWRITE)
    add_file_to_save(handle, "CSV file")


PROCEDURES = [
    Procedure(
        "plug-in-pixtally-measure",
        "Measure...",
        "Measure",
        "List the objects, histogram or profile of the layer or selection, and save them as CSV",
        run,
        add_arguments,
        counts="The number of rows",
    )
]
