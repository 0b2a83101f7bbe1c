"""Point files as people save them."""

import numpy as np
import pytest

from paths import CASES

CLEAN = "x,y,weight\n0.5,1.5,2.25\n2,0,-1250.5\n"
EXPECTED = [[0, 0, -1250.5], [2.25, 0, 0]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.partition("\n")[2]

VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR and a last CRLF": CLEAN.replace("\n", ",a\r") + "\n",
    "no last line feed": CLEAN.strip(),
    "end-of-file mark": CLEAN + "\x1a",
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-16 pairs across reads": ("#" + "\U0001f600a" * 9000 + "\n" + CLEAN).encode("utf-16"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Latin-1 units": ("X (µm),Y [µm],Weight\n" + BODY).encode("latin-1"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": 'x,y,weight\n"0,5","1,5","2,25"\n2,0,"-1250,5"\n',
    "decimal commas without header": EUROPEAN.partition("\n")[2],
    "thousands": CLEAN.replace("-1250.5", '"-1,250.5"'),
    "European thousands": EUROPEAN.replace("-1250", "\u22121.250"),
    "spaced thousands": EUROPEAN.replace("1250", "1\u00a0250"),
    "sep line": "sep=;\n" + EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "aligned": "  x    y   weight\n 0.5  1.5 \t 2.25  \n 2    0  -1250.5\n",
    "units between spaces": "x (mm) z [mm] y (mm) weight (kg m)\n0.5 9 1.5 2.25\n2 9 0 -1250.5\n",
    "many comments and blank rows": "# setting\n\n" * 300 + EUROPEAN,
    "many comments and no header": "# setting\n" * 300 + BODY.replace(",", " "),
    "NumPy": "# x y weight\n5.0e-01 1.5e+00 2.25E+00\n+2. .0 -1.2505e3\n",
    "quotes": '"x","y","weight"\n"0.5","1.5","2.25"\n"2","0","-1250.5"\n',
    "case and order": "WEIGHT,Y,x\n2.25,1.5,0.5\n-1250.5,0,2\n",
    "other columns": ',x,note,y,weight\n0,0.5,"a, ""b""\n9,9",1.5,2.25\n1,2,5" nail,0,-1250.5\n',
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n \n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "comments": CLEAN.replace("\n", '\n# 7, "inch\n'),
    "colours": "color,x,y,weight\n#f00,0.5,1.5,2.25\n# red,1,1,1\n#note\n#000000,2,0,-1250.5\n",
    "colours and spaces": "color x y weight\n#f00 0.5 1.5 2.25\n#run 1 of 2 ok\nred 2 0 -1250.5\n",
    "numbered with #": "#;x;y;weight;note\n#1;0,5;1,5;2,25\n #2;2;0;-1250,5;last\n",
    "a row commented out": CLEAN + "#1,1,1\n",
    "title": "Beads in x and y, run 5\nExported,2024\n\n" + CLEAN,
    "title over spaces": "Beads in x and y\n" + CLEAN.replace(",", " "),
    "no header": BODY,
    "title and no header": "Beads,,\n" + BODY,
    "repeated header": CLEAN.replace("2.25\n", "2.25\n\ufeffx,y,weight\n"),
}


@pytest.fixture
def read(pixtally, tmp_path):
    """Accumulates the files, and returns the grid or, for a status of 2, the message."""

    def run(*contents, grid="3x2", status=0):
        names = [f"p{n}.csv" for n in range(len(contents))]
        for name, content in zip(names, contents):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        done = pixtally("accumulate", *names, "--grid", grid, "-o", "out.npy", status=status)
        return done.stderr if status else np.load(tmp_path / "out.npy").tolist()

    return run


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_result(read, variant):
    assert read(VARIANTS[variant]) == EXPECTED


def test_files_may_differ_in_form(read):
    forms = [VARIANTS[name] for name in ("case and order", "decimal commas", "UTF-16")]
    assert read(*forms) == (3 * np.array(EXPECTED)).tolist()
    assert "p1.csv: it has no column named weight" in read(CLEAN, "x,y\n0,0\n", status=2)
    assert "p1.csv: its columns are not those of p0.csv" in read("x,y\n0,0\n", CLEAN, status=2)


def test_the_case_of_the_hash_rows(read):
    text = (CASES / "hash-rows.csv").read_text()
    assert read(text, grid="4x4") == np.diag([0, 1, 1, 1]).tolist()


def test_standard_input(pixtally, tmp_path):
    pixtally("accumulate", "-", "--grid", "3x2", "-o", "out.npy", input=CLEAN)
    assert np.load(tmp_path / "out.npy").tolist() == EXPECTED


def test_a_header_alone_is_an_empty_grid(read):
    assert read("x,y\n") == [[0, 0, 0], [0, 0, 0]]


def test_without_a_header_a_volume_takes_z_third(read):
    assert read("0,0,1\n", grid="1x1x2") == [[[0]], [[1]]]
    assert read("0,0,1,7\n", grid="1x1x2") == [[[0]], [[7]]]


