"""Text and tables as LaTeX that pdfLaTeX sets without any package."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

VERDICTS = {
    "best": r"\textbf{%s}",
    "tie": r"%s\rlap{$^\dagger$}",
    "untested": r"%s\rlap{$^?$}",
    "worse": "%s",
}
PAGE_WIDTH = 66  # in characters: the text of LaTeX's article class, at 10 or 11 points
COLUMN_GAP = 2.4  # in characters
LAST_TEXT_LETTER = "ž"  # of the accented letters that pdfLaTeX is sure to have

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_MATHEMATICS = {
    **{chr(ord("α") + index): f"\\{name}" for index, name in enumerate(_GREEK.split())},
    **{c: f"\\{unicodedata.name(c).split()[-1].title()}" for c in "ΓΔΘΞΠΣΥΦΨΩ"},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", (rf"\mathrm{{{c}}}" for c in "ABEZHIKMNOPTX"), strict=True)),
    "\N{GREEK SMALL LETTER OMICRON}": "o",
    "\N{MINUS SIGN}": "-",
    "Λ": r"\Lambda", "ϵ": r"\epsilon", "ϕ": r"\phi", "±": r"\pm", "√": r"\surd", "∞": r"\infty",
    "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "≠": r"\neq", "∝": r"\propto",
    "ℓ": r"\ell", "′": r"^\prime", "″": r"^{\prime\prime}", "ϑ": r"\vartheta", "ϱ": r"\varrho",
    "∇": r"\nabla", "∆": r"\Delta", "∑": r"\Sigma", "∏": r"\Pi", "∈": r"\in", "∼": r"\sim", "∗": r"\ast",
    "⋆": r"\star", "⋅": r"\cdot", "≪": r"\ll", "≫": r"\gg", "⌊": r"\lfloor", "⌋": r"\rfloor",
    "∂": r"\partial", "⌈": r"\lceil", "⌉": r"\rceil",
}  # fmt: skip
_ACCENTS = {
    "\N{COMBINING CIRCUMFLEX ACCENT}": r"\hat",
    "\N{COMBINING TILDE}": r"\tilde",
    "\N{COMBINING MACRON}": r"\bar",
    "\N{COMBINING OVERLINE}": r"\overline",
    "\N{COMBINING DOT ABOVE}": r"\dot",
    "\N{COMBINING DIAERESIS}": r"\ddot",
    "\N{COMBINING ACUTE ACCENT}": r"\acute",
    "\N{COMBINING GRAVE ACCENT}": r"\grave",
    "\N{COMBINING BREVE}": r"\breve",
    "\N{COMBINING CARON}": r"\check",
    "\N{COMBINING RIGHT ARROW ABOVE}": r"\vec",
}
# Unicode says which characters are raised, lowered or styled forms of others.
_FORMS = {"<super>": "^", "<sub>": "_", "<font>": ""}
_LETTER_WITH_ACCENTS = re.compile(f"(.)([{''.join(_ACCENTS)}]*)", re.DOTALL)
_CONTROLS = dict.fromkeys((*range(32), 127), " ")
_ESCAPES = _CONTROLS | str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # at the start of a row, \\ would take them for its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)


def escaped(text: str) -> str:
    """Two hyphens or apostrophes are kept apart, or TeX would join them into one sign."""
    text = _LETTER_WITH_ACCENTS.sub(
        lambda match: _letter(*match.groups()), unicodedata.normalize("NFC", text)
    )
    return re.sub(r"([-'])(?=\1)", r"\1{}", text)


def _letter(letter: str, accents: str) -> str:
    """As mathematics if pdfLaTeX's text has no such letter."""
    base, *own_accents = list(unicodedata.normalize("NFD", letter))
    is_known = (base.isascii() or base in _MATHEMATICS) and set(own_accents) <= set(_ACCENTS)
    if is_known and letter > LAST_TEXT_LETTER and letter not in _MATHEMATICS:
        letter, accents = base, "".join(own_accents) + accents
    text, symbol = letter.translate(_ESCAPES), _symbol(letter)
    if not (symbol or accents):
        return text
    symbol = symbol or (letter if letter.isascii() and letter.isalpha() else rf"\mbox{{{text}}}")
    for accent in accents:
        symbol = f"{_ACCENTS[accent]}{{{symbol}}}"
    return rf"\ensuremath{{{symbol}}}"


def _symbol(letter: str) -> str | None:
    """The mathematics for a character, if it needs any."""
    form, *_ = unicodedata.decomposition(letter).partition(" ")
    if letter in _MATHEMATICS or form not in _FORMS:
        return _MATHEMATICS.get(letter)
    plain = unicodedata.normalize("NFKC", letter)
    symbol = _MATHEMATICS.get(plain, plain)
    return _FORMS[form] + (symbol if len(symbol) == 1 else f"{{{symbol}}}")


def number(text: str) -> str:
    return text.replace("-", "$-$").replace("±", r"$\pm$")


def comment(text: str) -> str:
    return "".join(f"% {line.translate(_CONTROLS)}\n" for line in text.splitlines())


def tabulars(
    rows: Sequence[Sequence[str]], numeric: Sequence[bool], booktabs: bool, width: int | None
) -> str:
    """One under another, each at most `width` characters wide. The first row is the header."""
    top, middle, bottom = (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else (r"\hline",) * 3
    parts = []
    for columns in _split([max(map(_length, column)) for column in zip(*rows, strict=True)], width):
        header, *body = (" & ".join(row[i] for i in columns) + r" \\" for row in rows)
        begin = r"\begin{tabular}{" + "".join("r" if numeric[i] else "l" for i in columns) + "}"
        parts.append("\n".join([begin, top, header, middle, *body, bottom, r"\end{tabular}", ""]))
    return "\\par\\medskip\n".join(parts)


def _split(lengths: Sequence[int], width: int | None) -> Iterator[list[int]]:
    """The columns of each part. All parts start with the first, which names the rows."""
    part = [0]
    for column in range(1, len(lengths)):
        if width and len(part) > 1 and sum(lengths[i] + COLUMN_GAP for i in [*part, column]) > width:
            yield part
            part = [0]
        part.append(column)
    yield part


def _length(cell: str) -> int:
    """Roughly, in characters. A command counts as one, unless it only acts on an argument."""
    return len(re.sub(r"\\([A-Za-z]+|.)", "x", re.sub(r"\\[A-Za-z]+\{(?!\})|[{}$^]", "", cell)))
