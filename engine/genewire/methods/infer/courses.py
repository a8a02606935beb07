"""The two kinetic fits of the time courses, and what they agree on.

After a stimulus most genes move together, and an early one predicts a late one whether or not it
regulates it. So the targets are fitted twice: on all the evidence, and on what goes beyond the
response that the series share. Both fits rank a pair, and an edge must convince both.

In the second fit a regulator ``r`` may also be a *sibling*, which is no edge::

    edge:     drive[target] = b * shape(level[r])
    sibling:  drive[target] = b * drive[r],    drive = (x' - a x) / (1 - a)

Two genes under one hidden cause move at once, whereas a target moves after its regulator.

No list of regulators is complete, and what an unlisted one does would go to a listed relative of
it. So other genes compete in both fits as *rivals*, whose pairs are not reported.

Most real transcriptomes have too few times to prove any edge. So where a sparse model is in doubt,
the second fit is tried on the targets that respond most. If it fails even there, both are given up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from genewire.arrays import FloatArray, IntArray
from genewire.data.timeline import Timeline
from genewire.methods.infer import settings
from genewire.methods.infer.empirical_bayes import Priors, TargetFit, bayes_factors, fit_targets
from genewire.methods.infer.evidence import (
    LEAST_PROBABILITY,
    NO_PAIRS,
    PairScores,
    Problem,
    all_keys,
    pair_keys,
)
from genewire.methods.infer.kinetics import N_REGIMES, NOISE_SHARE, RETENTION, Kinetics
from genewire.methods.infer.levels import (
    Levels,
    fitted_roots,
    has_offsets,
    response_variances,
    series_offsets,
    shared_response,
    standardise,
    without_forced,
)
from genewire.methods.infer.regression import N_SHAPES, Regressions, Sampled, regulator_terms
from genewire.methods.infer.shared import in_step, staggered_response, subgroup_responses
from genewire.methods.infer.short_courses import Correlator, shortness
from genewire.methods.infer.stimuli import recorded_inputs, unrecorded_inputs
from genewire.prepare.filters import among_highest
from genewire.prepare.roles import Roles
from genewire.stages import Columns, Runner, Stage, unit_seed
from genewire.stats.rows import z_scores

_FEWEST_FREE_STEPS = 3
_PRIOR_EDGES = 5
_BATCH = 32


@dataclass(frozen=True, eq=False)
class CourseFit:
    pairs: PairScores
    overall: FloatArray
    specific: FloatArray
    """The two fits' probabilities for the ``pairs``, of which a failed trial leaves none."""
    lagged: Correlator | None
    """Only where the steps are few."""
    n_with_offsets: int
    n_unrecorded: int
    """Inputs that the sheet does not record."""


def fit_courses(
    problem: Problem, timeline: Timeline, trial: Roles | None, runner: Runner
) -> CourseFit:
    """If there is a ``trial``, its targets must give some edges for the others to be fitted."""
    values = fitted_roots(problem.values, timeline) if problem.near_zero else problem.values
    levels = obeying = standardise(values, timeline)
    if problem.forced is not None and problem.forced[:, timeline.samples].any():
        obeying = standardise(without_forced(values, problem.forced, timeline), timeline)
    evened = in_step(obeying, timeline)
    overall, specific, kinds = _choose_kinetics(obeying, evened, timeline)
    can_call = specific[0].free_steps >= _FEWEST_FREE_STEPS
    lagged = Correlator(levels, kinds > 0, problem.roles, timeline) if shortness(timeline) else None
    inputs, seed, roles = recorded_inputs(timeline), problem.seed, problem.roles

    terms, given_up = None, CourseFit(NO_PAIRS, NO_PAIRS.score, NO_PAIRS.score, lagged, 0, 0)
    if trial:
        if not can_call:
            return given_up
        terms = _regulator_terms(levels.take(roles.regulators), inputs, overall[0], seed, runner)
        fit = partial(_fit, trial, kinds, inputs, 1, settings.LEARNING_MOVES, seed, runner)
        tried = fit(evened, specific, terms[1], "on trial")["probability"]
        if np.count_nonzero(tried > LEAST_PROBABILITY) < settings.TRIAL_EDGES:
            return given_up

    n_unrecorded = 0
    if can_call and not len(inputs):
        inputs = unrecorded_inputs(problem, evened, specific[np.bincount(kinds).argmax()])
        n_unrecorded = len(inputs)
    unlisted = np.setdiff1d(np.arange(len(values)), roles.regulators)
    count = can_call * n_rivals(roles, len(values))
    rivals = unlisted[among_highest(response_variances(values, timeline)[unlisted], count)]
    roles = replace(roles, regulators=np.r_[roles.regulators, rivals])
    if terms is None or len(rivals) or n_unrecorded:
        terms = _regulator_terms(levels.take(roles.regulators), inputs, overall[0], seed, runner)
    plain, with_siblings = terms
    moves = scoring_moves(len(roles.regulators), len(timeline.start))
    fit = partial(
        _fit, roles, kinds, inputs, learning_rounds(len(roles.targets)), moves, seed, runner
    )
    fits = [fit(obeying, overall, plain, "on all the evidence")]
    if can_call:
        fits.append(fit(evened, specific, with_siblings, "beyond the shared response"))
    return CourseFit(*_join(fits, rivals), lagged, int(kinds.sum()), n_unrecorded)


