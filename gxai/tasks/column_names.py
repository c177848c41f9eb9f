"""What the name of a label table's column suggests."""

import re
from collections.abc import Iterable

_AGAINST = re.compile(
    r"cens(?!us)|cnsr|alive|living|surviv(ed|or|es|ing)|free|remission|cured|ongoing|dropout"
    r"|\b(no|non|not|never|without|ned|lost|ltfu)\b|\bnon?(event|relaps|recur|progress)|\bsurvival$"
)
# "Relapse-free survival event" names an endpoint, and then its event.
_EVENT_OF_ENDPOINT = re.compile(r"free survival event$")
_CODES = {"batch", "plate", "run", "lane", "chip", "flowcell", "pool", "site", "centre", "center", "hospital"}
_CODES |= {"clinic", "study", "cohort", "id", "code", "date"}
_MEASUREMENTS = {"age", "years", "months", "weeks", "days", "hours"}
_MEASUREMENTS |= {"score", "count", "size", "weight", "bmi"}
_IDS = {
    "id",
    "ids",
    "barcode",
    "name",
    "no",
    "nr",
    "num",
    "number",
    "code",
    "identifier",
    "label",
    "ch",
    "uuid",
}
_PATIENTS = {"patient", "subject", "donor", "individual", "participant", "person", "case", "volunteer"}
_PATIENTS |= {"animal", "mouse", "rat", "pair", "twin", "indiv", "ind", "subj", "usubj"}
_BEFORE_PATIENTS = {
    "bcr",
    "submitter",
    "unique",
    "study",
    "characteristics",
    "cases",
    "anonymised",
    "anonymized",
}
_LIBRARIES = {"origident", "sample", "biosample", "specimen", "library", "replicate", "rep", "hash", "hto"}
_BATCHES = {"batch", "plate", "flowcell", "lane", "sentrix"}
# These have other meanings too, as in tumor_site and study_arm, so they count only beside words of the laboratory.
_PLACES = {"site", "centre", "center", "hospital", "clinic", "institution", "lab", "laboratory", "study"}
_PLACES |= {"cohort", "dataset", "run", "chip", "slide", "pool", "platform", "instrument", "sequencer", "kit"}
_PLACES |= {"facility", "tss", "series", "gse", "experiment", "operator", "technician", "wave", "date"}
_STEPS = {"seq", "sequencing", "library", "lib", "prep", "preparation", "rna", "extraction", "isolation"}
_STEPS |= {"processing", "scan", "hybridization", "hybridisation", "run", "array"}
_OF_PLACES = {"collection", "clinical", "tissue", "source", "recruitment", "recruiting", "trial", "model"}
_OF_PLACES |= {"of", "accession"}
_OF_CELLS = re.compile(
    r"orig\.ident|n(count|feature)_\w+|percent[._]mi?to?|pct_counts_mt|n_genes_by_counts|seurat_clusters"
    r"|louvain|leiden|suspension_type|is_primary_data|cell_type_ontology_term_id",
    re.IGNORECASE,
)
_FEW_STATES = 4
_STATUS = re.compile(r"yes|no|y|n|true|false|case|patient|disease|[01]", re.IGNORECASE)
_CONTROL = re.compile(
    r"normal|control|ctrl?|ctl|healthy|untreated|unstimulated|wild.?type|wt|sham|placebo|naive|uninfected|scrambled?|si.?(ctrl|control|nc)|sh.?(ctrl|control|nc)|vehicle|dmso|mock|reference|baseline|none|no|neg(ative)?|0|false",
    re.IGNORECASE,
)
_OR_A_KIND = re.compile("normal|none|no|neg(ative)?|false", re.IGNORECASE)


def likely_control(levels: Iterable[str]) -> str:
    """The first that is named like a control, or else the first."""
    return min(levels, key=lambda name: not _CONTROL.fullmatch(name))


def controls_among(levels: Iterable[str], is_experiment: bool) -> list[str]:
    """Among a cohort's many classes, Normal or 0 may be one subtype or cluster like any other."""
    named = [name for name in levels if _CONTROL.fullmatch(name)]
    return [name for name in named if name != "0" and (is_experiment or not _OR_A_KIND.fullmatch(name))]


def names_codes(name: object) -> bool:
    """Whether a column of this name holds batches, places or dates."""
    return not _CODES.isdisjoint(_words(name)) or names_batches(name)


def names_batches(name: object) -> bool:
    words = set(_words(name)) - _IDS
    if re.search("batch|flow.?cell", str(name), re.IGNORECASE) or words & _BATCHES:
        return words.isdisjoint(_MEASUREMENTS | {"well", "position", "row", "column", "col"})
    if words & _STEPS and words <= _STEPS | {"day", "round", "method", "protocol", "group", "of"}:
        return bool(words - _STEPS) or "run" in words
    if words == {"tissue", "site"}:
        return False
    return bool(words & _PLACES) and words <= _PLACES | _STEPS | _OF_PLACES


def names_patients(name: object) -> bool:
    stem = "".join(each for each in _words(name) if each not in _BEFORE_PATIENTS)
    is_short = stem in {"pid", "ptid", "patid"} or _words(name) == ["submitter", "id"]
    return is_short or _is_one_of(stem, _PATIENTS)


def names_lineages(name: object) -> bool:
    """Whether a column of this name holds what is a replicate only if it lies within a class."""
    return _is_one_of(
        "".join(_words(name)), {"cellline", "line", "clone", "cage", "litter", "family", "tank"}
    )


def names_libraries(name: object) -> bool:
    """Whether a table of cells would call the sample that they came from so."""
    return _is_one_of("".join(_words(name)), _LIBRARIES)


def _is_one_of(stem: str, names: set[str]) -> bool:
    return bool(re.fullmatch(f"({'|'.join(names)})s?({'|'.join(_IDS)})*", stem))


def describes_cells(name: object) -> bool:
    return bool(_OF_CELLS.fullmatch(str(name)))


def is_status(values: Iterable[str]) -> bool:
    """Whether a column such as `patient` or `case` says who is one, and not which one."""
    given = [each for each in values if each]
    has_control = any(_CONTROL.fullmatch(each) and not each.isdigit() for each in given)
    return all(map(_STATUS.fullmatch, given)) or (has_control and len(given) <= _FEW_STATES)


def names_measurement(name: object) -> bool:
    return not _MEASUREMENTS.isdisjoint(_words(name))


def may_be_reversed(name: object) -> bool:
    """Whether, as under `relapse_free` or `censored`, 1 or TRUE may mean that the event was not seen."""
    return bool(_AGAINST.search(_EVENT_OF_ENDPOINT.sub("event", " ".join(_words(name)))))


def _words(name: object) -> list[str]:
    return [each.casefold() for each in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]
