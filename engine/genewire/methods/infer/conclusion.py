"""From scored pairs to the result, for bulk samples and single cells alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genewire.context import Context
from genewire.documents.network import Cut, describe_graph, rank_pairs
from genewire.documents.result import Result
from genewire.methods.infer import settings
from genewire.methods.infer.document import InferDocument, InferEvidence
from genewire.methods.infer.evidence import LEAST_PROBABILITY, PairScores
from genewire.methods.infer.prior_network import PriorNetwork
from genewire.prepare.roles import Roles

Evidence = dict[str, NDArray[Any]]
"""Some columns of :class:`InferEvidence`."""
_RULE = (
    f"probability above {LEAST_PROBABILITY}, beyond what a shared response or a difference "
    "between groups explains"
)


def record_weights(belief: float | None, agreement: float | None, context: Context) -> None:
    if belief:
        context.preparation.append(
            f"In the ranking the sparse fit has weight {belief:.2f}, and co-expression the rest."
        )
    if agreement is None:
        return
    verdict = f"with its regulators' names shuffled (z = {agreement:.1f})"
    if agreement == np.inf:
        context.warn(
            "The prior was given no weight: it lists only pairs that these samples show by "
            "themselves, as a network inferred from them would."
        )
    elif agreement >= settings.PRIOR_AGREEMENT:
        context.preparation.append(f"The prior fits the data better than it would {verdict}.")
    else:
        context.warn(f"The prior was given no weight: it fits these data no better than {verdict}.")


def prior_evidence(pairs: PairScores, prior: PriorNetwork | None, roles: Roles) -> Evidence:
    if prior is None:
        return {}
    places = pairs.target, np.searchsorted(roles.regulators, pairs.source)
    return {"in_prior": prior.edges[places], "prior_sign": prior.signs[places]}


def rank(
    genes: Sequence[str], pairs: PairScores, sign: NDArray[Any], evidence: Evidence
) -> pd.DataFrame:
    lacking = dict.fromkeys(InferEvidence.model_fields, np.full(len(sign), np.nan))
    return rank_pairs(
        genes,
        source=pairs.source,
        target=pairs.target,
        score=pairs.score,
        sign=sign,
        weight=pairs.weight,
        called=pairs.probability > LEAST_PROBABILITY,
        probability=pairs.probability,
        **{**lacking, **evidence},
    )


def conclude(
    pairs: pd.DataFrame, regulators: Sequence[str], context: Context, **fields: Any
) -> Result[InferDocument]:
    """``fields`` are those of the document that tell of the samples."""
    probability = pairs["probability"].to_numpy()
    called = probability[pairs["called"].to_numpy()]
    false_share = float(1 - called.mean()) if len(called) else 0.0
    document = InferDocument(
        summary=_summary(len(called), false_share, can_call=probability.any()),
        cut=Cut(rule=_RULE, expected_false_share=false_share),
        **fields,
        **describe_graph(pairs, InferEvidence, regulators=regulators),
        **context.header(),
    )
    return Result(document, pairs)


def _summary(n_edges: int, false_share: float, *, can_call: bool | np.bool_) -> str:
    if n_edges:
        edges = "1 edge is" if n_edges == 1 else f"{n_edges:,} edges are"
        return f"{edges} more likely than not; about {false_share:.0%} are expected to be false."
    cause = (
        "No edge is more likely than not."
        if can_call
        else "No edge can be called: these samples hold too little beyond a shared response, or "
        "beyond the differences between their groups."
    )
    return (
        f"{cause} The leads are the best-ranked pairs, and are unproven. A study that is too small "
        "to prove edges can still show which regulators drive it: use 'activity'."
    )
