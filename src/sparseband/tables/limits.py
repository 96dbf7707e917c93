"""How much sparseband reads. docs/files.md states the same figures."""

from sparseband.errors import LimitError

MIB = 2**20
GIB = 2**30

UPLOAD_BYTES = 4 * GIB
ROWS = 10_000_000
COLUMNS = 20_000
CELLS = 500_000_000  # rows × columns; a vector is one cell
CELL_CHARACTERS = 4_000_000
LINE_CHARACTERS = 16_000_000
RECORD_LINES = 100_000  # of one reference
ID_CHARACTERS = 500
NAME_CHARACTERS = 1_000
NESTING = 16
FILES = 1_000  # in one pool's archive or upload, if they are tables
FOLDER_FILES = 200_000  # if they are pictures or documents
FILE_BYTES = 100 * MIB  # of one of those
PIXELS = 80_000_000
DENSE_WIDTH = 100_000
SPARSE_WIDTH = 2**22

# A compressed file may always expand to the floor; above it, by the ratio, up to UPLOAD_BYTES.
EXPANSION_FLOOR_BYTES = 256 * MIB
EXPANSION_RATIO = 200
# Lower floors, for formats that take many times their size once they are read.
EXCEL_EXPANSION_FLOOR_BYTES = 16 * MIB
TEXT_EXPANSION_FLOOR_BYTES = MIB  # a JSON object, BibTeX and SVMlight
XML_ELEMENTS_FLOOR = 1_000_000
XML_ELEMENTS_RATIO = 20  # for each byte of the compressed file
ABSENT_CELLS_FLOOR = 2_000_000
ABSENT_CELLS_RATIO = 100

# The readers of these formats hold the whole file in memory.
JSON_BYTES = 256 * MIB  # unless it is a list
JSON_VALUES = 20_000_000
BIBTEX_BYTES = 256 * MIB
ANNOTATIONS = 1_000_000  # in a flat export of Label Studio
ANNOTATION_CELLS = 20_000_000
EXCEL_BYTES = 256 * MIB
EXCEL_CELLS = 20_000_000
EXCEL_STYLES = 100_000  # Excel itself stops at 65,490
SVMLIGHT_BYTES = 512 * MIB
SPARSE_BYTES = GIB

SAVE_AS_CSV = "Save the sheet as CSV."


def check_limit(found: int, limit: int, what: str, remedy: str) -> None:
    if found > limit:
        raise LimitError(f"{what} is past the limit of {limit:,}. {remedy}")


def check_shape(rows: int, columns: int) -> None:
    check_limit(rows, ROWS, "The number of rows", "Split the file or take a sample.")
    check_limit(columns, COLUMNS, "The number of columns", "Give wide data as a vector or .npy.")
    check_limit(rows * columns, CELLS, "The number of cells", "Split the file or take a sample.")


def check_density(cells: int, given: int) -> None:
    """A small file whose rows leave nearly every column out would otherwise be a huge table."""
    limit = max(ABSENT_CELLS_FLOOR, ABSENT_CELLS_RATIO * given)
    remedy = "Give each row the same columns, or give the data as sparse vectors."
    check_limit(cells - given, limit, "The number of cells that rows leave out", remedy)


def check_width(width: int, *, sparse: bool) -> None:
    limit = SPARSE_WIDTH if sparse else DENSE_WIDTH
    remedy = "Drop unused dimensions." if sparse else "Use a sparse format, such as SciPy's .npz."
    check_limit(width, limit, f"A vector's width, {width:,},", remedy)


def check_expansion(
    expanded: int, stored: int, floor: int = 0, remedy: str = "Send it uncompressed, or split it."
) -> None:
    limit = min(UPLOAD_BYTES, max(floor or EXPANSION_FLOOR_BYTES, EXPANSION_RATIO * stored))
    check_limit(expanded, limit, "The file's decompressed size in bytes", remedy)
