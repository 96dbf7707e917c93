"""`sparseband predict`."""

import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, echo

from sparseband.cli.options import with_read_options
from sparseband.errors import InputError

if TYPE_CHECKING:
    from sparseband.model.predictions import Predictor
    from sparseband.tables.schema import ReadOptions

ThresholdOption = Annotated[
    float | None, Option(help="Call a row positive just when that is at least so likely.")
]
PositiveOption = Annotated[
    str | None, Option(help="The class that --threshold is for.", show_default="second of two")
]
ConfidenceOption = Annotated[
    float | None, Option(help="Give no prediction where it would be less likely than this.")
]
OutputFormat = Literal["csv", "jsonl", "parquet"]
_SUFFIXES: dict[str, OutputFormat] = {
    "": "csv",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}


@with_read_options
def predict(
    model: Annotated[Path, Argument(help="A model file.")],
    file: Annotated[
        Path,
        Argument(help="The rows: a file, or a folder of pictures, documents or Parquet files."),
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="A file; for Parquet files, a new folder.", show_default="stdout"
        ),
    ] = None,
    output_format: Annotated[
        OutputFormat | None, Option(show_default="by the output's suffix, else csv")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add the features that decided each row.")
    ] = False,
    threshold: ThresholdOption = None,
    positive: PositiveOption = None,
    min_confidence: ConfidenceOption = None,
    max_novelty: Annotated[
        float | None, Option(help="Give no prediction where the row's novelty is above this.")
    ] = None,
    embedding_model: Annotated[
        str | None, Option(help="A folder with the pretrained network that was used in training.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="Score a folder on the Dask cluster at this address.")
    ] = None,
    *,
    read_options: "ReadOptions",
) -> None:
    """Score rows with a model file, with no server."""
    from sparseband.model.decision_rule import Rule
    from sparseband.model.files import load_model
    from sparseband.model.predictions import Predictor

    if output and not output.absolute().parent.is_dir():
        raise InputError(f"There is no folder {output.parent} to write the results in.")
    if output and output.resolve() in (model.resolve(), file.resolve()):
        raise InputError(f"The results would overwrite {output}. Name another --output.")
    rule = Rule(threshold, positive, min_confidence, max_novelty)
    predictor = Predictor(load_model(model, embedding_model), rule, explain)
    if file.is_dir() and not _has_items(file, predictor):
        from sparseband.model.partitions import score_data_set

        if output is None or output_format not in (None, "parquet"):
            raise InputError("A folder of Parquet files is scored into another: --output FOLDER.")
        rows = score_data_set(predictor, file, output, scheduler=scheduler)
    elif scheduler:
        raise InputError(
            f"--scheduler takes a folder of Parquet files, and {file} is not a folder."
        )
    else:
        output_format = output_format or _format_of(output)
        rows = _score_file(predictor, file, read_options, output, output_format)
    if output:
        echo(f"Wrote {rows:,} predictions to {output}", err=True)


def _has_items(folder: Path, predictor: "Predictor") -> bool:
    """Whether it is a folder of pictures or documents, rather than the parts of a data set."""
    from sparseband.tables.folders.suffixes import is_document, is_picture

    names = [path.name for path in folder.rglob("*")]
    if predictor.model.featurizer.pictures:
        return any(map(is_picture, names))
    return any(map(is_document, names)) and not any(name.endswith(".parquet") for name in names)


def _format_of(output: Path | None) -> OutputFormat:
    suffix = output.suffix.lower() if output else ""
    if suffix not in _SUFFIXES:
        raise InputError(
            f"Results cannot be written as {suffix}. End the name in .csv, .jsonl or .parquet, "
            "or give --output-format."
        )
    return _SUFFIXES[suffix]


def _score_file(
    predictor: "Predictor",
    file: Path,
    options: "ReadOptions",
    output: Path | None,
    output_format: OutputFormat,
) -> int:
    from sparseband.features.pictures import readable
    from sparseband.model.predictions import is_prediction
    from sparseband.tables.folders.faults import left_out
    from sparseband.tables.reading import open_table
    from sparseband.tables.writing import write_table

    table = open_table(file, options=options, expected=predictor.model.featurizer.columns)
    for warning in table.warnings:
        echo(f"Warning: {warning}", err=True)
    columns = [column for column in table.columns if not is_prediction(column.name)]
    faults: dict[str, str] = {}
    batches = table.batches()
    if table.is_folder:
        batches = (readable(each, predictor.model.featurizer.pictures, faults) for each in batches)
    batches = map(predictor.extend, batches)
    _write(write_table(output_format, [*columns, *predictor.columns], batches), output)
    for warning in left_out(faults):
        echo(f"Warning: {warning}", err=True)
    return table.rows - len(faults)


def _write(chunks: Iterable[bytes], output: Path | None) -> None:
    if output is None:
        sys.stdout.buffer.writelines(chunks)
        return
    with tempfile.TemporaryFile() as draft:  # so that a run that is stopped leaves the old results
        draft.writelines(chunks)
        draft.seek(0)
        with output.open("wb") as file:
            shutil.copyfileobj(draft, file)
