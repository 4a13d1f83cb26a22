"""One suite's figures as a Markdown table, printed as they come."""


class Report:
    def __init__(self, suite):
        print(f"\n## {suite}\n")
        self._started = False

    def start_table(self, *header):
        self._started = True
        self.row(*header)
        print("|---" * len(header) + "|")

    def row(self, *cells):
        if not self._started:
            self.start_table("Work", "Ours", "Peer", "Peer ÷ ours", "Target")
        print(f"| {' | '.join(cells)} |", flush=True)

    def compare(self, work, unit, ours, peer_name, peer, *, at_least=None):
        """A cost on both sides. The ratio is above 1 where ours is the cheaper."""
        ratio = peer / ours if ours else float("inf")
        target = "" if at_least is None else _verdict(f"≥ {at_least:.2g}", ratio >= at_least)
        cells = _amount(ours, unit), f"{peer_name}: {_amount(peer, unit)}", f"{ratio:.2f}", target
        self.row(work, *cells)

    def measure(self, work, unit, ours, *, at_most=None):
        """A cost on our side alone."""
        target = "" if at_most is None else _verdict(f"≤ {_amount(at_most, unit)}", ours <= at_most)
        self.row(work, _amount(ours, unit), "", "", target)


def _amount(value, unit):
    number = f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
    return f"{number} {unit}".strip()


def _verdict(target, met):
    return f"{target}: {'met' if met else '**missed**'}"
