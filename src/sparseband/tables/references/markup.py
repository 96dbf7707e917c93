"""LaTeX, and the HTML that reference managers leave in it, as plain text."""

import re
from functools import lru_cache

from pylatexenc.latex2text import LatexNodes2Text, get_default_latex_context_db

# Databases leave %, & and $ unescaped, so a field as a whole is not LaTeX. Its commands are.
_COMMAND = re.compile(
    r"""\\[`'^"~=.] ?(?:\{\\?\w\}|\\?\w)|\\[uvHcdbkr](?: \w|\{\\?\w\})"""
    r"|\\[a-zA-Z]+(?P<argument>\{(?!\}))?|\\.|[{}]|---?"
)
_FORMULA = re.compile(r"(?<!\\)\$(?=[^$ ]*[\\^_]|[<>=][^$ ]*\$)([^$]{1,200})\$")
_SCRIPT_IN_A_FORMULA = re.compile(r"(?<!\\)([_^])(?:\{([^{}]*)\}|(\w))")
_SCRIPT_IN_TEXT = re.compile(r"\\text(sup|sub)(?:er)?script\{([^{}]*)\}")
_SCRIPT_IN_HTML = re.compile(r"<(sup|sub)>([^<>]*)</\1>")
_STYLE = re.compile(r"</?(?:i|b|em|strong|sc|scp|span)(?: (?:class|style)=[^<>]*)?>")
_SCRIPT_SIGNS = "0123456789+-−–=()"
_SCRIPTS = {
    "sup": ("^", str.maketrans(_SCRIPT_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")),
    "sub": ("_", str.maketrans(_SCRIPT_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")),
}
_UNKNOWN_TO_PYLATEXENC = {
    "textless": "<", "textgreater": ">", "textbar": "|", "textunderscore": "_", "lt": "<",
    "gt": ">", "par": " ", "it": "", "bf": "", "em": "", "rm": "", "sc": "", "tt": "",
    "itshape": "", "bfseries": "", "relax": "",
}  # fmt: skip


def from_latex(latex: str) -> str:
    """A command that is not known stays as it was typed, unless it only sets off its argument."""
    marked = _FORMULA.sub(lambda formula: _SCRIPT_IN_A_FORMULA.sub(_as_html, formula[1]), latex)
    marked = _SCRIPT_IN_TEXT.sub(r"<\1>\2</\1>", marked)
    return from_html(_COMMAND.sub(lambda found: _decoded(found[0], found["argument"]), marked))


def from_html(text: str) -> str:
    return _SCRIPT_IN_HTML.sub(_as_script, _STYLE.sub("", text)).strip()


def _as_html(script: re.Match[str]) -> str:
    tag = "sup" if script[1] == "^" else "sub"
    return f"<{tag}>{script[2] or script[3] or ''}</{tag}>"


def _as_script(found: re.Match[str]) -> str:
    mark, signs = _SCRIPTS[found[1]]
    if set(found[2]) <= set(_SCRIPT_SIGNS):
        return found[2].translate(signs)
    return found[2] if found[2].isalpha() or not found[2].isascii() else mark + found[2]


@lru_cache(maxsize=4096)
def _decoded(command: str, argument: str | None) -> str:
    command = command.removesuffix(argument or "")
    name = command[1:]
    if command in ("{", "}") or (argument and name == "url"):
        return ""
    if name in _UNKNOWN_TO_PYLATEXENC:
        return _UNKNOWN_TO_PYLATEXENC[name]
    if name.isalpha() and get_default_latex_context_db().get_macro_spec(name) is None:
        return "" if argument else command
    if argument and name in ("frac", "sqrt", "href", "cite", "footnote"):
        return f"{command} "
    return str(LatexNodes2Text().latex_to_text(command + "{}"))
