"""A Hugging Face model -> a model folder."""

import logging
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from qafast.engine import folder
from qafast.engine.session import Session
from qafast.errors import ModelError
from qafast_export.hub.graphs import fuse, quantize, trace
from qafast_export.hub.model import HubModel
from qafast_export.hub.verification import TOLERANCE, Probe
from qafast_export.output import check_output, checksums, drafting, publish, write_json

log = logging.getLogger("qafast")


def export_hub_model(
    name: str,
    output: Path,
    int8: bool = False,
    tokenizer: str | None = None,
    revision: str | None = None,
) -> float:
    """From the hub or a folder. Returns how far the graph's probabilities are from PyTorch's."""
    check_output(output)
    model = HubModel(name, tokenizer, revision)
    with drafting(output) as draft:
        try:
            probe = Probe(model)
            graph, difference = _verified_graph(model, probe, draft)
            if int8:
                graph = quantize(graph, draft / "int8")
                session = Session(graph)
                difference = probe.difference(session, 1)
                if not probe.agrees(session):
                    raise ModelError("int8 changes most of its answers; export it without --int8")
        except OSError:
            raise
        except Exception as error:  # the exporter's and the model's errors have no narrower base
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise ModelError(f"{name}: cannot be exported: {cause}") from None
        files = graph.parent
        (files / folder.TOKENIZER_FILE).write_text(model.definition, "utf-8")
        write_json(files / folder.FRAMING_FILE, replace(model.framing, int8=int8))
        source = Path(name).resolve().name if Path(name).is_dir() else name
        manifest = folder.Manifest(
            format=folder.FORMATS["subwords"],
            family="subwords",
            features=list(model.framing.inputs),
            lengths=model.lengths,
            threshold=0.5,
            dev={},
            training={
                "source": source,
                "revision": revision,
            },
            sha256=checksums(files, "subwords"),
        )
        publish(files, output, manifest)
    return difference


def _verified_graph(model: HubModel, probe: Probe, draft: Path) -> tuple[Path, float]:
    plain = trace(model, draft / "plain")
    with suppress(Exception):  # the optimizer knows BERT's layers, and may mistake others for them
        fused = fuse(plain, draft / "fused")
        if (difference := probe.difference(Session(fused))) <= TOLERANCE:
            return fused, difference
    log.info("The fused graph does not match PyTorch, so the plain one is used")
    if not (difference := probe.difference(Session(plain))) <= TOLERANCE:
        raise ModelError(f"the ONNX graph differs from PyTorch by {difference:.1e}")
    return plain, difference
