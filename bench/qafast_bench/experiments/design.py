"""What each experiment compares."""

from collections.abc import Sequence
from typing import NamedTuple

from qafast.errors import OptionError

EXPERIMENTS = "mix", "backtranslation", "ensembles", "all-for-one"


class Arm(NamedTuple):
    """One model, by what it trains on besides the inputs."""

    mix: bool = False
    languages: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return (
            f"bt-{'+'.join(self.languages)}" if self.languages else "mix" if self.mix else "plain"
        )

    @property
    def turns(self) -> int:
        """A model of several languages trains as long as the models of one language together."""
        return max(1, len(self.languages))


class System(NamedTuple):
    """What is scored: a model, or an ensemble."""

    members: tuple[Arm, ...]
    rule: str = ""

    @property
    def name(self) -> str:
        names = ", ".join(member.name for member in self.members)
        return f"{self.rule} of {names}" if self.rule else names


def systems(experiment: str, languages: Sequence[str]) -> list[System]:
    """An experiment's rows."""
    plain, mix, each = Arm(), Arm(mix=True), tuple(Arm(languages=(code,)) for code in languages)
    if experiment == "mix":
        return [System((plain,)), System((mix,))]
    if experiment == "backtranslation":
        return [System((arm,)) for arm in (plain, *each)]
    if experiment == "ensembles":
        members = plain, mix, *each
        rules = [System(members, rule) for rule in ("average", "max", "vote")]
        return [*(System((arm,)) for arm in members), *rules]
    if experiment != "all-for-one":
        raise OptionError(f'no experiment "{experiment}": choose from {", ".join(EXPERIMENTS)}')
    if len(languages) < 2:
        raise OptionError("all-for-one needs two languages or more")
    return [System((Arm(languages=tuple(languages)),)), System(each, "average")]
