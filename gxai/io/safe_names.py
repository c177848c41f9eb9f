"""Names for formats that cannot hold every name."""

import re
from collections.abc import Callable, Iterable

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_text(text: str) -> str:
    r"""What XML forbids is spelt out, as in `\x1b`."""
    return _NOT_IN_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def hdf5_key(name: str) -> str:
    """HDF5 takes a slash or a lone dot for a path, and AnnData keeps `_index` for itself."""
    key = xml_text(name).replace("/", "_")
    return f"{key}_" if key in ("", ".", "_index") else key


def distinct(names: Iterable[object], safe: Callable[[str], str]) -> list[str]:
    """Each name made safe, and numbered where that makes two alike. One that was safe already stays."""
    given = list(map(str, names))
    result, taken = list(map(safe, given)), set[str]()
    for at in sorted(range(len(given)), key=lambda at: result[at] != given[at]):
        stem, number = result[at], 1
        while result[at] in taken:
            number += 1
            result[at] = f"{stem}_{number}"
        taken.add(result[at])
    return result
