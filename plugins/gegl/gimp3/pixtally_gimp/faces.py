"""Redact Faces: selects the faces, lets the user mend the selection, and covers it for good."""

from array import array
from typing import Any

from gi.repository import Gegl, Gimp

from .procedure import Call, Failure, Procedure, add_choice, counted, one_undo
from .workspace import MASK, Workspace, area_of, has_filters, read, within

MARGIN = 0.1  # of a face's size on each side, as in the command
COVER_FORMAT = "R'G'B'A float"
ALL_OR_NOTHING = bytes([0] + [255] * 255)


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


def make_cover(call: Call, layer: Any, area: Any) -> bytes:
    """Each separate part of the selection is covered like one face."""
    with Workspace("Covering the selection") as work:
        work.put_selection("selection.npy", call.image, area)
        work.put("picture.npy", read(layer, area, COVER_FORMAT), area, COVER_FORMAT)
        rows = ["x,y,width,height"]
        for part in work.table("measure selection.npy"):
            rows.append(",".join(part[key] for key in ("left", "top", "width", "height")))
        (work.folder / "boxes.csv").write_text("\n".join(rows) + "\n")
        options = f"--boxes boxes.csv --margin 0 --style {call['style']}"
        work.run(f"redact {options} picture.npy -o cover.npy")
        return work.get("cover.npy")


def selected_area(drawable: Any) -> Any:
    """None if nothing of it is selected."""
    touches, x, y, width, height = drawable.mask_intersect()
    if not touches or Gimp.Selection.is_empty(drawable.get_image()):
        return None
    origin = area_of(drawable)
    return Gegl.Rectangle.new(origin.x + x, origin.y + y, width, height)


def family_of(layer: Any) -> list[Any]:
    """The layer, and if it is a group, all that lie in it, hidden ones too."""
    children = layer.get_children() if layer.is_group() else []
    return [layer, *(each for child in children for each in family_of(child))]


def replace_selected(drawable: Any, area: Any, babl: str, pixels: bytes) -> None:
    shadow = drawable.get_shadow_buffer()
    shadow.set(within(drawable, area), babl, pixels)
    shadow.flush()
    drawable.merge_shadow(True)
    drawable.update(0, 0, drawable.get_width(), drawable.get_height())


def cover_layer(call: Call, layer: Any, area: Any) -> None:
    """What was erased stays erased. The rest turns opaque, as shades of alpha can draw a face."""
    pixels = make_cover(call, layer, area)
    if not layer.has_alpha():
        replace_selected(layer, area, COVER_FORMAT, pixels)
        return
    alpha, was_locked = read(layer, area, "Y'A u8")[1::2], layer.get_lock_alpha()
    layer.set_lock_alpha(True)
    replace_selected(layer, area, COVER_FORMAT, pixels)
    if alpha != alpha.translate(ALL_OR_NOTHING):
        samples = array("f", pixels)
        samples[3::4] = array("f", map(bool, alpha))
        layer.set_lock_alpha(False)
        replace_selected(layer, area, COVER_FORMAT, samples.tobytes())
    layer.set_lock_alpha(was_locked)


def cover_mask(mask: Any, area: Any) -> None:
    """A mask that was made from the picture draws the face on the cover."""
    shades = read(mask, area, MASK)
    if shades != shades.translate(ALL_OR_NOTHING):
        replace_selected(mask, area, MASK, shades.translate(ALL_OR_NOTHING))


def cover(call: Call) -> None:
    image, family = call.image, family_of(call.layer)
    if not selected_area(call.layer):
        raise Failure("Nothing on this layer is selected, so nothing was covered.")
    with one_undo(image):
        # A filter may have moved the face, and a soft edge would let it shine through.
        for layer in family:
            if has_filters(layer) and not layer.is_group() and selected_area(layer):
                layer.merge_filters()
        Gimp.Selection.sharpen(image)
        if not selected_area(call.layer):
            raise Failure("The selection is too faint, so nothing was covered.")
        for layer in family:
            area = selected_area(layer)
            if area and not layer.is_group():
                cover_layer(call, layer, area)
            if area and layer.get_mask():
                cover_mask(layer.get_mask(), area)


def check_paintable(call: Call) -> None:
    parent = call.layer.get_parent()
    holders = family_of(call.layer)
    while parent:
        holders.append(parent)
        parent = parent.get_parent()
    for layer in holders:
        if layer.get_lock_content():
            raise Failure(f'Unlock the pixels of "{layer.get_name()}" first. Nothing was covered.')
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
