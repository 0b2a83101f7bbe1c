"""Redact Faces: selects the faces, lets the user mend the selection, and covers it for good."""

from typing import Any

from gi.repository import Gegl, Gimp

from .procedure import Call, Failure, Procedure, add_choice, counted, one_undo
from .workspace import Workspace, area_of, has_filters, read, within

MARGIN = 0.1  # of a face's size on each side, as in the command
COVER_FORMAT = "R'G'B'A float"


def select_faces(call: Call) -> int:
    """Adds them to the selection."""
    layer, area = call.layer, area_of(call.layer)
    is_deep = call.image.get_precision() != Gimp.Precision.U8_NON_LINEAR
    with Workspace("Looking for faces") as work:
        work.put_layer("picture.npy", layer, area, f"R'G'B'A {'u16' if is_deep else 'u8'}")
        Gimp.progress_update(0.3)
        faces = work.table("detect --model faces picture.npy")
    with one_undo(call.image):
        for face in faces:
            x, y, width, height = (int(face[key]) for key in ("x", "y", "width", "height"))
            across, down = round(width * MARGIN), round(height * MARGIN)
            corner = area.x + x - across, area.y + y - down
            size = width + 2 * across, height + 2 * down
            call.image.select_rectangle(Gimp.ChannelOps.ADD, *corner, *size)
    return len(faces)


def select_and_tell(call: Call) -> int:
    count = select_faces(call)
    call.tell(f"Found {counted(count, 'face')}.")
    return count


def make_cover(call: Call, area: Any) -> bytes:
    """Each separate part of the selection is covered like one face."""
    with Workspace("Covering the selection") as work:
        work.put_selection("selection.npy", call.image, area)
        work.put("picture.npy", read(call.layer, area, COVER_FORMAT), area, COVER_FORMAT)
        rows = ["x,y,width,height"]
        for part in work.table("measure selection.npy"):
            rows.append(",".join(part[key] for key in ("left", "top", "width", "height")))
        (work.folder / "boxes.csv").write_text("\n".join(rows) + "\n")
        options = f"--boxes boxes.csv --margin 0 --style {call['style']}"
        work.run(f"redact {options} picture.npy -o cover.npy")
        return work.get("cover.npy")


def selected_area(layer: Any) -> Any:
    touches, x, y, width, height = layer.mask_intersect()
    if not touches or Gimp.Selection.is_empty(layer.get_image()):
        raise Failure("Nothing on this layer is selected, so nothing was covered.")
    origin = area_of(layer)
    return Gegl.Rectangle.new(origin.x + x, origin.y + y, width, height)


def cover(call: Call) -> None:
    image, layer = call.image, call.layer
    selected_area(layer)
    with one_undo(image):
        # A filter may have moved the face, and a soft edge would let it shine through.
        if has_filters(layer):
            layer.merge_filters()
        Gimp.Selection.sharpen(image)
        area = selected_area(layer)
        pixels = make_cover(call, area)
        shadow = layer.get_shadow_buffer()
        shadow.set(within(layer, area), COVER_FORMAT, pixels)
        shadow.flush()
        # What was erased stays erased.
        locks = layer.has_alpha() and not layer.get_lock_alpha()
        if locks:
            layer.set_lock_alpha(True)
        layer.merge_shadow(True)
        if locks:
            layer.set_lock_alpha(False)
    layer.update(0, 0, layer.get_width(), layer.get_height())


def check_paintable(call: Call) -> None:
    if call.layer.is_group() or call.layer.get_lock_content():
        raise Failure("A group or a locked layer cannot be covered. Select a plain layer.")
    kinds = Gimp.ChannelType
    colors = [kinds.RED, kinds.GREEN, kinds.BLUE] if call.layer.is_rgb() else []
    colors += [kinds.GRAY] if call.layer.is_gray() else []
    if not all(map(call.image.get_component_active, colors)):
        raise Failure("Select all colors in the Channels dialog, or faces would show in the rest.")


def redact(call: Call) -> None:
    """A script's own selection is covered as it is."""
    check_paintable(call)
    if call.has_user:
        count = select_faces(call)
        Gimp.displays_flush()
        text = f'Found {counted(count, "face")} in "{call.layer.get_name()}". '
        text += "Some may be missed, so look at the picture. "
        text += "While this window is open, use any selection tool: with Shift to add, and with "
        text += "Ctrl to take away. What is selected will be covered for good."
        call.ask(text, "Co_ver", ["style"])
    elif Gimp.Selection.is_empty(call.image) and not select_faces(call):
        raise Failure("No face was found, so nothing was covered.")
    cover(call)


def add_style(handle: Any) -> None:
    add_choice(handle, "style", "Cover _with", {"pixelate": "Large pixels", "fill": "Black"})


PROCEDURES = [
    Procedure(
        "plug-in-pixtally-redact-faces",
        "Redact Faces...",
        "Privacy",
        "Select the faces for you to check, and then cover them for good",
        redact,
        add_style,
    ),
    Procedure(
        "plug-in-pixtally-select-faces",
        "Select Faces",
        "Privacy",
        "Add the faces to the selection",
        select_and_tell,
        counts="The number of faces",
    ),
]
