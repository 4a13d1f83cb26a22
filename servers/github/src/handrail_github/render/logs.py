"""Parts of a job's log."""

from handrail_core import InvalidInputError
from handrail_core.output import NOTE_ROOM, byte_size, count, take_lines
from handrail_github.log_scan import Lines, Scan, plain
from handrail_github.render.text import lines, noted, unlike_a_note


def excerpt(log: Scan, room: int, *, with_tail: bool = False) -> str:
    """The lines around the errors that fit; the log's end if there are none, or if asked."""
    stretches, others = log.stretches()
    kept: Lines = {}
    left_out = []
    for stretch in stretches:
        wider = kept | stretch
        if kept and sum(byte_size(plain(line)) + 1 for line in wider.values()) > room:
            left_out.append(min(stretch))
        else:
            kept = wider
    if with_tail or not kept:
        kept |= _end(log, room // 2)
    start = f"={min(left_out)}" if left_out else ""
    more = count(len(left_out) + others, "more place")
    rest = f"{more} with errors: see get_job_logs with start_line{start}."
    return lines(_stretches(kept, log.length), noted(rest if left_out or others else ""))


def _end(log: Scan, room: int) -> Lines:
    tail = list(log.tail().items())
    fitting = take_lines((plain(line) for _, line in reversed(tail)), room)
    return dict(tail[len(tail) - len(fitting) :])


def tail(log: Scan, room: int) -> str:
    kept = _end(log, room - NOTE_ROOM)
    cut = len(kept) < len(log.tail())
    return lines(_stretches(kept, log.length), noted("For earlier ones, give start_line." * cut))


def log_page(kept: Lines, length: int, room: int) -> str:
    if not kept:
        raise InvalidInputError(f"start_line is past the end: the log has {length:,} lines.")
    fitting = take_lines(map(plain, kept.values()), room - NOTE_ROOM)
    shown = dict(list(kept.items())[: len(fitting)])
    left = length - max(shown)
    rest = f"{count(left, 'more line')}. Continue with start_line={max(shown) + 1}."
    return lines(_stretches(shown, length), noted(rest if left else ""))


def _stretches(kept: Lines, length: int) -> str:
    ends = iter(sorted(number for number in kept if number + 1 not in kept))
    shown = []
    for number in sorted(kept):
        if number - 1 not in kept:
            shown.append(f"[Log lines {number}-{next(ends)} of {length}.]")
        shown.append(unlike_a_note(plain(kept[number])))
    return "\n".join(shown) or "[The log is empty.]"
