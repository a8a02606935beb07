"""One matrix from its files, such as one for each sample."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from genewire.arrays import FloatArray
from genewire.data.scale import recognise_scale
from genewire.errors import FileError, MismatchError, examples, quote
from genewire.io.limit_checks import check_shape
from genewire.io.matrices.contrasts import names_no_contrast
from genewire.io.matrices.copies import STRANDS, choose_strand
from genewire.io.matrices.files import read_file
from genewire.io.matrices.layout import Match
from genewire.io.matrices.matrix import Matrix, no_values
from genewire.io.matrices.options import ReadOptions
from genewire.io.matrices.quantifiers import QUANTIFIERS, Twins
from genewire.io.single_cells.libraries import is_library, join_libraries
from genewire.io.single_cells.matrix_market import Triplet, find_triplets, read_triplet
from genewire.io.source import File, file_path, opened
from genewire.limits import Limits

_EXTENSION = re.compile(r"(?i)(\.(gz|txt|tsv|csv|tab|tabular|xlsx|parquet|sf|out|results))+$")
_TOOL = re.compile(
    r"(?i)([\W_]?ReadsPerGene|(^|[\W_])(quant|abundance|genes?|isoforms|salmon|kallisto|rsem|star"
    r"|htseq|(htseq|feature|raw|read|gene)?counts?|bam|sorted|rna_seq\.augmented))*[\W_]*$"
)
_BAND = 1_000
_PEAKS_OF_ONE_KIND = 5
_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d|[NX][MR]_\d|FBtr\d|AT.G\d{5}\.\d")


def read_parts(
    files: Sequence[File], options: ReadOptions, match: Match | None, limits: Limits
) -> Matrix:
    """The samples of all the files, side by side and matched gene by gene."""
    sent = find_triplets(files)
    paths = [file_path(each.matrix if isinstance(each, Triplet) else each) for each in sent]
    parts: list[Matrix] = []
    for part in (unread := _read_each(sent, options, match, limits)):
        parts.append(part)
        if len(sent) > 1 and is_library(part):
            return join_libraries(chain(parts, unread), paths, limits)
    if not parts:
        raise no_values()
    if len(parts) == 1 and parts[0].format not in (*QUANTIFIERS, "contrasts"):
        return parts[0]
    first, notes = parts[0], _take_counts(parts)
    first.scale = first.scale if all(part.scale for part in parts) else None
    _require_alike(parts, paths)
    samples = _name_samples(parts, paths, match)
    ids, values, symbols = _side_by_side(parts, paths, limits)
    traits = dict.fromkeys(name for part in parts for name in part.metadata)
    return replace(
        first,
        values=values,
        ids=ids,
        symbols=symbols,
        samples=samples,
        rows=first.rows if len(parts) == 1 else None,
        metadata={
            name: [c for part in parts for c in part.metadata.get(name, [""] * len(part.samples))]
            for name in traits
        },
        ignored_columns=list(dict.fromkeys(name for p in parts for name in p.ignored_columns)),
        warnings=[*notes, *dict.fromkeys(note for part in parts for note in part.warnings)][:20],
    )


def transcripts_warning(matrix: Matrix) -> list[str]:
    """For a quantifier's rows that were left as they are."""
    are_transcripts = matrix.format in ("salmon", "kallisto") or _TRANSCRIPT.match(matrix.ids[0])
    if matrix.format not in QUANTIFIERS or matrix.symbols or not are_transcripts:
        return []
    return [
        f"The rows ({examples(matrix.ids, most=2)}) were not summed. If they are transcripts, "
        "give an 'id_map' from transcripts to genes."
    ]


def _read_each(
    files: Sequence[File | Triplet], options: ReadOptions, match: Match | None, limits: Limits
) -> Iterator[Matrix]:
    twins, n_samples = None, 0
    for number, file in enumerate(files):
        if isinstance(file, Triplet):
            yield read_triplet(file, options, limits)
            continue
        with opened(file, limits, with_folder=len(files) > 1) as source:
            if not (part := twins and twins.read(source)):
                part = read_file(source, options, match, limits, is_part=len(files) > 1)
            if number == 0 and len(files) > 1:
                twins = Twins.of(part, source)
            if len(files) == 1 or not is_library(part):
                n_samples += 1 if part.format in QUANTIFIERS else len(part.samples)
            if not part.is_sparse:
                check_shape(len(part.ids), n_samples, limits)
        yield part


def _take_counts(parts: Sequence[Matrix]) -> list[str]:
    """Leave each quantifier's file its one column of counts, and say which."""
    if (format := parts[0].format) not in QUANTIFIERS or any(p.format != format for p in parts):
        return []
    column, note = 0, f"The counts were read from {format}'s column {quote(parts[0].samples[0])}."
    if format == "star":
        _, forward, reverse = np.array([np.nansum(part.values, axis=0) for part in parts]).T
        column, shares = choose_strand(forward, reverse), forward / np.maximum(forward + reverse, 1)
        span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
        note = f"STAR's {STRANDS[column]} counts were read: {span} of the reads run forward."
    for part in parts:
        part.values, part.samples = part.values[:, [column]], [part.samples[column]]
        # Any two bare columns pass for HTSeq's, so there the values must tell.
        part.scale = None if format == "htseq" and (part.values % 1 > 0).any() else "counts"
    return [note]


