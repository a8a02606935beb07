"""Which of a screen's responses are specific to their gene and their experiment.

In real cells most perturbations set off programmes, such as slow growth, that move hundreds of
genes through regulators which the screen does not test. Nearly all of those responses are
significant, so the cascades of ``screens`` cannot tell the direct ones. Each experiment's z-scores
are therefore predicted from the others' by ridge regression. For what is left, ``t``, in units of
the gene's spread over the other experiments::

    odds of a direct effect = sqrt(t² + 1) / 9 * (1.6 if the regulator activates else 1)
    probability = belief * cascade + (1 - belief) * direct * chance that the gene moved
    score = cascade ** belief * (direct²) ** (1 - belief)

The cascades are believed as far as a few perturbed regulators predict a gene as well as all genes
do, or as far as a sparse fit of other samples is.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genewire.arrays import FloatArray, IntArray
from genewire.methods.infer import settings
from genewire.methods.infer.coexpression import rescore, ridge_advantage
from genewire.methods.infer.evidence import Block, PairScores
from genewire.methods.infer.responses import Responses
from genewire.prepare.roles import Roles
from genewire.stages import Runner


class Observed(NamedTuple):
    """A fit of time courses or steady states."""

    scores: PairScores
    belief: float
    weight: float
    """From 0 to 1: how much of its evidence is not the screen's own."""


def specific_responses(z: FloatArray) -> FloatArray:
    """Genes by experiments: what the other experiments do not predict of each z-score."""
    count = z.shape[1] + settings.SPREAD_COUNT
    z = z * np.sqrt(count / (np.vecdot(z, z) + settings.SPREAD_COUNT))[:, None]
    ridge = settings.PROGRAMME_RIDGE * len(z) * np.eye(z.shape[1])
    precision = np.linalg.inv(z.T @ z + ridge)
    left = z @ precision / np.diag(precision)
    # A response must not widen its own yardstick, or a small screen could never show one.
    return np.asarray(left * np.sqrt((count - 1) / np.maximum(count - left**2, 1e-6)))


def weigh_specificity(
    cascades: PairScores,
    responses: Responses,
    changes: FloatArray,
    others: Observed | None,
    every: Roles,
    runner: Runner,
) -> PairScores:
    """Join the cascades' scores with the specific responses. ``changes`` is genes by samples."""
    tested = np.flatnonzero(responses.forced[every.regulators].any(axis=1))
    candidates = None if every.candidates is None else every.candidates[:, tested]
    roles = replace(every, regulators=every.regulators[tested], candidates=candidates)
    advantages, beliefs = settings.CASCADE_BELIEF
    belief = float(np.interp(ridge_advantage(changes, roles), advantages, beliefs))
    if others is not None:
        belief = max(belief, max(beliefs) * others.weight * others.belief)
    # Experiments by regulators. One that cuts two genes tells less of each.
    cuts = (responses.forced[roles.regulators] / responses.forced.sum(axis=0).clip(1)).T
    pushes = cuts * np.sign(responses.dose)[:, None] / np.sqrt(np.count_nonzero(cuts, axis=0))
    z = np.where(responses.forced, 0.0, responses.z)
    specific = specific_responses(z)
    floor = settings.SCREENED_OUT * cascades.score.sum() / roles.n_pairs + 1e-30
    usual = 0.0 if others is None else others.scores.score.sum() / every.n_pairs + 1e-30

    def update(genes: IntArray, block: Block) -> Block:
        effect = specific[genes] @ pushes
        odds = np.hypot(effect, 1) / settings.EVEN_SPECIFICITY
        odds[effect > 0] *= settings.ACTIVATION
        direct = odds / (1 + odds)
        moved, doubt = (
            each[genes] @ cuts / np.count_nonzero(cuts, axis=0)
            for each in (responses.moved, responses.doubt)
        )
        specificity = direct**2
        if others is not None:
            said, proven, _ = (
                each[:, tested] for each in others.scores.block(genes, every.regulators)
            )
            # An edge that the other fit calls needs only a response, specific or not.
            direct = np.maximum(direct, proven)
            lift = (settings.SCREENED_OUT + said / usual) ** others.weight
            specificity *= lift / (1 + specificity * (lift - 1))
        moves = z[genes] / responses.sensitivity @ pushes * responses.unit[genes, None]
        return Block(
            np.minimum(block.score + floor, 1) ** belief * specificity ** (1 - belief),
            (1 - doubt) * (belief * block.probability + (1 - belief) * direct * moved),
            np.where(block.score > 0.5, block.weight, moves),
        )

    return rescore(cascades, update, roles, runner, name="finding the specific responses")
