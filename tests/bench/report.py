"""Writes tables into the performance page, and draws its chart from them."""

import math
import re
from html import escape

from setting import ROOT

PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "images" / "performance.svg"
CHARTED = {"files": "File to file, CPU", "cpu": "In memory, CPU", "gpu": "On the device, GPU"}


def markdown(table):
    columns = [key for key in table["rows"][0] if any(row[key] for row in table["rows"])]
    lines = [columns, ["---"] * len(columns)]
    lines += [[row[key] for key in columns] for row in table["rows"]]
    body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return f"Measured on: {table['device']}.\n\n{body}"


def section(name):
    return re.compile(rf"(<!-- table: {name} -->\n)(.*?)(<!-- end -->)", re.DOTALL)


def ratios(page, name):
    lines = [line for line in section(name).search(page)[2].splitlines() if line.startswith("|")]
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    rows = [dict(zip(cells[0], values)) for values in cells[2:]]
    return [row for row in rows if row["Ratio"] and row["Target"]]


def chart(page):
    def place(ratio):
        return round(400 + 70 * math.log2(max(ratio, 0.25) / 0.25) * 0.75, 1)

    marks, y = [], 44
    for name, title in CHARTED.items():
        y += 26
        marks.append(f'<text x="10" y="{y}" font-weight="bold">{title}</text>')
        for row in ratios(page, name):
            y += 18
            end, start = place(float(row["Ratio"][:-1])), place(1)
            target = place(float(row["Target"].split("x")[0]))
            color = "#c9782b" if "missed" in row["Target"] else "#2b76b9"
            marks += [
                f'<text x="390" y="{y}" text-anchor="end">{escape(row["Work"])}</text>',
                f'<rect x="{min(start, end)}" y="{y - 10}" width="{abs(end - start):.1f}" '
                f'height="12" fill="{color}"/>',
                f'<path d="M{target} {y - 12}v16" stroke="black" stroke-width="2"/>',
                f'<text x="{max(start, end, target) + 6}" y="{y}">{row["Ratio"]}</text>',
            ]
    axis = [
        f'<path d="M{place(ratio)} 50V{y + 8}" stroke="#ddd"/>'
        f'<text x="{place(ratio)}" y="44" text-anchor="middle">{ratio:g}x</text>'
        for ratio in (0.5, 1, 2, 4, 8, 16, 32, 64)
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="{y + 20}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            '<text x="10" y="20" font-size="14">Speed as a multiple of the fastest peer. '
            "A black tick is the target; orange bars miss it.</text>",
            *axis,
            *marks,
            "</svg>\n",
        ]
    )


def write(tables):
    page = PAGE.read_text()
    for name, table in tables.items():
        page, found = section(name).subn(lambda old: old[1] + markdown(table) + old[3], page)
        assert found == 1, f"{PAGE} has no place for the table {name}"
    PAGE.write_text(page)
    CHART.write_text(chart(page))
