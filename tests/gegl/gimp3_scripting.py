"""Short names for the scripts that the tests run inside GIMP 3."""

from gi.repository import Gegl, Gimp, Gio

Ops = Gimp.ChannelOps


def load(name):
    image = Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(name))
    return image, image.get_layers()[-1]


def save(image, name):
    assert Gimp.file_save(Gimp.RunMode.NONINTERACTIVE, image, Gio.File.new_for_path(name), None)


def export(image, name):
    """What the canvas shows."""
    copy = Gimp.Image.new_with_precision(
        image.get_width(), image.get_height(), image.get_base_type(), image.get_precision()
    )
    copy.insert_layer(Gimp.Layer.new_from_visible(image, copy, "visible"), None, 0)
    save(copy, name)


def export_channel(channel, name):
    buffer = channel.get_buffer()
    with open(name, "wb") as file:
        file.write(buffer.get(buffer.get_extent(), 1, "Y u8", Gegl.AbyssPolicy.NONE))


def set_all(config, values):
    for key, value in values.items():
        config.set_property(key.replace("_", "-"), value)


def apply(layer, operation, merge=False, **values):
    effect = Gimp.DrawableFilter.new(layer, operation, "")
    set_all(effect.get_config(), values)
    effect.update()
    (layer.merge_filter if merge else layer.append_filter)(effect)


def call(name, image, layer, **values):
    """Returns the procedure's number, if any, or its error's text."""
    procedure = Gimp.get_pdb().lookup_procedure(f"plug-in-pixtally-{name}")
    config = procedure.create_config()
    if "file" in values:
        values["file"] = Gio.File.new_for_path(values["file"])
    set_all(config, {"run_mode": Gimp.RunMode.NONINTERACTIVE, "image": image, **values})
    config.set_core_object_array("drawables", [layer])
    result = procedure.run(config)
    if result.index(0) != Gimp.PDBStatusType.SUCCESS:
        return Gimp.get_pdb().get_last_error()
    return result.index(1) if result.length() > 1 else None


def add_layer(image, name):
    size = image.get_width(), image.get_height()
    kind = image.get_layers()[-1].type_with_alpha()
    layer = Gimp.Layer.new(image, name, *size, kind, 100, Gimp.LayerMode.NORMAL)
    image.insert_layer(layer, None, 0)
    return layer


def paint(layer, color, size, *points):
    Gimp.context_set_foreground(Gegl.Color.new(color))
    Gimp.context_set_brush_size(size)
    assert Gimp.pencil(layer, list(map(float, points)))
