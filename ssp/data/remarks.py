"""Signs that a sample is not what it seems."""

from ssp.data.spectrum import Spectrum


def signs_of_damage(spectrum: Spectrum) -> tuple[str, ...]:
    """A sentence for each sign."""
    remarks = []
    if (pooled := pooled_bin(spectrum)) is not None:
        remarks.append(
            f"The number of species jumps to {spectrum.species[pooled]:,} at a count of"
            f" {spectrum.counts[pooled]:,}, which looks like a pooled last bin;"
            " if so, k is exact but n is only a lower bound."
        )
    if spectrum.counts.size and not spectrum.singletons:
        remarks.append(
            "There are no singletons, so rare species may have been filtered out;"
            " estimates of discovery rest on them."
        )
    return tuple(remarks)


def pooled_bin(spectrum: Spectrum) -> int | None:
    """The position of a last bin that stands far above the bins before it."""
    species = spectrum.species[-5:].tolist()
    if len(species) > 1 and species[-1] == 1:
        species.pop()  # a lone species may make up a known total
        last = spectrum.species.size - 2
    else:
        last = spectrum.species.size - 1
    if len(species) < 3:
        return None
    before = max(species[-3:-1])
    # Half as high again, and by 3.5 sds: the root of a Poisson count has an sd of one half.
    stands_out = species[-1] > 1.5 * before and species[-1] ** 0.5 > before**0.5 + 1.75
    return last if stands_out else None
