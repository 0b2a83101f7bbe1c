"""Turn an OpenCL source into a C pt_program: SOURCE OUTPUT DEPFILE.

Quoted includes are relative to the source's folder, and are inlined once each.
"""

import re
import sys
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')


def inlined(path: Path, root: Path, seen: list[Path]) -> str:
    if path in seen:
        return ""
    seen.append(path)
    name = path.relative_to(root)
    parts = [f'#line 1 "{name}"\n']
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            parts += [inlined(root / match[1], root, seen), f'#line {number + 1} "{name}"\n']
        else:
            parts.append(line + "\n")
    return "".join(parts)


def main(source: Path, output: Path, depfile: Path) -> None:
    seen: list[Path] = []
    text = inlined(source, source.parent, seen).encode() + b"\0"
    rows = (",".join(map(str, text[at : at + 32])) for at in range(0, len(text), 32))
    body = ",\n".join(rows)
    output.write_text(
        "#include <pixtally/kernel.h>\n"
        f"static const unsigned char text[] = {{\n{body}}};\n"
        f'const pt_program pt_program_{source.stem} = {{"{source.stem}", (const char *)text}};\n'
    )
    names = [str(path).replace(" ", "\\ ") for path in [output, *seen]]
    depfile.write_text(f"{names[0]}: {' '.join(names[1:])}\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
