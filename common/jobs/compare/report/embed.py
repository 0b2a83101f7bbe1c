"""Join the report's parts into one page, as a C string: OUTPUT PAGE STYLE SCRIPT..."""

import sys
from pathlib import Path


def main(output: Path, page: Path, style: Path, *scripts: Path) -> None:
    text = page.read_bytes().replace(b"@STYLE@", style.read_bytes())
    text = text.replace(b"@SCRIPT@", b"\n".join(script.read_bytes() for script in scripts))
    body = ",\n".join(",".join(map(str, line)) for line in text.splitlines(keepends=True))
    output.write_text(f"const unsigned char compare_report_page[] = {{\n{body},0}};\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
