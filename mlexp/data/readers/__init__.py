"""The formats. A reader is a function from a Source to a Table, imported when it is needed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    summary: str
    reader: str
    """`module:function` in this package."""
    suffixes: tuple[str, ...] = ()


FORMATS = {
    "csv": Format(
        "Delimited text, with any usual separator", "delimited:read", (".csv", ".tsv", ".tab", ".psv")
    ),
    "excel": Format("A sheet of a workbook", "workbook:read", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
    "parquet": Format("Apache Parquet", "frames:read_parquet", (".parquet", ".pq")),
    "json": Format("A JSON list of records, or an object of columns", "records:read_json", (".json",)),
    "jsonl": Format("A JSON record on each line", "records:read_lines", (".jsonl", ".ndjson")),
    "arff": Format("Weka's ARFF, dense or sparse", "arff:read", (".arff",)),
    "svmlight": Format("A label and index:value pairs", "svmlight:read", (".svm", ".svmlight", ".libsvm")),
    "conllu": Format("Universal Dependencies, a word to a row", "tokens:read_conllu", (".conllu",)),
    "conll": Format(
        "A token on each line, its tags beside it", "tokens:read_conll", (".conll", ".iob", ".bio")
    ),
    "folder": Format("A folder or archive with a subfolder of documents for each class", "documents:read"),
    "baskets": Format("The items of one basket on each line", "baskets:read", (".basket", ".baskets")),
}
