"""A training request -> a new run, or the run that it resumes."""

import logging
import math
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qafast.errors import InputError, OptionError
from qafast.files import sha256
from qafast.text.vocabulary import BUNDLED_TABLE, VECTORS_FILE, WORDS_FILE, Vocabulary
from qafast_train.pack import Pack
from qafast_train.recipe import load_recipe
from qafast_train.run import FORMAT, PACK_FILE, SETUP_FILE, Run, Setup
from qafast_train.vectors import build_vocabulary

log = logging.getLogger("qafast")
LOCK_FILE = ".lock"


@dataclass(frozen=True)
class Request:
    """What to train, and on what."""

    inputs: Sequence[Path]
    output: Path
    recipe: str = "qanet"
    weights: Sequence[float] = ()  # for each input, how often an epoch shows each of its questions
    vectors: str | None = None
    batch_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.seed < 0 or (self.batch_size is not None and self.batch_size < 1):
            raise OptionError("the seed must be 0 or more, and the batch size 1 or more")


def open_run(request: Request) -> tuple[Run, Pack]:
    folder = request.output
    resuming = (folder / SETUP_FILE).exists()
    found = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    # A run that was killed while it was being set up has its pack, and perhaps its vocabulary.
    unfinished = PACK_FILE in found and found <= {PACK_FILE, WORDS_FILE, VECTORS_FILE}
    if found and not resuming and not unfinished:
        raise OptionError(f"{folder}: not empty, and not a training run; choose another --output")

    recipe = load_recipe(request.recipe)
    if request.batch_size:
        recipe = replace(recipe, training=replace(recipe.training, batch_size=request.batch_size))
    pack = load_inputs(request.inputs, cache=folder / PACK_FILE)
    weights = list(request.weights) or [1.0] * len(pack.sources)
    if len(weights) != len(pack.sources) or not all(0 < w < math.inf for w in weights):
        raise OptionError(f"give a positive --weight for each of the {len(pack.sources)} inputs")
    vectors = Path(request.vectors).name if request.vectors else "bundled"
    setup = Setup(FORMAT, recipe, pack.sources, weights, vectors, request.seed)

    if resuming:
        run = Run(folder)
        _check_same(run, setup)
        return run, pack
    if request.vectors:
        vocabulary = build_vocabulary(request.vectors, pack, recipe.text.vocabulary)
    else:
        log.info("No --vectors given: using the bundled table")
        vocabulary = Vocabulary.load(BUNDLED_TABLE)
    pack.save(folder / PACK_FILE)
    return Run.create(folder, setup, vocabulary), pack


def load_inputs(paths: Sequence[Path], cache: Path | None = None) -> Pack:
    """One pack as it is, or labelled files, which are tokenized unless `cache` holds them."""
    if any(map(zipfile.is_zipfile, paths)):
        if len(paths) > 1:
            raise InputError("a pack must be the only input: pack all the files together")
        return Pack.load(paths[0])
    if cache and cache.exists():
        try:
            pack = Pack.load(cache)
        except InputError:
            pass  # only a cache
        else:
            if [source.sha256 for source in pack.sources] == list(map(sha256, paths)):
                return pack
    from qafast_train.packing import build_pack  # needs the tokenizer, which a pack does not

    return build_pack(paths)


def _check_same(run: Run, new: Setup) -> None:
    old = run.setup
    same = {
        "recipe or batch size": old.recipe == new.recipe,
        "inputs": [s.sha256 for s in old.sources] == [s.sha256 for s in new.sources],
        "weights": old.weights == new.weights,
        "vectors": old.vectors == new.vectors,
        "seed": old.seed == new.seed,
    }
    if changed := [name for name, equal in same.items() if not equal]:
        raise OptionError(
            f"{run.folder}: cannot resume, since these changed: {', '.join(changed)}. "
            f"Repeat the options in its {SETUP_FILE}, or choose another --output"
        )
