"""What the procedures share: their description, their call, and their dialog."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from gi.repository import Gimp, GLib, GObject

READWRITE = GObject.ParamFlags.READWRITE
STROKES_NAME = "Strokes"


class Failure(Exception):
    """Its text is for the user."""


class Cancelled(Exception):
    pass


def layer_below(layer: Any) -> Any:
    """The next one that is visible, or None."""
    parent, image = layer.get_parent(), layer.get_image()
    siblings = parent.get_children() if parent else image.get_layers()
    below = siblings[image.get_item_position(layer) + 1 :]
    return next((each for each in below if each.get_visible()), None)


@dataclass
class Call:
    handle: Any
    mode: Any
    image: Any
    drawables: list[Any]
    config: Any

    def __getitem__(self, name: str) -> Any:
        return self.config.get_property(name)

    @property
    def layer(self) -> Any:
        """The layer that is selected, or whose mask or strokes are."""
        chosen = self.drawables[0] if len(self.drawables) == 1 else None
        if chosen and chosen.is_layer_mask():
            return Gimp.Layer.from_mask(chosen)
        if not chosen or not chosen.is_layer():
            raise Failure("Select one layer first.")
        if chosen.get_name() != STROKES_NAME:
            return chosen
        if not layer_below(chosen):
            raise Failure("Put the layer of strokes above the picture.")
        return layer_below(chosen)

    @property
    def asks(self) -> bool:
        return bool(self.mode == Gimp.RunMode.INTERACTIVE)

    @property
    def has_user(self) -> bool:
        return bool(self.mode != Gimp.RunMode.NONINTERACTIVE)

    def tell(self, message: str) -> None:
        if self.has_user:
            Gimp.message(message)

    def ask(self, text: str, button: str, names: list[str], extra: Any = None) -> None:
        """Shows the arguments under a text. `extra` makes one more widget."""
        from gi.repository import GimpUi, Gtk  # They are slow to load, and scripts need neither.

        GimpUi.init("pixtally")
        title = self.handle.get_menu_label().rstrip(".")
        dialog = GimpUi.ProcedureDialog.new(self.handle, self.config, title)
        dialog.set_ok_label(button)
        area = dialog.get_content_area()
        label = Gtk.Label(label=text, wrap=True, max_width_chars=52, xalign=0, margin=6)
        area.pack_start(label, False, False, 0)
        label.show()
        dialog.fill(names)
        if extra:
            area.pack_start(extra(), True, True, 0)
        accepted = dialog.run()
        dialog.destroy()
        if not accepted:
            raise Cancelled


@dataclass
class Procedure:
    name: str
    label: str
    task: str
    summary: str
    run: Callable[[Call], int | None]
    add_arguments: Callable[[Any], None] | None = None
    counts: str = ""  # what the number that it returns stands for

    def describe(self, handle: Any) -> None:
        handle.set_image_types("*")
        handle.set_sensitivity_mask(Gimp.ProcedureSensitivityMask.DRAWABLE)
        handle.set_menu_label(self.label)
        handle.add_menu_path(f"<Image>/Filters/Pixtally/{self.task}")
        handle.set_documentation(self.summary, self.summary, self.name)
        handle.set_attribution("Pixtally", "Pixtally", "")
        if self.add_arguments:
            self.add_arguments(handle)
        if self.counts:
            handle.add_int_return_value("count", "Count", self.counts, 0, 2**31 - 1, 0, READWRITE)


def add_choice(handle: Any, name: str, label: str, labels: dict[str, str]) -> None:
    """The first choice is the default."""
    choice = Gimp.Choice.new()
    for number, (nick, text) in enumerate(labels.items()):
        choice.add(nick, number, text, "")
    handle.add_choice_argument(name, label, label, choice, next(iter(labels)), READWRITE)


def add_file_to_save(handle: Any, label: str) -> None:
    save = Gimp.FileChooserAction.SAVE
    handle.add_file_argument("file", label, label, save, True, None, READWRITE)


def save_file(call: Call, data: bytes, suggestion: str) -> None:
    """Writes to the argument `file`, which a user chooses anew each time."""
    file = choose_file(suggestion) if call.has_user else call["file"]
    if not file:
        raise Failure("Name the file to save.")
    try:
        file.replace_contents(data, None, False, 0, None)
    except GLib.Error as error:
        raise Failure(error.message) from error


def choose_file(suggestion: str) -> Any:
    from gi.repository import GimpUi, Gtk

    GimpUi.init("pixtally")
    chooser = Gtk.FileChooserNative(title="Save", action=Gtk.FileChooserAction.SAVE)
    chooser.set_do_overwrite_confirmation(True)
    chooser.set_current_name(suggestion)
    if chooser.run() != Gtk.ResponseType.ACCEPT:
        raise Cancelled
    return chooser.get_file()


@contextmanager
def one_undo(image: Any) -> Iterator[None]:
    image.undo_group_start()
    try:
        yield
    finally:
        image.undo_group_end()


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