@pytest.mark.parametrize(
    "text, weight",
    [
        ("x,y,weight\n0,0,1.234\n", 1.234),
        ("x;y;weight\n0;0;1,234\n", 1.234),
        ('x,y,weight,tags\n0.5,0,1.234,"1,2"\n', 1.234),
        ("x;y;weight\n0.5;0;1.234\n", 1.234),
        ("x\ty\tweight\n0,5\t0\t1,234\n", 1.234),
        ("x;y;weight\n0;0;1.234\n0;0;1.000,5\n", 2234.5),
    ],
)
def test_the_file_settles_what_a_mark_means(read, text, weight):
    assert read(text, grid="1x1") == [[weight]]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("x;y\n1;1\n1.234;1\n", 'line 3: "1.234" in column x is ambiguous'),
        ("x;y\n0,5;1\n1.234;1\n", 'line 3: "1.234" in column x is ambiguous'),
        ("x\ty\n1\t1,234\n", 'line 2: "1,234" in column y is ambiguous'),
        ('x,y\n\n"1,234",1\n', 'line 3: "1,234" in column x is ambiguous'),
        ("x,y,host\n1.500,1,192.168.100.200\n", 'line 2: "1.500" in column x is ambiguous'),
        ("spot id x y area\n7 2 0 1\n", "line 2: there are fewer fields"),
        ("spot id x y area\n7 2 0 1 \r\n", "line 2: there are fewer fields"),
        ("Beads\n2;0\n1,1\n0,0\n", "line 2: its numbers are parted unlike"),
        ("x,y\n0,5,1,5\n", "line 2: there are more fields"),
        ("x,y\n1,1\n1\n", "line 3: column y has no value"),
        ("x,y,weight\n1,1,\n", "line 2: column weight has no value"),
        ("x,y\n1,abc\n", 'line 2: "abc"'),
        ("1,abc\n1,1\n", 'line 1: "abc"'),
        ("abc,1\n1,1\n", 'line 1: "abc"'),
        ("x,y\n#N/A,1\n", 'line 2: "#N/A"'),
        ("x;y\n#NV;1\n", 'line 2: "#NV"'),
        ("x,y\n1,1\n####,1\n", 'line 3: "####"'),
        ("id,x,y\n1,1,1\n#2,1,1\n", "line 3: this may be a point or a comment"),
        ("color,x,y\n#f00,1,abc\n", 'line 2: "abc"'),
        (CLEAN.encode("utf-16-be"), "no byte-order mark"),
        (CLEAN.encode("utf-16")[:-1], "it is not UTF-16LE"),
        ("x,y\n1,nan\n", "line 2"),
        ("x,y\n1,inf\n", "line 2"),
        ("x,y\n1,0x10\n", "line 2"),
        ("x,y\n1,1.2.3\n", "line 2"),
        ("x,y\n1,1e\n", "line 2"),
        ("x,y\n1,2 3\n", "line 2"),
        ("x,y\n1,1e999\n", "line 2: \"1e999\" in column y is too large"),
        ("x,y\n1,\x1b[2J\n", '"?[2J"'),
        ('x,y,note\n1,1,"a\nb"\n1,1,"open\n1,1,c\n', "line 4: a quote is never closed"),
        ("x,y,X\n1,1,1\n", "more than one column named x"),
        ("lon,lat\n1,1\n", "no column named x, only lon, lat"),
        ("1,2,3,4,5\n", "no header"),
        ("", "no points"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        pytest.param("x,y\n1,1\n" + "1" * 3000000, "line 3: the row is longer", id="long row"),
    ],
)
def test_bad_values_name_their_line(read, tmp_path, text, cause):
    message = read(text, status=2)
    assert "p0.csv: " in message and cause in message
    assert not (tmp_path / "out.npy").exists()


def test_numbers_are_correctly_rounded(read):
    random = np.random.default_rng(1)
    values = random.normal(size=10000) * 10.0 ** random.integers(-30, 30, 10000)
    texts = [form % v for v in values for form in ("%.17g", "%.18e", "%.6f", "%.25g")]
    halfway = random.integers(2**52, 2**53, 1000)
    texts += [f"{n}.5{tail}" for n in halfway for tail in ("", "01", "0000001")]
    texts += ["5e-324", "1.7976931348623157e308", "0.000000000000000000000012345678901234567"]
    rows = "".join(f"{x},0,{text}\n" for x, text in enumerate(texts))
    assert read("x,y,weight\n" + rows, grid=f"{len(texts)}x1") == [list(map(float, texts))]


def test_a_large_file_keeps_its_rows_and_line_numbers(read):
    text = "x,note,y\n" + '1,"two\nlines",1\n\n2,plain,0\n' * 200000
    assert read(text) == [[0, 0, 200000], [0, 200000, 0]]
    assert "line 800002: " in read(text + "1,,oops\n" + text + "?\n", status=2)
