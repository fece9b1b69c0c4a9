"""Draws the times against the peers as an SVG bar chart."""

from collections.abc import Iterator
from html import escape

from harness import figure
from peers import Race

WIDTH, MARGIN, ROW = 860, 20, 24
PANELS = {"Train": 190, "Predict": 530}  # where each one's bars start
LONGEST_BAR = 215

# The chart paints its own background, since the page's theme may not be the system's.
STYLE = """
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --ours: #0969da; --peer: #afb8c1 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --ours: #4493f8; --peer: #57606a }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink, #1f2328) }
.paper { fill: var(--paper, #fff) }
.head, text.ours { font-weight: 600 }
.faint { fill: var(--faint, #59636e) }
rect.ours { fill: var(--ours, #0969da) }
rect.peer { fill: var(--peer, #afb8c1) }
"""


def text(x: float, y: float, content: str, kind: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{kind}">{escape(content)}</text>'


def draw_race(race: Race, top: int) -> Iterator[str]:
    """Its bars share one linear scale, from zero."""
    times = {name: (job.train.seconds, job.predict.seconds) for name, job in race.jobs.items()}
    ours = next(iter(times.values()))
    scale = LONGEST_BAR / max(map(max, times.values()))
    yield text(MARGIN, top, race.title, "faint")
    for place, (name, pair) in enumerate(times.items(), 1):
        y, kind = top + place * ROW, "ours" if place == 1 else "peer"
        yield text(MARGIN, y, name, kind)
        for x, seconds, mine in zip(PANELS.values(), pair, ours, strict=True):
            length = seconds * scale
            label = f"{figure(seconds)} s" + (
                f" ({seconds / mine:.{int(seconds < 10 * mine)}f}×)" if place > 1 else ""
            )
            yield f'<rect x="{x}" y="{y - 13}" width="{length:.1f}" height="17" class="{kind}"/>'
            yield text(x + length + 6, y, label, kind)


def draw(races: list[Race], machine: str) -> str:
    y = MARGIN + 12
    shapes = [text(x, y, title, "head") for title, x in PANELS.items()]
    y += ROW
    for race in races:
        shapes += draw_race(race, y)
        y += (len(race.jobs) + 1) * ROW + 12
    caption = (
        f"Whole-process wall time; shorter is better. Each group has its own scale. {machine}."
    )
    height = y + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" role="img">',
            "<title>Seconds to train and to predict: bagwise and its peers</title>",
            f"<style>{STYLE}</style>",
            '<rect width="100%" height="100%" rx="8" class="paper"/>',
            *shapes,
            text(MARGIN, y, caption, "faint"),
            "</svg>\n",
        ]
    )
