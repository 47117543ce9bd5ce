"""The suite's rows as a table, and as the figure and tables of docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
HEADER = [
    "Call", "Case", "Through", "Size", "Time", "Cost", "When small", "Target", "Against peer",
    "Peak memory", "At 10× size: time, memory",
]  # fmt: skip


def number(value):
    if value >= 1e4:
        mantissa, exponent = f"{value:.1e}".split("e")
        return f"{mantissa.removesuffix('.0')}e{int(exponent)}"
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def duration(seconds):
    scale, unit = next(pair for pair in [(1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns")]
                       if seconds * pair[0] >= 1 or pair[1] == "ns")  # fmt: skip
    return f"{number(seconds * scale)} {unit}"


def closest_peer(row):
    """The fastest peer's name, and our time as a share of its time."""
    return max(row.peer_ratios.items(), key=lambda item: item[1], default=(None, None))


def share_of_target(row):
    """Above one where a target is missed; None without a target."""
    shares = [row.cost / row.target] if row.target else []
    if row.peer_target and row.peer_ratios:
        shares.append(closest_peer(row)[1] / row.peer_target)
    return max(shares, default=None)


def cells(row):
    peer, ratio = closest_peer(row)
    targets = [f"{number(row.target)} Y"] if row.target else []
    targets += [f"{row.peer_target:.2g}× peer"] if row.peer_target else []
    missed = " **missed**" if (share_of_target(row) or 0) > 1 else ""
    growth = [f"{value:.1f}×" for value in (row.time_growth, row.memory_growth) if value]
    return [
        row.call,
        row.case,
        row.interface,
        number(row.size),
        duration(row.seconds),
        f"{number(row.cost)} Y/{row.unit}",
        f"{number(row.small_cost)} Y" if row.small_cost else "",
        ", ".join(targets) + missed,
        f"{number(ratio)}× {peer}" if peer else "",
        "" if row.memory is None else f"{row.memory / 1e6:.0f} MB",
        ", ".join(growth),
    ]


def markdown(rows, pad=False):
    lines = [HEADER, ["-"] * len(HEADER), *map(cells, rows)]
    widths = [max(map(len, column)) if pad else 0 for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def draw_figure(rows):
    """For each call with a peer, the range of speed-ups over its cases."""
    from matplotlib.figure import Figure

    gains = {}
    for row in rows:
        peer, ratio = closest_peer(row)
        if peer:
            gains.setdefault(f"{row.call}  /  {peer}", []).append(1 / ratio)
    figure = Figure(figsize=(8, 1 + 0.27 * len(gains)), layout="constrained")
    axes = figure.subplots()
    for name, values in sorted(gains.items(), key=lambda item: min(item[1])):
        axes.plot(values, [name] * len(values), "o-", color="#0072b2", ms=4, lw=0.8)
    axes.axvline(1, color="0.3", lw=0.8)
    axes.set(xscale="log", xlabel="times as fast as the baseline (a dot for each case)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.3)
    figure.savefig(DOCS / "figures" / "performance.png", dpi=110)


def publish(rows):
    """Rewrite the page's tables, which stand between comments, and its figure."""
    page = DOCS / "performance.md"
    text = page.read_text(encoding="utf-8")
    aimed = [row for row in rows if share_of_target(row) is not None]
    others = [row for row in rows if share_of_target(row) is None]
    for name, chosen in ("targets", aimed), ("others", others):
        pattern = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        text = pattern.sub(f"\n{markdown(chosen)}\n\n", text, count=1)
    page.write_text(text, encoding="utf-8")
    draw_figure(rows)
