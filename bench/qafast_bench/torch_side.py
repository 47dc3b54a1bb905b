"""What torch adds to a benchmark: recipes with random weights, PyTorch's speed, and training."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch

from qafast.engine.folder import WEIGHTS_FILE, ModelFolder
from qafast.engine.members import Loader
from qafast.errors import ModelError
from qafast.formats.records import Record
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_bench.contestant import Contestant
from qafast_bench.entry import Entry
from qafast_bench.model_speed import ModelSpeed
from qafast_export.exporter import Card, export_model
from qafast_train.compute import Compute
from qafast_train.models.build import build_model
from qafast_train.packing import pack_records
from qafast_train.recipe import Recipe, load_recipe
from qafast_train.schema import parse


def export_untrained(name: str, output: Path) -> ModelFolder:
    recipe, vocabulary = load_recipe(name), Vocabulary.load(BUNDLED_TABLE)
    model = build_model(recipe, vocabulary.vectors.shape[1])
    export_model(model, vocabulary, Card(recipe, 0.5, {}, {"steps": 0}), output)
    return ModelFolder.open(output)


@contextmanager
def equipped(
    entries: Sequence[Entry], labelled: Sequence[Record], compute: Compute
) -> Iterator[str]:
    """Gives each model of qafast's its timers in PyTorch, and yields what it trains on."""
    with compute.workers() as pool:
        speed = ModelSpeed(pack_records(labelled), compute, pool)
        for entry in entries:
            if len(entry.folders) == 1 and WEIGHTS_FILE in entry.folders[0].manifest.sha256:
                _equip(entry, entry.folders[0], speed)
        yield compute.hardware


def _equip(entry: Entry, folder: ModelFolder, speed: ModelSpeed) -> None:
    manifest, vocabulary, device = folder.manifest, folder.vocabulary(), speed.compute.device
    try:
        recipe = parse(Recipe, manifest.training.get("recipe"), "recipe")
    except ValueError as error:
        raise ModelError(f"{folder.path}: its manifest's {error}") from None
    model = build_model(recipe, vocabulary.vectors.shape[1])
    model.load_state_dict(safetensors.torch.load_file(folder.path / WEIGHTS_FILE))
    entry.training = speed.training(model, recipe, vocabulary)
    entry.may_fuse = speed.compute.fusing_may_pay
    infer = model.to(device).eval().infer
    entry.in_pytorch = Contestant.of_networks(
        entry.row.model, "PyTorch", [infer], Loader([folder], device.type), speed.compute.threads
    )
