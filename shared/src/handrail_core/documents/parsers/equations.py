"""Writes equations on one line, so that a half is `1/2` and not `12`."""

from handrail_core.documents.parsers.archive import Element, tag_of, value_at

# How each structure of Office's equations and of MathML joins its arguments.
_FORMS = {
    "f": "{0}/{1}",
    "sSup": "{0}^{1}",
    "sSub": "{0}_{1}",
    "sSubSup": "{0}_{1}^{2}",
    "sPre": "_{0}^{1} {2}",
    "limLow": "{0}_{1}",
    "limUpp": "{0}^{1}",
    "func": "{0} {1}",
    "mfrac": "{0}/{1}",
    "msup": "{0}^{1}",
    "mover": "{0}^{1}",
    "msub": "{0}_{1}",
    "munder": "{0}_{1}",
    "msubsup": "{0}_{1}^{2}",
    "munderover": "{0}_{1}^{2}",
    "mroot": "{0}^(1/{1})",
}
_SEPARATORS = {"m": "; ", "mr": ", ", "eqArr": "; ", "mtable": "; ", "mtr": ", "}
_ACCENTS = {"acc": "\N{COMBINING CIRCUMFLEX ACCENT}", "bar": "\N{COMBINING OVERLINE}"}


def equation(element: Element) -> str:
    """Return an equation of Office or MathML, or a part of one, as text."""
    tag = tag_of(element)
    if tag.startswith("annotation") or tag == "del":
        return ""
    if len(element) == 0:
        text = element.text or ""
        return text if tag == "t" else text.strip()  # in MathML, spaces only indent the XML
    arguments = [equation(child) for child in _arguments_of(element)]
    if tag in _FORMS:
        form = _FORMS[tag]
        if value_at(element, "fPr/type") == "noBar":
            form = "{0} over {1}"
        return form.format(*map(_grouped, arguments), "", "", "")  # an argument may be missing
    return _operator(tag, element, arguments)


def _operator(tag: str, element: Element, arguments: list[str]) -> str:
    """Write a structure that has a sign or brackets of its own."""
    match tag, arguments:
        case "d" | "mfenced", _:
            opening = value_at(element, "dPr/begChr", "(")
            closing = value_at(element, "dPr/endChr", ")")
            return opening + value_at(element, "dPr/sepChr", ",").join(arguments) + closing
        case "rad", [degree, body] if degree:
            return f"{_grouped(body)}^(1/{_grouped(degree)})"
        case "rad" | "msqrt", _:
            return f"√({''.join(arguments)})"
        case "nary", [lower, upper, body]:
            start = f"_{_grouped(lower)}" if lower else ""
            end = f"^{_grouped(upper)}" if upper else ""
            return f"{value_at(element, 'naryPr/chr', '∫')}{start}{end} {body}"
        case "acc" | "bar", [body]:
            return _grouped(body) + value_at(element, "accPr/chr", _ACCENTS[tag])
        case _:
            return _SEPARATORS.get(tag, "").join(
                # Beside something else, 1/2 or x^2 needs brackets to show where it ends.
                f"({text})" if tag_of(child) in _FORMS and len(arguments) > 1 else text
                for child, text in zip(_arguments_of(element), arguments, strict=True)
            )


def _arguments_of(element: Element) -> list[Element]:
    return [child for child in element if not tag_of(child).endswith("Pr")]


def _grouped(text: str) -> str:
    return text if len(text) <= 1 or text.isalpha() or text.isdigit() else f"({text})"