def _require_alike(parts: Sequence[Matrix], paths: Sequence[str]) -> None:
    # One file of small levels can pass for logs, which would have a far lower peak than the rest.
    peaks = [np.fmax.reduce(np.abs(part.stored), axis=None, initial=0) for part in parts]
    apart = max(peaks) > _PEAKS_OF_ONE_KIND * min(peaks)

    def kind(part: Matrix) -> str:
        if part.format in (*QUANTIFIERS, "contrasts"):
            return part.format
        logs = apart and recognise_scale(part.values).startswith("log")
        return "logs" if logs else "unlogged values"

    kinds = list(map(kind, parts))
    for path, other in zip(paths, kinds, strict=True):
        if other != kinds[0]:
            raise FileError(
                f"The files are not of one kind: {quote(_end(paths[0]))} reads as {kinds[0]}, "
                f"and {quote(_end(path))} as {other}.",
                remedy="Send only the files of one matrix as 'expression', from one pipeline.",
                file=_end(path),
            )


def _name_samples(parts: Sequence[Matrix], paths: Sequence[str], match: Match | None) -> list[str]:
    """By headers, files or folders: what the sheet lists, or else what tells them apart."""
    headers = [name for part in parts for name in part.samples]
    is_contrast = parts[0].format == "contrasts"
    is_unnamed = parts[0].format in QUANTIFIERS or (
        is_contrast and any(map(names_no_contrast, headers))
    )
    steps = [[_EXTENSION.sub("", step) for step in re.split(r"[/\\]", p)[::-1]] for p in paths]
    levels = [[own[n] if n < len(own) else "" for own in steps] for n in range(4)]
    cleaned = [[_TOOL.sub("", step[-100:]) for step in level] for level in levels]
    joined = ["_".join(filter(None, own[::-1])) for own in zip(*cleaned[:3], strict=True)]
    firsts = [name.partition("_")[0] for name in cleaned[0]]
    choices = [
        [
            name if len(part.samples) == 1 else f"{name}_{sample}"
            for name, part in zip(names, parts, strict=True)
            for sample in part.samples
        ]
        for names in (*([] if is_contrast else cleaned), *levels, joined, firsts)
        if all(names) and (is_unnamed or len(headers) == len(parts))
    ]
    choices = [*([] if is_unnamed else [headers]), *choices]
    if distinct := [names for names in choices if len(set(names)) == len(names)]:
        return max(distinct, key=lambda names: len(match(names)) if match else 0)
    if len(parts) == 1:
        return headers
    repeated = [name for name, n in Counter(choices[0] if choices else paths).items() if n > 1]
    raise FileError(
        f"Nothing tells the files' samples apart; repeated are {examples(repeated)}.",
        remedy="Name each file after its sample, or put its folder in its name, as 's01/quant.sf'. "
        "Send each file once.",
        field="expression",
    )


def _side_by_side(
    parts: Sequence[Matrix], paths: Sequence[str], limits: Limits
) -> tuple[list[str], FloatArray, list[str] | None]:
    """Only tables of contrasts may list different genes. Elsewhere a file is wrong, or cut off."""
    first = parts[0]
    if all(part.ids is first.ids or part.ids == first.ids for part in parts):
        return first.ids, _joined([part.values for part in parts]), first.symbols
    keys = [_keys(part.ids) for part in parts]
    rows = keys[0].append(keys[1:]).unique() if first.format == "contrasts" else keys[0]
    check_shape(len(rows), sum(len(part.samples) for part in parts), limits)
    columns, symbols = [], dict[str, str]()
    for part, path, own in zip(parts, paths, keys, strict=True):
        if first.format != "contrasts" and len(odd := rows.symmetric_difference(own)):
            raise MismatchError(
                f"{quote(_end(path))} has {len(own):,} genes and {quote(_end(paths[0]))} has "
                f"{len(rows):,}; only one of them has {examples(odd.get_level_values(0))}.",
                remedy="Count all samples against one annotation. If they were, a file is cut off.",
                file=_end(path),
            )
        columns.append(pd.DataFrame(part.values, own).reindex(rows).to_numpy())
        symbols |= dict(zip(part.ids, part.symbols or (), strict=False))
    ids = rows.get_level_values(0).tolist()
    return ids, _joined(columns), [symbols[name] for name in ids] if symbols else None


def _joined(columns: Sequence[FloatArray]) -> FloatArray:
    """As ``np.hstack``, by bands of rows that stay in the cache."""
    values = np.empty((len(columns[0]), sum(part.shape[1] for part in columns)))
    for band in (slice(row, row + _BAND) for row in range(0, len(values), _BAND)):
        np.concatenate([part[band] for part in columns], axis=1, out=values[band])
    return values


def _keys(ids: list[str]) -> pd.MultiIndex:
    """Each id, with the number of times that it has occurred before."""
    names = pd.Series(ids)
    return pd.MultiIndex.from_arrays([names, names.groupby(names).cumcount()])


def _end(path: str) -> str:
    return "/".join(path.split("/")[-2:])
