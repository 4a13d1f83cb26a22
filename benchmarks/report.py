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
            self.start_table("Work", "Ours", "Peer", "Peer ÷ ours")
        print(f"| {' | '.join(cells)} |", flush=True)

    def compare(self, work, unit, ours, peer_name, peer):
        """A cost on both sides. The ratio is above 1 where ours is the cheaper."""
        ratio = f"{peer / ours:.2f}" if ours else ""
        self.row(work, _amount(ours, unit), f"{peer_name}: {_amount(peer, unit)}", ratio)

    def measure(self, work, unit, ours):
        """A cost on our side alone."""
        self.row(work, _amount(ours, unit), "", "")


def _amount(value, unit):
    number = f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
    return f"{number} {unit}".strip()
