"""A training request -> a new run, or the run that it resumes."""

import logging
from collections.abc import Sequence
from pathlib import Path

from qafast.errors import InputError, OptionError
from qafast.files import sha256
from qafast.text.vocabulary import BUNDLED_TABLE, VECTORS_FILE, WORDS_FILE, Vocabulary
from qafast_train.pack import Pack, is_pack
from qafast_train.recipe import load_recipe
from qafast_train.request import Request
from qafast_train.run import (
    CHECKPOINT_FILE,
    FORMAT,
    LABELS_FILE,
    PACK_FILE,
    SETUP_FILE,
    Run,
    Setup,
    Start,
)
from qafast_train.teaching.teacher import Teacher
from qafast_train.vectors import build_vocabulary

log = logging.getLogger("qafast")


def open_run(request: Request) -> tuple[Run, Pack]:
    folder, recipe = request.output, request.sized(load_recipe(request.recipe or "qanet"))
    resuming, model = is_run(folder), None
    if request.init:
        from qafast_train.start import StartingModel  # needs more than torch and numpy

        model = StartingModel.open(request.init)
    if not any(map(is_pack, request.inputs)):
        request.weights_for(len(request.inputs))  # before a teacher's hours of work
    cached = cached_pack(folder / PACK_FILE, request.inputs) if resuming else None
    pack = cached or load_inputs(request.inputs, request.teacher)
    vectors = Path(request.vectors).name if request.vectors else "inherited" if model else "bundled"
    start = Start(model.name, model.threshold) if model else None
    teacher = request.teacher.model if request.teacher else None
    weights = request.weights_for(len(pack.sources))
    setup = Setup(FORMAT, recipe, pack.sources, weights, vectors, request.seed, start, teacher)

    if resuming:
        run = Run(folder)
        check_same(run, setup)
        return run, pack
    if model:
        vocabulary = model.vocabulary
    elif request.vectors:
        vocabulary = build_vocabulary(request.vectors, pack, recipe.text.vocabulary)
    else:
        log.info("No --vectors given: using the bundled table")
        vocabulary = Vocabulary.load(BUNDLED_TABLE)
    pack.save(folder / PACK_FILE)
    return Run.create(folder, setup, vocabulary, model.weights if model else None), pack


def is_run(folder: Path) -> bool:
    """False where a run may be made. Any other folder is refused."""
    if (folder / SETUP_FILE).exists():
        return True
    names = (path.name for path in folder.iterdir())
    found = {name for name in names if not name.startswith((".", LABELS_FILE))}
    # A run that was killed while it was being set up has its pack, and perhaps what follows it.
    early = {PACK_FILE, WORDS_FILE, VECTORS_FILE, CHECKPOINT_FILE}
    if found and not (PACK_FILE in found and found <= early):
        raise OptionError(f"{folder}: not empty, and not a training run; choose another --output")
    return False


def cached_pack(cache: Path, paths: Sequence[Path]) -> Pack | None:
    try:
        pack = Pack.load(cache)
    except (InputError, FileNotFoundError):
        return None
    digests = [source.sha256 for source in pack.sources if source.sha256]
    return pack if digests == list(map(sha256, paths)) else None


def load_inputs(paths: Sequence[Path], teacher: Teacher | None = None) -> Pack:
    """One pack as it is, or labelled files, which are tokenized."""
    if any(map(is_pack, paths)):
        if len(paths) > 1:
            raise InputError("a pack must be the only input: pack all the files together")
        if teacher:
            raise OptionError("a pack holds no text for a --teacher; give that to qafast pack")
        return Pack.load(paths[0])
    from qafast_train.packing import build_pack  # needs the tokenizer, which a pack does not

    return build_pack(paths, teacher)


def check_same(run: Run, new: Setup) -> None:
    def read(setup: Setup) -> dict[str, object]:
        files = list(zip(setup.sources, setup.weights, strict=True))
        return {
            "recipe or batch size": setup.recipe,
            "inputs": [source.sha256 for source, _ in files],
            "weights": [weight for source, weight in files if source.sha256],
            "vectors": setup.vectors,
            "seed": setup.seed,
            "--init or --dev": setup.start and (setup.start.model, setup.start.judge),
            "teacher": setup.teacher,
        }

    old = read(run.setup)
    if changed := [name for name, value in read(new).items() if value != old[name]]:
        raise OptionError(
            f"{run.folder}: cannot resume, since these changed: {', '.join(changed)}. "
            f"Repeat the options in its {SETUP_FILE}, or choose another --output"
        )