def n_rivals(roles: Roles, n_genes: int) -> int:
    """Where the pairs are given one by one, no other gene is suspected."""
    return min(n_genes - len(roles.regulators), settings.MOST_RIVALS) * (roles.candidates is None)


def trial_roles(roles: Roles, response: FloatArray) -> Roles | None:
    """The targets that respond most, unless they are so large a share that a trial saves little."""
    if len(roles.targets) < 4 * settings.PANEL:
        return None
    units = np.flatnonzero(among_highest(response[roles.targets], settings.PANEL))
    candidates = None if roles.candidates is None else roles.candidates[units]
    return Roles(roles.regulators, roles.targets[units], candidates)


def learning_rounds(n_targets: int) -> int:
    """A few targets say all that they can in one round."""
    return settings.COURSE_ROUNDS if n_targets >= 20 else 1


def scoring_moves(n_regulators: int, n_steps: int) -> int:
    fewest = min(max(50 * n_regulators, settings.LEARNING_MOVES), 400)
    screened = n_regulators > settings.MOST_UNSCREENED
    most = settings.SCREENED_MOVES if screened else settings.MOST_MOVES
    return min(max(15 * n_steps, fewest), most)


def _fit(
    roles: Roles,
    kinds: IntArray,
    inputs: FloatArray,
    rounds: int,
    moves: int,
    seed: int,
    runner: Runner,
    levels: Levels,
    kinetics: Sequence[Kinetics],
    acting: FloatArray,
    purpose: str,
) -> Columns:
    """``kinds`` gives each gene its ``kinetics``. ``acting`` is regulators by shapes by steps."""
    priors = Priors(roles, shapes=acting.shape[1], regimes=N_REGIMES, inputs=len(inputs))
    models = {
        kind: Regressions(acting, inputs, kinetics[kind])
        for kind in np.unique(kinds[roles.targets]).tolist()
    }

    def fit(units: IntArray, number: int) -> list[TargetFit]:
        genes, odds = roles.targets[units], np.array([priors.odds(unit) for unit in units.tolist()])
        length, fits = settings.LEARNING_MOVES if number else moves, dict[int, TargetFit]()
        stream = unit_seed(seed, purpose, number, int(units[0]))
        for kind, model in models.items():
            if len(rows := np.flatnonzero(kinds[genes] == kind)):
                sampled = model.fit(levels.take(genes[rows]), odds[rows], priors, stream, length)
                found = _summarise(sampled, odds[rows], roles.regulators, genes[rows])
                fits.update(zip(rows.tolist(), found, strict=True))
        return [fits[row] for row in range(len(units))]

    pairs = fit_targets(fit, priors, runner, rounds=rounds, purpose=purpose, batch=_BATCH)
    return {name: column[pairs["allowed"]] for name, column in pairs.items()}


def _summarise(
    sampled: Sampled, odds: FloatArray, sources: IntArray, genes: IntArray
) -> Iterator[TargetFit]:
    """A sibling counts towards a hub, since it too shows a regulator to be like many genes."""
    chosen_odds = np.take_along_axis(odds, sampled.regulators, axis=1)
    factors = np.where(odds > 0, np.minimum(sampled.factors, 1e9), 1.0)
    measured = bayes_factors(sampled.inclusion.sum(axis=2), chosen_odds)
    np.put_along_axis(factors, sampled.regulators, measured, axis=1)
    columns = {
        "keys": pair_keys(sources[sampled.regulators], genes[:, None]),
        "probability": sampled.inclusion[..., :N_SHAPES].sum(axis=2),
        "effect": sampled.effect[..., :N_SHAPES].sum(axis=2),
        "sibling": sampled.inclusion[..., N_SHAPES:].sum(axis=2),
        "allowed": chosen_odds > 0,
    }
    counts = sampled.inclusion.sum(axis=1), sampled.regimes, sampled.inputs
    for row, own in enumerate(zip(*counts, strict=True)):
        yield TargetFit(factors[row], {name: each[row] for name, each in columns.items()}, *own)


