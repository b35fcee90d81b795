"""Whatever has happened to a file, it is read or it is refused with a message."""

import bz2
import gzip
import io
import lzma
import random
import tarfile
import zipfile
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pytest

from mlexp.config.experiment import load_experiment
from mlexp.data.load import load_like
from mlexp.errors import UserError

CASES = 12
INSERTS = [
    *(bytes([byte]) for byte in b"\"'\\,;\t\n\r {}[]:#%?-.09e\0\xff*&!|"),
    *(word.encode() for word in ("é", "9" * 30, "1e999", "null", "\\ud800", "{}", "[]", "\n\n", "NA")),
]
FRAME = pd.DataFrame(
    {
        "size": [1.5, None, 30, 4.25],
        "day": pd.to_datetime(["2024-01-31", "2024-02-01", None, "2023-12-24"]),
        "note": ['say "hi", twice', "déjà vu", "two\nlines", "ok"],
        "label": ["yes", "no", "yes", "no"],
    }
)
CSV = FRAME.to_csv(index=False).encode()
DOCUMENTS = {"ham/1.txt": b"see you soon", "ham/2.txt": b"on my way", "spam/3.txt": b"win a prize"}
ARFF = (
    "@relation r\n@attribute size numeric\n@attribute 'the day' date 'dd/MM/yyyy'\n"
    "@attribute note string\n@attribute class {yes,'n o'}\n@data\n"
)
CONFIG = """\
name: damaged
seed: 1
dataset:
  path: rows.csv
  target: label
  types: {size: number, label: [no, yes]}
  where: {size: {min: 1}}
features:
  words: {type: tfidf, columns: note, ngram_range: [1, 2]}
steps: [scale]
model:
  grid:
    - &first {type: logistic_regression, C: {grid: [0.1, 1e1]}}
    - {<<: *first, C: {tune: [1, 2]}}
evaluation: {folds: 3, metrics: ['accuracy', "f1"]}
"""


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tarred(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()[: 1024 * (len(files) + 1)]


SHEETS = unzipped(written(lambda stream: FRAME.to_excel(stream, index=False)))
SHEETS["docProps/core.xml"] = b"<undated/>"
SAMPLES = {
    "rows.csv": CSV,
    "untidy.csv": b"Title\n\nsum;day;tags\n1.234,5 $;31.01.2024 10:00;a|b\n(5);1 Feb 2024;b|a\nNA;;b\n",
    "rows.tsv": FRAME.to_csv(sep="\t").encode("utf-16"),
    "spaced.txt": b"1 2.5 a\n3  4.5 'b c'\n5 6 a\n",
    "rows.xlsx": zipped(SHEETS),
    "rows.parquet": FRAME.to_parquet(compression=None),
    "rows.json": FRAME.to_json(orient="records", date_format="iso").encode(),
    "columns.json": FRAME.to_json(date_format="iso").encode(),
    "split.json": FRAME.to_json(orient="split", date_format="iso").encode(),
    "rows.jsonl": b'{"a": {"b": 1.5}, "c": ["x", 2], "d": true}\n{"a": {"b": null}, "c": [], "d": "no"}\n',
    "dense.arff": f"{ARFF}1.5,31/01/2024,'it\\'s',yes\n?,01/02/2024,b,'n o' % end\n".encode(),
    "sparse.arff": f"{ARFF}{{0 1.5, 1 31/01/2024, 2 'a b'}}\n{{0 ?, 3 'n o'}}\n".encode(),
    "rows.svm": b"+1 qid:1 1:0.5 3:2 # first\n-1 qid:1 2:1e-3\n+1 qid:2 1:1 12:4\n",
    "rows.conllu": b"# text\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n\n1\tNo\tno\tINTJ\t_\t_\t0\troot\t_\t_\n",
    "rows.conll": b"-DOCSTART- O\n\nAda NNP B-PER\nwrote VBD O\n\nIt PRP O\nran VBD O\n",
    "rows.basket": b'milk,bread\n"eggs, large",milk\ntea\n',
    "rows.csv.gz": gzip.compress(CSV, mtime=0),
    "rows.csv.bz2": bz2.compress(CSV),
    "rows.csv.xz": lzma.compress(CSV),
    "rows.csv.zst": pa.compress(CSV, "zstd", asbytes=True),
    "rows.zip": zipped({"rows.csv": CSV}),
    "documents.zip": zipped(DOCUMENTS),
    "documents.tar": tarred(DOCUMENTS),
    "documents.tgz": gzip.compress(tarred(DOCUMENTS), mtime=0),
}


def damaged(content, seed):
    """Cut short, with a bit flipped, or with a piece dropped, repeated or added; up to three times over."""
    draw = random.Random(seed)
    for _ in range(draw.choice([1, 1, 2, 3])):
        start, other = (draw.randrange(len(content) or 1) for _ in range(2))
        before, after, length = content[:start], content[start:], draw.choice([1, 2, 5, 40])
        flipped = bytes(byte ^ 1 << draw.randrange(8) for byte in after[:1])
        content = before + draw.choice(
            [
                b"",
                flipped + after[1:],
                flipped + after[1:],
                after[length:],
                content[other : other + length] + after,
                draw.choice(INSERTS) + after,
                draw.choice(INSERTS) + after[length:],
            ]
        )
    return content


def damaged_sheet(seed):
    """Damage to the archive seldom gets past its checksums."""
    name = "xl/worksheets/sheet1.xml"
    return zipped(SHEETS | {name: damaged(SHEETS[name], seed)})


def assert_whole(dataset):
    assert len(dataset.frame) > 0
    assert list(dataset.frame) == list(dataset.types)
    assert "".join([*dataset.types, *dataset.notes]).encode()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(read, write, name):
    intact = read(SAMPLES[name], name)
    for seed in range(CASES):
        content = damaged(SAMPLES[name], f"{name} {seed}")
        with suppress(UserError):
            if seed % 3:
                assert_whole(read(content, name))
            else:
                assert_whole(load_like(write(name, content), intact.layout, intact.inputs))


def test_a_damaged_sheet_is_read_or_refused(read):
    for seed in range(CASES):
        with suppress(UserError):
            assert_whole(read(damaged_sheet(seed), "rows.xlsx"))


def with_bytes_after(content, mark, changes):
    changed, start = bytearray(content), content.rindex(mark)
    for offset, byte in changes.items():
        changed[start + offset] = byte
    return bytes(changed)


ZIP_ENTRY = b"PK\x01\x02"
KNOWN_DAMAGE = {
    "parquet name": ("rows.parquet", SAMPLES["rows.parquet"].replace(b"size", b"si\xffe")),
    "parquet cell": ("rows.parquet", SAMPLES["rows.parquet"].replace("é".encode(), b"\xff\xff")),
    "member's name": ("rows.zip", zipped({"é.csv": CSV}).replace("é".encode(), b"\xff\xff")),
    "nameless member": ("rows.zip", with_bytes_after(SAMPLES["rows.zip"], ZIP_ENTRY, {46: 0})),
    "zip version": ("rows.xlsx", with_bytes_after(SAMPLES["rows.xlsx"], ZIP_ENTRY, {6: 255})),
    "date format": ("rows.arff", SAMPLES["dense.arff"].replace(b"dd/", b"yyyy/")),
    "unclosed row": ("rows.arff", b"@attribute a string\n@data\n{" + b"0 'a'," * 50),
    "vast index": ("rows.arff", b"@attribute a numeric\n@data\n{" + b"9" * 5000 + b" 1}"),
    "repeated column": ("rows.json", b'{"columns": ["a", "a"], "data": [[1, 2]]}'),
}


@pytest.mark.parametrize("case", KNOWN_DAMAGE)
def test_damage_that_is_rare_by_chance_is_refused(refusal, case):
    name, content = KNOWN_DAMAGE[case]
    assert name in refusal(content, name)


def test_odd_json_keeps_its_rows(read):
    frame = read('{"a\\ud83d": ["b\\ud83d"]}\n{"a\\ud83d": []}', "rows.jsonl").frame
    assert frame.to_dict("list") == {"a?": [("b?",), ()]}
    numbered = pd.DataFrame([[1.5, 2.5]]).to_json(orient="split")
    assert read(numbered, "rows.json").frame.to_dict("list") == {"0": [1.5], "1": [2.5]}


@pytest.mark.parametrize("prefix", ["/", "../", "./"])
def test_no_document_is_lost_for_the_start_of_its_name(read, prefix):
    archive = zipped({prefix + name: text for name, text in DOCUMENTS.items()})
    assert list(read(archive, "documents.zip").frame["label"]) == ["ham", "ham", "spam"]


def candidates_of(path):
    return load_experiment(path).candidates(lambda section, name: ({}, {}))


def test_a_damaged_config_is_read_or_refused(write):
    assert candidates_of(write("config.yaml", CONFIG))
    for seed in range(5 * CASES):
        with suppress(UserError):
            assert candidates_of(write("config.yaml", damaged(CONFIG.encode(), seed)))
