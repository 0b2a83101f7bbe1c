"""Select by Strokes: trains a cascade on painted strokes, and selects what it finds."""

from typing import Any

from gi.repository import Gegl, Gimp

from .procedure import READWRITE, STROKES_NAME, Call, Failure, Procedure
from .procedure import add_choice, add_file_to_save, counted, layer_below, one_undo, save_file
from .workspace import MASK, Workspace, area_of, read, within

STROKES_FORMAT = "Y'A u8"
MODEL_PARASITE = "pixtally-model"
HOW_TO_PAINT = "Paint white on what you want and black on what you don't"


def looks_like_strokes(layer: Any) -> bool:
    """Mostly transparent, and over a picture."""
    if not layer.has_alpha() or not layer_below(layer):
        return False
    alpha = read(layer, area_of(layer), STROKES_FORMAT)[1::2]
    return alpha.count(0) > len(alpha) / 2


def find_layers(call: Call) -> tuple[Any, Any]:
    """The picture, and its strokes or None. Either of the two may be the selected layer."""
    chosen, strokes = call.layer, call.image.get_layer_by_name(STROKES_NAME)
    if not strokes and looks_like_strokes(chosen):
        return layer_below(chosen), chosen
    return chosen, strokes


def add_strokes_layer(image: Any, picture: Any) -> None:
    area = area_of(picture)
    kind = picture.type_with_alpha()
    mode = Gimp.LayerMode.NORMAL
    layer = Gimp.Layer.new(image, STROKES_NAME, area.width, area.height, kind, 100, mode)
    with one_undo(image):
        image.insert_layer(layer, picture.get_parent(), image.get_item_position(picture))
        layer.set_offsets(area.x, area.y)


def find(call: Call, picture: Any, strokes: Any) -> tuple[bytes, bytes, int]:
    """Returns the model, its mask and the number of objects."""
    area = area_of(picture)
    with Workspace("Learning from the strokes") as work:
        work.put_layer("picture.npy", picture, area)
        work.put_layer("strokes.npy", strokes, area, STROKES_FORMAT)
        Gimp.progress_update(0.2)
        work.run("train picture.npy --strokes strokes.npy -o model.json")
        Gimp.progress_set_text("Selecting")
        Gimp.progress_update(0.7)
        chain = f"cascade --model model.json --sensitivity={call['sensitivity']}"
        if call["min-area"]:
            chain += f" then label --min-area {call['min-area']} then threshold --value 0"
        work.run(f"{chain} picture.npy -o mask.npy")
        Gimp.progress_update(0.9)
        (summary,) = work.table("measure --summary mask.npy")
        model = (work.folder / "model.json").read_bytes()
        return model, work.get("mask.npy"), int(summary["count"])


def fill(drawable: Any, area: Any, mask: bytes) -> None:
    buffer = drawable.get_buffer()
    buffer.set(area, MASK, mask)
    buffer.flush()


def set_selection(image: Any, picture: Any, mask: bytes) -> None:
    black = Gegl.Color.new("black")
    channel = Gimp.Channel.new(image, "Found", image.get_width(), image.get_height(), 50, black)
    fill(channel, area_of(picture), mask)
    image.insert_channel(channel, None, 0)
    image.select_item(Gimp.ChannelOps.REPLACE, channel)
    image.remove_channel(channel)


def set_layer_mask(picture: Any, mask: bytes) -> None:
    if picture.get_mask():
        picture.remove_mask(Gimp.MaskApplyMode.DISCARD)
    layer_mask = picture.create_mask(Gimp.AddMaskType.BLACK)
    fill(layer_mask, within(picture, area_of(picture)), mask)
    picture.add_mask(layer_mask)
    picture.set_edit_mask(False)


def select(call: Call) -> int:
    image = call.image
    picture, strokes = find_layers(call)
    if not strokes:
        if not call.has_user:
            raise Failure(f'{HOW_TO_PAINT}, on a layer named "{STROKES_NAME}".')
        add_strokes_layer(image, picture)
        call.tell(f"{HOW_TO_PAINT}, on this new layer. Then choose Select by Strokes again.")
        return 0
    if call.asks:
        text = f'Finds in "{picture.get_name()}" what looks like the white strokes, and unlike '
        text += "the black ones. To improve on it, choose Select > None, paint more, and repeat."
        call.ask(text, "_Find", ["result", "sensitivity", "min-area"])
    model, mask, count = find(call, picture, strokes)
    selected = image.get_selected_layers()
    with one_undo(image):
        if call["result"] == "selection":
            set_selection(image, picture, mask)
        else:
            set_layer_mask(picture, mask)
        flags = Gimp.PARASITE_PERSISTENT | Gimp.PARASITE_UNDOABLE
        image.attach_parasite(Gimp.Parasite.new(MODEL_PARASITE, flags, model))
        image.set_selected_layers(selected)
    call.tell(f"Found {counted(count, 'object')}.")
    return count


def add_select_arguments(handle: Any) -> None:
    add_choice(handle, "result", "_Make a", {"selection": "Selection", "mask": "Layer mask"})
    about = "Above 0 finds more, and below 0 less"
    handle.add_double_argument("sensitivity", "S_ensitivity", about, -5, 5, 0, READWRITE)
    about = "Leaves out objects of fewer pixels"
    handle.add_int_argument("min-area", "Smallest ob_ject", about, 0, 10**8, 0, READWRITE)


def export(call: Call) -> None:
    parasite = call.image.get_parasite(MODEL_PARASITE)
    if not parasite:
        raise Failure("This image has no model yet. Use Select by Strokes first.")
    save_file(call, bytes(byte & 0xFF for byte in parasite.get_data()), "model.json")


PROCEDURES = [
    Procedure(
        "plug-in-pixtally-select-by-strokes",
        "Select by Strokes...",
        "Find Objects",
        "Select all that looks like what you have painted on",
        select,
        add_select_arguments,
        counts="The number of objects",
    ),
    Procedure(
        "plug-in-pixtally-export-model",
        "Export Strokes Model...",
        "Find Objects",
        "Save what Select by Strokes has learnt, for pixtally cascade",
        export,
        lambda handle: add_file_to_save(handle, "Model file"),
    ),
]
