import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from qafast.cli.options import (
    SOME_ROWS_FAILED,
    BackwardModel,
    BackwardPrefix,
    Beams,
    ForwardModel,
    ForwardPrefix,
    Languages,
    Threads,
)
from qafast.cli.progress import progress_bar
from qafast.errors import OptionError
from qafast.extras import needs_extra


def augment(
    source: Annotated[
        Path, Option("--input", help="A labelled SQuAD JSON, JSON Lines, CSV or Parquet file.")
    ],
    output: Annotated[Path, Option(help="For the new examples alone: .json or .json.gz.")],
    method: Annotated[str, Option(help="mix, backtranslate or near-miss.")],
    seed: Annotated[int, Option(min=0)] = 0,
    questions: Annotated[
        int | None, Option(min=1, help="Start from a sample of this many. Default: all.")
    ] = None,
    unanswerable_share: Annotated[
        float | None,
        Option(help="mix: of the questions. The rest get a passage appended. Default: 0.5."),
    ] = None,
    drop_share: Annotated[
        float | None,
        Option(help="mix: of the other words of a passage that loses its answer. Default: 0.1."),
    ] = None,
    languages: Languages = None,
    forward_model: ForwardModel = None,
    backward_model: BackwardModel = None,
    forward_prefix: ForwardPrefix = None,
    backward_prefix: BackwardPrefix = None,
    beams: Beams = None,
    batch_size: Annotated[int, Option(min=1, help="Questions to translate at once.")] = 32,
    device: Annotated[str, Option(help="To translate on: auto, cpu or cuda.")] = "auto",
    threads: Threads = None,
) -> None:
    """Make new training examples from a labelled file."""
    from qafast_train.augmentation.mix import Shares, mix_file
    from qafast_train.augmentation.routes import Routes

    routes = Routes(forward_model, backward_model, forward_prefix, backward_prefix, beams)
    if method == "mix":
        if languages or routes != Routes():
            raise OptionError("languages and translation models are for --method backtranslate")
        shares = Shares(
            Shares.unanswerable if unanswerable_share is None else unanswerable_share,
            Shares.drop if drop_share is None else drop_share,
        )
        mixed = mix_file(source, output, shares, seed, questions)
        lines = [f"{mixed.removed:,} made unanswerable, {mixed.appended:,} with a passage appended"]
        skipped, unreadable = mixed.skipped, mixed.unreadable
    elif method == "backtranslate":
        if (unanswerable_share, drop_share) != (None, None):
            raise OptionError("--unanswerable-share and --drop-share are for --method mix")
        ways = routes.each(languages)
        with needs_extra("hub"):
            from qafast_train.augmentation.backtranslation import backtranslate_file
            from qafast_train.compute import Compute
        compute = Compute.choose(device, threads)
        with progress_bar("Translating", total=1) as show:
            made = backtranslate_file(
                source, output, ways, seed, questions, batch_size, compute, show
            )
        lines = [
            f"{one.code}: {one.kept:,} kept, {one.unchanged:,} unchanged, {one.empty:,} empty; "
            f"sentence BLEU {one.bleu:.1f}"
            for one in made.languages
        ]
        skipped, unreadable = made.skipped, made.unreadable
    elif method == "near-miss":
        from qafast_train.augmentation.near_misses import near_miss_file

        if languages or routes != Routes() or (unanswerable_share, drop_share) != (None, None):
            raise OptionError("--method near-miss takes no languages, models or shares")
        near = near_miss_file(source, output, seed, questions)
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in near.kinds.most_common())
        lines = [f"{near.kinds.total():,} questions for train --teacher to label: {kinds}"]
        skipped, unreadable = near.skipped, near.unreadable
    else:
        raise OptionError(f'method must be "mix", "backtranslate" or "near-miss", not {method!r}')

    lines += [f"Questions skipped: {skipped:,}"] * bool(skipped)
    lines += [f"Rows unreadable, and left out: {unreadable:,}"] * bool(unreadable)
    print(*lines, sep="\n", file=sys.stderr)
    if unreadable:
        raise Exit(SOME_ROWS_FAILED)
