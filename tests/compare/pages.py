"""Seeded web pages, each with changes that a reviewer must see, and ways to render them."""

import random

FONTS = ["DejaVu Sans", "Nimbus Sans", "Nimbus Roman", "DejaVu Serif", "P052", "DejaVu Sans Mono"]
# Paper, ink, faint ink, lines and an accent.
THEMES = [
    ("#ffffff", "#111827", "#6b7280", "#d1d5db", (37, 99, 235)),
    ("#0f172a", "#e2e8f0", "#94a3b8", "#334155", (14, 140, 110)),
    ("#faf6ee", "#3b2f2f", "#857468", "#d9cdb8", (190, 70, 40)),
    ("#f3f4f6", "#374151", "#4b5563", "#c4c9d1", (124, 58, 200)),
    ("#1e1e1e", "#d4d4d4", "#9a9a9a", "#444444", (200, 110, 20)),
]
WORDS = (
    "order parcel river window garden signal amount review yellow market number station quick "
    "bridge payment travel method colour invoice before under with from and the of to balance"
).split()
ICONS = "M3 8l4 4 6-8", "M4 4l8 8M12 4l-8 8", "M3 8h10M8 3v10", "M3 6l5 5 5-5", "M3 11l5-5 5 5"
CHANGES = {
    "digit": "A digit",
    "like-digit": "A digit for a like one (3 and 8, 5 and 6, 0 and 8)",
    "small-digit": "A digit in small, faint print",
    "comma": "A comma for a full stop",
    "letter": "A letter for a like one (c and e, n and h)",
    "icon": "An icon",
    "color": "A button's colour",
    "shade": "A button's shade, by 16 levels",
    "ink": "The colour of a word",
    "bold": "A word in bold",
    "line": "A hairline is gone",
    "moved": "A button moved by 3 pixels",
    "row": "An inserted row",
}


def page(seed, change=None, shift=(0, 0)):
    """The body of a page, 720 pixels wide."""
    dice = random.Random(seed)
    font, size = FONTS[seed % len(FONTS)], dice.choice([12, 13, 14, 15, 16, 18])
    paper, ink, faint, line, accent = THEMES[seed % len(THEMES)]

    def either(name, usual, other):
        return other if change == name else usual

    def cell(name, usual, other):
        """Of a fixed width, so that the change moves nothing else and gives itself away."""
        style = f"display:inline-block;width:{0.33 if name == 'comma' else 0.62}em"
        return f"<span style='{style}'>{either(name, usual, other)}</span>"

    def words(count):
        return " ".join(dice.choices(WORDS, k=count))

    digit = cell("digit", *dice.sample("0123456789", 2))
    like = cell("like-digit", *dice.sample(dice.choice(["38", "56", "08"]), 2))
    small = cell("small-digit", *dice.sample("0123456789", 2))
    letter = cell("letter", *dice.sample(dice.choice(["ce", "nh"]), 2))
    icon = either("icon", *dice.sample(ICONS, 2))
    fill = either("color", accent, accent[1:] + accent[:1])
    fill = either("shade", fill, tuple(max(level - 16, 0) for level in fill))
    rows = [
        f"<tr><td>{words(2)}<td>{dice.randrange(10**5)}<td>{dice.random() * 900:.2f}"
        for _ in range(dice.randrange(3, 8))
    ]
    rows.insert(2, either("row", "", "<tr><td>late fee<td>40404<td>15.00"))
    bars = "".join(
        f"<circle cx={20 + 31.3 * i} cy={dice.uniform(8, 42)} r=4.5 fill='rgb{accent}'/>"
        for i in range(dice.randrange(20))
    )
    return f"""
    <style>
      body {{ margin: 0; background: {paper}; color: {ink}; font: {size}px/1.5 '{font}' }}
      main {{ padding: 16px; position: relative; left: {shift[0]}px; background: {paper};
              transform: {f"translate(0, {shift[1]}px)" if shift[1] else "none"} }}
      table {{ width: 100%; border-collapse: collapse; table-layout: fixed; font: inherit }}
      td {{ border-bottom: 1px solid {line}; padding: 4px; color: {ink} }}
      h1 {{ margin: 0; font-size: 1.7em }}
    </style>
    <main>
      <h1>{words(3).title()}</h1>
      <p>Total: $1{cell("comma", ",", ".")}2{digit}4 for 1{like}7 items, plan {letter}
        <svg width=16 height=16><path d='{icon}' fill=none stroke='{ink}' stroke-width=1.5 /></svg>
        <span style='background:rgb{fill};color:#fff;padding:7px 14px;border-radius:5px;
          position:relative;left:{either("moved", 0, 3)}px'>{words(1)}</span>
      <p style='border-top:1px solid {either("line", line, paper)};padding-top:8px'>
        {words(dice.randrange(5, 70))}
      <table>{"".join(rows)}</table>
      <svg width=680 height=50>{bars}</svg>
      <p><span style='color:{either("ink", ink, "#d03030")}'>{words(1)}</span> {words(3)}
        <span style='font-weight:{either("bold", 400, 700)}'>{words(1)}</span>
      <p style='font-size:11px;color:{faint}'>{words(4)} 20{small}1
    </main>"""