def _choose_kinetics(
    levels: Levels, evened: Levels, timeline: Timeline
) -> tuple[list[Kinetics], list[Kinetics], IntArray]:
    """The kinetics of each fit, without and maybe with offsets, and which one each gene follows."""
    baseline = np.ones((1, len(timeline.time)))
    differing = staggered_response(levels, timeline), subgroup_responses(evened, timeline)
    shared = np.vstack([shared_response(timeline), *differing])
    overall, specific = ([Kinetics.setting_aside(each, timeline)] for each in (baseline, shared))
    kinds = has_offsets(levels, timeline).astype(np.int64)
    if not kinds.any():
        return overall, specific, kinds
    offsets = series_offsets(timeline)
    strict = Kinetics.setting_aside(np.vstack([shared, offsets]), timeline)
    if strict.free_steps < _FEWEST_FREE_STEPS:
        return overall, specific, np.zeros_like(kinds)
    return [*overall, Kinetics.setting_aside(offsets, timeline)], [*specific, strict], kinds


def _join(fits: list[Columns], rivals: IntArray) -> tuple[PairScores, FloatArray, FloatArray]:
    """A pair that a fit did not sample has no probability in it."""
    keys = [fit["keys"] for fit in fits]
    pairs = all_keys(keys)
    probabilities, effect = np.zeros((2, len(pairs))), np.zeros(len(pairs))
    for row, (fit, key) in enumerate(zip(fits, keys, strict=True)):
        place = np.searchsorted(pairs, key)
        probabilities[row, place] = np.minimum(fit["probability"], 1.0)
        effect[place] += fit["effect"]
    overall, specific = probabilities
    belief = overall + specific
    weight = np.divide(effect, belief, out=np.zeros(len(pairs)), where=belief > 0)
    real = weight**2 / (weight**2 + settings.MISFIT_WEIGHT**2)
    # Setting the shared response aside takes true evidence with it, so its doubt counts half.
    probability = np.minimum(overall, np.sqrt(overall * specific))
    siblings = fits[-1]["sibling"].sum() / (specific.sum() + _PRIOR_EDGES)
    probability *= settings.SUREST_EDGE / (1 + settings.DISGUISED_SIBLINGS * siblings)
    columns = real * belief / 2, real * probability, weight
    listed = ~np.isin(PairScores(pairs, *columns).source, rivals)
    kept = PairScores(pairs[listed], *(each[listed] for each in columns))
    return kept, overall[listed], specific[listed]


def _regulator_terms(
    levels: Levels, inputs: FloatArray, kinetics: Kinetics, seed: int, runner: Runner
) -> tuple[FloatArray, FloatArray]:
    """For each of the two fits, regulators by shapes by steps.

    A filter that knows only a gene's own past must take every real change for chance, and so
    follows the noise too. One quick fit of what drives each regulator lets it expect those changes.
    """
    count, terms = len(levels.means), regulator_terms(kinetics.denoise(levels))
    model = Regressions(terms, inputs, kinetics)
    among = Roles(np.arange(count), np.arange(max(count, 2)), None)
    priors = Priors(among, shapes=N_SHAPES, regimes=N_REGIMES, inputs=len(inputs))

    def fit(units: range) -> Columns:
        odds = np.array([priors.odds(unit) for unit in units])
        own, stream = levels.take(np.array(units)), unit_seed(seed, "denoising", units.start)
        found = model.fit(own, odds, priors, stream, settings.DENOISING_MOVES)
        drives = found.input_effect @ inputs
        for row, (chosen, effect) in enumerate(zip(found.regulators, found.effect, strict=True)):
            drives[row] += np.tensordot(effect, terms[chosen])
        return {"drives": drives / settings.EFFECT_SIZE, "regimes": found.regimes}

    fitted = runner.map(Stage(name="denoising regulators", units=count, work=fit, batch=_BATCH))
    regimes, timeline = fitted["regimes"], kinetics.timeline
    at_start = _trailing(kinetics.filter(levels, regimes.T, fitted["drives"]), timeline)
    retention = np.average(regimes @ RETENTION, weights=regimes @ (1 - NOISE_SHARE))
    ahead = np.interp(retention**timeline.lengths, *settings.LOOK_AHEAD)
    before, after = (levels.means[:, timeline.start + shift] for shift in (0, 1))
    kept = (regimes @ RETENTION)[:, None] ** timeline.lengths
    drives = (after - kept * before) / (1 - kept) - settings.EXPLAINED_DRIVE * fitted["drives"]
    sibling = settings.SIBLING_SIZE * z_scores(drives)
    # Looking ahead lets in the noise that two genes share in one sample, so only one fit does.
    plain = regulator_terms(at_start + ahead * (after - at_start))
    return plain, np.concatenate([regulator_terms(at_start), sibling[:, None]], axis=1)


def _trailing(levels: FloatArray, timeline: Timeline) -> FloatArray:
    """A lag matters less the longer the step that follows it is, and the one before."""
    lengths = timeline.lengths
    left = settings.PROTEIN_LAG ** np.maximum(lengths, np.roll(lengths, 1)) * timeline.continues
    for step in np.flatnonzero(left).tolist():
        levels[:, step] += left[step] * (levels[:, step - 1] - levels[:, step])
    return levels
