"""A formula as R users write it, in formulaic's spelling."""

import re

from gxai.core.errors import InputError

_TEXT = r"""'[^']*'|"[^"]*"|`[^`]*`"""
# A name in backticks, or a bare one that is no function, keyword or text.
_VARIABLE = re.compile(
    r"'[^']*'|\"[^\"]*\"|\[[^]]*\]|`([^`]+)`|(?<![\w.])([^\W\d][\w.]*+)(?!\s*(?:\(|=(?!=)))"
)
_TOKEN = re.compile(rf"{_TEXT}|%in%|\*\*|[\w.]+(?:::[\w.]+)?\s*\(|[\w.]+|\S|\s+")
_SAME = {
    "TRUE": "True",
    "FALSE": "False",
    "factor(": "C(",
    "as.factor(": "C(",
    "as.numeric(": "I(",
    "as.ordered(": "ordered(",
}
_MOST_WAYS = 5
_OURS = {
    ".": "A dot for all other columns would take in ids and dates too. Name the columns that you mean.",
    "|": "gxai has no random effects in a formula. For (1 | donor), leave that out, and give --group-column donor.",
}


def variables_in(text: str) -> list[str]:
    found = dict.fromkeys(quoted or bare for quoted, bare in _VARIABLE.findall(text))
    return [name for name in found if not re.fullmatch(r"|True|False|None|in|and|or|not|contr\..*", name)]


def functions_in(text: str) -> list[str]:
    return [each.rstrip("( ") for each in _TOKEN.findall(text) if re.fullmatch(r"[\w.:]+\s*\(", each)]


def as_python(text: str) -> str:
    """Inside a function, ^ is a power and %in% asks for membership. Among terms, they cross and nest."""
    if re.fullmatch(r"\w+( \w+)+", text.strip()):
        return f"`{text.strip()}`"
    if re.search(r"as\.numeric\(\s*(as\.)?(factor|ordered)\(", text):
        raise InputError(
            "as.numeric() of a factor is its levels' positions. Put those in a column of the label table, or use ordered()."
        )
    text = re.sub(r"(?<![=!<>])=\s*([TF])(?=\s*[,)])", lambda found: f"={found[1] == 'T'}", text)
    # R compares a column with a level as text, whatever it holds.
    text = re.sub(r"""(`[^`]+`|[\w.]+)\s*==\s*(?:(TRUE|FALSE)|['"]([\d.]+)['"])""", r"\1 %in% '\2\3'", text)
    tokens, in_call = list[str](), [False]
    for token in _TOKEN.findall(text):
        if token.endswith("(") and not token.endswith(("'(", '"(')):
            token = token.replace(" ", "").rpartition("::")[2]
            in_call.append(in_call[-1] or token != "(")
        elif token == ")" and len(in_call) > 1:
            in_call.pop()
        elif in_call[-1]:
            token = {"^": "**", "%in%": "@ _among @"}.get(token, token)
        elif token in _OURS:
            raise InputError(f"Cannot use {token!r} in {text!r}. {_OURS[token]}")
        elif token == "%in%":
            token = ":"
        elif token.isdigit() and int(token) > _MOST_WAYS and "".join(tokens).rstrip().endswith(("^", "**")):
            raise InputError(
                f"In {text!r}, terms can be crossed up to {_MOST_WAYS} ways. A column's power is written I(dose^2)."
            )
        tokens.append(_SAME.get(token, token))
    joined = re.sub(
        r"(`[^`]+`|[\w.]+)\s*@ _among @\s*(c\([^()]*\)|'[^']*'|\"[^\"]*\")", r"is_in(\1, \2)", "".join(tokens)
    )
    return _VARIABLE.sub(_quoted, joined)


def _quoted(found: re.Match[str]) -> str:
    name = found[2] or ""
    return f"`{name}`" if "." in name and not name.startswith("contr.") else found[0]
