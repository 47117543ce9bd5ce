"""What the names in a header say about their columns."""

import re
from collections.abc import Callable


def bare(name: str) -> str:
    """A name without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


def _vocabulary(pattern: str) -> Callable[[str], bool]:
    return lambda name: re.fullmatch(pattern, bare(name)) is not None


_SUFFIX = "s?(id|ids|name|names|code|label)?"
_HOW_MANY = "(n|no|num|number|count)(of)?"
_KINDS = "(species|otus?|types|taxa|kmers|genes|clones|clonotypes|words|barcodes)"

names_species = _vocabulary(
    f"(species|sp|spp|taxon|taxa|otu|zotu|asv|feature|gene|clonotype|word|token|barcode){_SUFFIX}"
    "|scientificname"
)
names_samples = _vocabulary(f"(sample|site|plot|station|quadrat|transect|library){_SUFFIX}")
_names_rows = _vocabulary("id|names?|labels?|observations?|rownames?|category")
names_counts = _vocabulary(
    f"(total|read|raw|clone|umi)?(count|abundance|freq|frequency)s?|n|f|number|total"
    f"|({_HOW_MANY})?(individuals|reads|clones|occurrences|times|tokens)(seen|observed)?"
)
names_bins = _vocabulary("[ijkmrx]|multiplicity|coverage|depth|timesseen|index")
names_bin_heights = _vocabulary(
    f"{_HOW_MANY}(distinct)?{_KINDS}|[nfm][ijkr]|vm|(freq|frequency|count)s?of(freq|count).*"
)
names_lineage = _vocabulary("(consensus)?(lineage|taxonomy)")
names_covariate = _vocabulary(
    "year|month|day|date|time|weight|mass|biomass|length|height|size|age|depth|elevation|area"
    "|lat|latitude|lon|long|longitude|rank|proportion|fraction|percent|percentage|record(id)?"
    "|start|end|(ncbi)?tax(on|onomy)?id|unnamed0"
)
names_summary = _vocabulary(
    "mean|average|avg|median|sd|stdev|std|(species)?richness|shannon|simpson|evenness|mittelwert"
)
#: Covariates that could also be samples, beside "night" or "middle".
names_occasion = _vocabulary("day|time|start|end")
names_total = _vocabulary("(grand|row|column)?(totals?|sum)|summe|gesamt|totale|totaal")
#: Names that mark a total only where the numbers add up.
may_name_total = _vocabulary(
    ".*(total|totaal|gesamt).*|(row|col|column)?sums?(of.*)?|summ[ae]|suma|somm?[ae]|all|overall"
    "|razem|celkem|yhteensä|ialt|итого|всего|[合总総][计計]|σ"
)
#: Rows in which HTSeq, STAR and Excel count whatever has no label.
NOT_LABELS = frozenset({
    "__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique",
    "N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous", "(blank)",
})  # fmt: skip


def names_labels(name: str) -> bool:
    """Whether a column so named holds names, even if they are written as numbers."""
    return names_species(name) or names_samples(name) or _names_rows(name)


def is_familiar(name: str) -> bool:
    return names_labels(name) or (len(name) > 1 and names_counts(name))
