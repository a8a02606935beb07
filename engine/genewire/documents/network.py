"""Network documents, and the table of scored pairs that stands behind each.

The table has a row for each scored pair, best first: ``source``, ``target``, ``score``, ``sign``,
``weight``, ``called``, one of ``probability`` and ``q_value``, and a column for each field of the
method's evidence.
"""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Generic, Literal, TypedDict, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from genewire.arrays import BoolArray, FloatArray, IntArray
from genewire.documents.base import Document
from genewire.errors import quote
from genewire.model import Model

MAX_DOCUMENT_EDGES = 10_000
MAX_LEADS = 100
MAX_RANKED_PAIRS = 2_000_000

Evidence = TypeVar("Evidence", bound=Model)
Absence = tuple[Literal["unranked", "not_considered"], str]
"""Whether a pair that the ranking lacks was in play, and the reason."""


class Node(Model):
    id: str
    """The gene's name."""
    regulator: bool
    """Whether the gene was considered as the source of an edge."""
    in_degree: int
    out_degree: int


class Edge(Model, Generic[Evidence]):
    source: str
    target: str
    sign: Literal[1, -1, 0]
    """Activation, repression, or unknown."""
    weight: float
    """The signed effect."""
    score: float
    """The rank key; higher is better."""
    probability: float | None = None
    q_value: float | None = None
    evidence: Evidence


class Cut(Model):
    """The rule that tells edges from leads."""

    rule: str
    expected_false_share: float | None
    """The share of the edges expected to be false; null where the rule controls no error rate."""


class NetworkDocument(Document, Generic[Evidence]):
    has_self_loops: ClassVar[bool] = False

    kind: Literal["network"] = "network"
    cut: Cut
    n_edges: int
    """How many edges pass the cut. Above 10,000, `edges` holds the best ones."""
    edges_url: str | None = None
    """Where the service pages all of the edges."""
    nodes: list[Node]
    edges: list[Edge[Evidence]]
    leads: list[Edge[Evidence]]
    """The best-ranked pairs that missed the cut."""

    @property
    def non_targets(self) -> list[str] | None:
        """The nodes that were no targets, where the ranking cannot tell: it may lack a target."""
        return None

    def why_unranked(self, source: str, target: str, n_ranked: int) -> Absence:
        """For a regulator and another gene of the job, which has so many ranked regulators."""
        if self.provenance.spec.get("targets") is None or n_ranked:
            return self._why_not_for_this_target()
        if rules := self._rules():
            return (
                "not_considered",
                f"It is ruled out by the job's 'targets' or {' or '.join(rules)}",
            )
        return "not_considered", f"{quote(target)} is not among the job's 'targets'"

    def _rules(self) -> list[str]:
        """The fields of the spec that rule out single pairs."""
        return ["'candidates'"] if self.provenance.spec.get("candidates") else []

    def _why_not_for_this_target(self) -> Absence:
        outside = "it is not an edge of 'candidates', or " if self._rules() else ""
        return "unranked", (
            f"It is not in the ranking: {outside}'{self.method}' kept no score for it. "
            "A large ranking holds only each target's best pairs"
        )


class Graph(TypedDict, Generic[Evidence]):
    """The fields of a network document that follow from its table of pairs."""

    n_edges: int
    nodes: list[Node]
    edges: list[Edge[Evidence]]
    leads: list[Edge[Evidence]]


