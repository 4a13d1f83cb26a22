"""Real job logs from LogDx-CI, and the signals that its authors say a reader needs from each."""

import gzip
import json
from typing import NamedTuple

from handrail_github.render.logs import clean_line


class RealLog(NamedTuple):
    name: str
    data: bytes
    signals: list[str]


def real_logs(outside_data):
    """A signal counts if it is critical, is no exit code, and occurs in the log."""
    for path in sorted((outside_data / "ci-logs").glob("*.log.gz")):
        name, data = path.name.removesuffix(".log.gz"), gzip.decompress(path.read_bytes())
        truth = json.loads(path.with_name(f"{name}.truth.json").read_text("utf-8"))
        text = "\n".join(clean_line(line) for line in data.split(b"\n"))
        values = [
            signal.get("value") or signal["file"]
            for signal in truth["required_signals"]
            if signal["importance"] == "critical" and signal["type"] != "exit_code"
        ]
        yield RealLog(name, data, [value for value in values if value in text])
