"""info, devices and list, and all that is generated from the descriptors."""

import json
import re
import subprocess

import pytest

from paths import BUILD, PIXTALLY


@pytest.fixture
def filters(pixtally):
    return {entry["name"]: entry for entry in json.loads(pixtally("list", "--json").stdout)}


def test_info_reads_headers(pixtally, picture, tmp_path):
    picture("a.png", (5, 7, 4))
    picture("b.tif", (2, 3), "uint16", pages=2)
    (tmp_path / "bad.png").write_text("no image")
    one = json.loads(pixtally("info", "--json", "a.png").stdout)
    expected = dict(format="png", width=7, height=5, channels=4, type="u8", alpha=True, pages=1)
    assert expected.items() <= one.items()
    done = pixtally("info", "--json", "bad.png", "a.png", "b.tif", status=2)
    first, second = json.loads(done.stdout)
    assert first == one and "bad.png" in done.stderr
    assert second["pages"] == 2 and [page["bits"] for page in second["each_page"]] == [16, 16]
    printed = pixtally("info", "b.tif", "--page", 1).stdout
    assert printed.startswith("b.tif: page 1 of 2: tiff, 3 x 2, 1 channel (gray), u16")


def test_each_listed_device_can_be_named(pixtally, picture):
    picture("in.png")
    cpu, first, *_ = json.loads(pixtally("devices", "--json", "--threads", 3).stdout)
    assert (cpu["name"], cpu["threads"], first["index"]) == ("cpu", 3, 0)
    assert first["name"] in pixtally("devices").stdout
    done = pixtally("max-pool", "in.png", "-o", "out.png", "--device", 0, "--verbose")
    assert f"max-pool on {first['name']}" in done.stderr


def test_without_a_driver_the_cpu_remains(pixtally, picture, tmp_path):
    picture("in.png")
    (tmp_path / "none").mkdir()
    env = {"OCL_ICD_VENDORS": str(tmp_path / "none"), "OCL_ICD_FILENAMES": ""}
    done = pixtally("devices", "--json", env=env)
    assert [entry["name"] for entry in json.loads(done.stdout)] == ["cpu"]
    assert "OpenCL" in done.stderr
    line = ["max-pool", "in.png", "-o", "out.png"]
    assert pixtally(*line, env=env).stderr == ""
    assert "OpenCL" in pixtally(*line, "--device", "opencl", env=env, status=2).stderr


def test_list_shows_filters_and_models(pixtally, filters):
    text = pixtally("list").stdout
    assert all(name in text for name in [*filters, "spots", "skin"])
    assert "spots" in [model["name"] for model in filters["cascade"]["models"]]
    size = next(option for option in filters["max-pool"]["options"] if option["name"] == "size")
    assert (size["type"], size["default"]) == ("int", "2")


def test_help_covers_every_filter_and_option(pixtally, filters):
    overview = pixtally("--help").stdout
    assert pixtally(status=2).stderr == overview
    for name, entry in filters.items():
        assert f"\n  {name} " in overview
        text = pixtally(name, "--help").stdout
        assert text == pixtally("help", name).stdout
        assert max(map(len, text.splitlines())) <= 80
        for option in entry["options"]:
            assert option["type"] == "points" or f"\n  --{option['name']}" in text
    assert re.fullmatch(r"pixtally \d+\.\d+\.\d+\n", pixtally("--version").stdout)


def test_a_bad_plugin_is_a_warning(pixtally, tmp_path):
    (tmp_path / "broken.so").write_text("no library")
    done = pixtally("list", env={"PIXTALLY_PLUGIN_PATH": str(tmp_path)})
    assert "warning" in done.stderr and "broken.so" in done.stderr and "max-pool" in done.stdout


def test_the_man_page_is_clean_roff(filters):
    line = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / "cli/help/pixtally.1"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert all(f"pixtally {name} [OPTIONS]" in done.stdout for name in filters)


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("equ", ["equalize"]),
        ("--device cpu max-", ["max-pool"]),
        ("max-pool --si", ["--size"]),
        ("max-pool --size ", []),
        ("max-pool th", ["then"]),
        ("max-pool i", ["in.png"]),
        ("max-pool -o i", ["in.png"]),
        ("max-pool then su", ["sums"]),
        ("max-pool then sums --ax", ["--axis"]),
        ("sums --axis ", ["columns", "rows"]),
        ("sums --axis = r", ["rows"]),
        ("sums --device c", ["cpu"]),
        ("cascade --model sk", ["skin"]),
        ("info --sk", []),
    ],
)
def test_bash_completion(picture, tmp_path, typed, offered):
    picture("in.png")
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _pixtally; '
    script += 'echo "${COMPREPLY[@]}"'
    line = ["bash", "-c", script, BUILD / "cli/help/pixtally", PIXTALLY, *typed.split(" ")]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == offered and done.stderr == ""