def pairs_per_target(n_targets: int) -> int:
    """How many pairs the ranking keeps for a target, beside its edges."""
    return max(1, MAX_RANKED_PAIRS // max(n_targets, 1))


def rank_pairs(
    genes: Sequence[str],
    *,
    source: IntArray,
    target: IntArray,
    score: FloatArray,
    sign: ArrayLike,
    weight: FloatArray,
    called: BoolArray,
    **columns: ArrayLike,
) -> pd.DataFrame:
    """Build the table of pairs. ``source`` and ``target`` index ``genes``, which orders ties."""
    # A sort by one key is several times quicker, so the others are only asked about ties.
    order = np.argsort(-score)
    distinct = np.r_[True, score[order[:-1]] > score[order[1:]], True]
    tied = order[places := np.flatnonzero(~(distinct[:-1] & distinct[1:])[: len(order)])]
    order[places] = tied[np.lexsort((tied, target[tied], source[tied], -score[tied]))]
    if len(order) > MAX_RANKED_PAIRS:
        place = pd.Series(order).groupby(target[order]).cumcount().to_numpy()
        order = order[called[order] | (place < pairs_per_target(len(np.unique(target))))]
    names = pd.CategoricalDtype(pd.Index(list(genes), dtype="str"))
    values = {"score": score, "sign": np.asarray(sign, np.int8), "weight": weight, "called": called}
    return pd.DataFrame(
        {
            "source": pd.Categorical.from_codes(source[order], dtype=names),
            "target": pd.Categorical.from_codes(target[order], dtype=names),
            **{name: np.asarray(column)[order] for name, column in (values | columns).items()},
        },
        copy=False,
    )


def describe_graph(
    pairs: pd.DataFrame, evidence: type[Evidence], *, regulators: Iterable[str]
) -> Graph[Evidence]:
    """The nodes, edges and leads of a table made by :func:`rank_pairs`."""
    called = pairs["called"].to_numpy()
    genes, sources = pairs["source"].cat.categories.tolist(), set(regulators)
    out_degree, in_degree = (
        np.bincount(pairs[end].cat.codes.to_numpy()[called], minlength=len(genes)).tolist()
        for end in ("source", "target")
    )
    edge_rows, lead_rows = np.flatnonzero(called), np.flatnonzero(~called)[:MAX_LEADS]
    shown = min(len(edge_rows), MAX_DOCUMENT_EDGES)
    edge_type = Edge[evidence]  # type: ignore[valid-type]
    records = edge_records(pairs.take(np.concatenate([edge_rows[:shown], lead_rows])))
    listed = [edge_type.model_validate(record) for record in records]
    return Graph(
        n_edges=len(edge_rows),
        nodes=[
            Node(id=gene, regulator=gene in sources, in_degree=into, out_degree=out)
            for gene, into, out in zip(genes, in_degree, out_degree, strict=True)
        ],
        edges=listed[:shown],
        leads=listed[shown:],
    )


def ranking_table(pairs: pd.DataFrame) -> pd.DataFrame:
    """What a ranking's file holds of a table of pairs: the probability too, where there is one."""
    return pairs.filter(["source", "target", "score", "sign", "probability"])


def edge_records(pairs: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of a table of pairs in the shape of :class:`Edge`, with None for NaN."""
    columns = {str(name): cells_of(column) for name, column in pairs.items() if name != "called"}
    own = {name: columns.pop(name) for name in Edge.model_fields if name in columns}
    return [
        {name: column[row] for name, column in own.items()}
        | {"evidence": {name: column[row] for name, column in columns.items()}}
        for row in range(len(pairs))
    ]


def cells_of(column: "pd.Series[Any]") -> list[Any]:
    """As Python values, with None for NaN."""
    # Arrow is slow to start on a series, and would convert all the categories for a few rows.
    plain = isinstance(column.dtype, np.dtype | pd.CategoricalDtype)
    cells: list[Any] = pa.array(
        column.to_numpy() if plain else column, from_pandas=True
    ).to_pylist()
    return cells


class AnalysedNetwork(Model):
    label: str
    """The condition that it was fitted on, or else its method or its uploaded name."""
    method: str | None
    """Null for an upload."""
    cut: Cut
    n_genes: int
    """The genes in play, with or without an edge."""
    n_edges: int
    n_leads: int
    """How many of those edges missed the method's own cut, and so are unproven."""
