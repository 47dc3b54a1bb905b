from pathlib import Path
from typing import Annotated

from typer import Option

from qafast.cli.options import TeacherLabels, TeacherMinutes, TeacherModel, Threads
from qafast.cli.progress import progress_bar


def pack(
    inputs: Annotated[list[Path], Option("--input", help="A labelled file (repeatable).")],
    output: Annotated[Path, Option(help="The pack to write, which train takes as its --input.")],
    teacher: TeacherModel = None,
    teacher_labels: TeacherLabels = None,
    teacher_minutes: TeacherMinutes = None,
    threads: Threads = None,
) -> None:
    """Tokenize training files ahead of time."""
    from qafast.files import check_not_input
    from qafast_train.packing import build_pack
    from qafast_train.teaching.teacher import teacher_of

    check_not_input(output, inputs)
    beside = output.with_name(f"{output.name}.teacher.db")
    with progress_bar("Packing", total=1) as show:
        labelling = teacher_of(teacher, teacher_labels, beside, teacher_minutes, threads, show)
        build_pack(inputs, labelling).save(output)
