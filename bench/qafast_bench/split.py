"""The command that splits SQuAD 2.0's dev set by article, as the two reports did."""

from pathlib import Path
from typing import Annotated

import typer

from qafast.cli import run_app
from qafast.errors import InputError
from qafast.files import check_not_input
from qafast.formats.gold import Gold
from qafast.formats.squad import write_labelled
from qafast.formats.streams import create_text

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
TUNE_ARTICLES = {
    *("1973_oil_crisis", "Computational_complexity_theory", "European_Union_law", "Force"),
    *("French_and_Indian_War", "Harvard_University", "Huguenot", "Immune_system"),
    *("Imperialism", "Islamism", "Normans", "Packet_switching"),
    *("Scottish_Parliament", "Steam_engine", "Warsaw", "Yuan_dynasty"),
}


@app.command()
def split(source: Annotated[Path, typer.Argument(help="The official dev-v2.0.json.")]) -> None:
    """Write dev-tune.json, with the reports' 16 articles, and dev-test.json in this folder."""
    records = list(Gold(source))
    if absent := TUNE_ARTICLES - {record.title for record in records}:
        raise InputError(f'{source}: not the official dev set, as it has no "{min(absent)}"')
    outputs = {Path("dev-tune.json"): True, Path("dev-test.json"): False}
    for output in outputs:
        check_not_input(output, [source])
    for output, tune in outputs.items():
        with create_text(output) as file:
            write_labelled(file, (r for r in records if (r.title in TUNE_ARTICLES) == tune))


if __name__ == "__main__":
    run_app(app, "python -m qafast_bench.split")
