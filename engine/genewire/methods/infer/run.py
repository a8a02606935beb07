"""From a plan to the document: fit the evidence, resample it if asked, and call the edges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from genewire.arrays import FloatArray, IntArray, thin
from genewire.context import Context
from genewire.data.dataset import Dataset
from genewire.documents.result import Result
from genewire.errors import counted, examples
from genewire.methods.infer import settings
from genewire.methods.infer.coexpression import (
    Coexpression,
    belief_in_fit,
    steadied,
)
from genewire.methods.infer.conclusion import (
    Evidence,
    conclude,
    prior_evidence,
    rank,
    record_weights,
)
from genewire.methods.infer.courses import CourseFit, fit_courses, trial_roles
from genewire.methods.infer.document import EvidenceUsed, InferDocument
from genewire.methods.infer.evidence import (
    LEAST_PROBABILITY,
    NO_PAIRS,
    PairScores,
    Problem,
    pool,
    reweigh,
    supersede,
)
from genewire.methods.infer.experiments import with_stand_ins
from genewire.methods.infer.illustrations import illustrate
from genewire.methods.infer.layout import Layout, arrange, resample
from genewire.methods.infer.levels import response_variances, square_roots
from genewire.methods.infer.plan import InferPlan
from genewire.methods.infer.regulons import add_prior
from genewire.methods.infer.responses import Responses, measure_responses, true_controls
from genewire.methods.infer.screens import fit_screens
from genewire.methods.infer.short_courses import shortness
from genewire.methods.infer.specificity import Observed, weigh_specificity
from genewire.methods.infer.steady import fit_steady
from genewire.prepare.filters import variances, varies
from genewire.prepare.roles import Roles
from genewire.prepare.sample_check import check_samples
from genewire.stages import Runner, unit_seed
from genewire.stats.rows import centre, correlation_rows

_MOST_LAGS = 20
_PROBED_GENES, _FEWEST_SCALED = 200, 5


@dataclass(frozen=True, eq=False)
class Findings:
    joined: PairScores
    courses: CourseFit | None = None
    states: PairScores | None = None
    weights: Sequence[float] = ()
    """Of the time courses and then the states, as far as there are any."""
    responses: Responses | None = None
    strays: Sequence[int] = ()
    """Unperturbed samples that were too unlike the perturbed ones to be their controls."""
    belief: float | None = None
    """The weight of the sparse fits in the ranking, beside co-expression."""
    agreement: float | None = None
    """Of the prior network with the data, as a z-score."""


def run_inference(plan: InferPlan, context: Context, runner: Runner) -> Result[InferDocument]:
    dataset, resamples = plan.selection.finish(runner), plan.spec.resamples
    problem = _problem(dataset, plan, context)
    findings = weigh_evidence(problem, plan.layout, runner)
    if findings.courses is not None:
        _record_courses(findings.courses, plan, context)
    if strays := [plan.layout.samples.design.samples[column] for column in findings.strays]:
        context.warn(
            f"{len(strays):,} unperturbed samples are too unlike the perturbed ones to be their "
            f"controls, and were not compared with them: {examples(strays)}."
        )
    record_weights(findings.belief, findings.agreement, context)
    joined, layout = findings.joined, plan.layout
    evidence = _evidence(findings, plan.roles) | prior_evidence(joined, plan.prior, plan.roles)
    if resamples:
        evidence["stability"] = _stability(joined.keys, problem, layout, resamples, runner)
    sign = np.sign(joined.weight)
    if plan.prior is not None:
        sign[_only_delayed(joined, evidence["prior_sign"], problem, layout)] = 0
    pairs = rank(problem.genes, joined, sign, evidence)
    return conclude(
        pairs,
        [problem.genes[row] for row in plan.roles.regulators],
        context,
        evidence_used=_evidence_used(layout, findings),
        time_unit=layout.samples.design.time_unit,
        illustrations=illustrate(pairs, problem, layout),
        sample_check=check_samples(dataset, context),
    )


def _problem(finished: Dataset, plan: InferPlan, context: Context) -> Problem:
    dataset = with_stand_ins(finished, context.stand_ins, plan.layout.samples.perturbed)
    near_zero = bool(0 <= finished.values.min() < settings.NEAR_ZERO * finished.values.max())
    near_zero &= plan.spec.prepare.transform != "none"
    roots = near_zero and dataset.scale == "linear"
    if roots:
        context.preparation.append("Square roots of the levels were taken, to steady their noise.")
    scaled = plan.layout.states is not None and _equally_variable(context.dataset.values)
    if scaled:
        context.warn(
            "All genes have the same variance, as z-scores do. That hides what tells a regulator "
            "from its siblings, so few edges can be called. Upload the values before scaling."
        )
    return Problem(
        genes=dataset.genes,
        values=dataset.values,
        n_stand_ins=len(context.stand_ins),
        roots=roots,
        near_zero=near_zero,
        scaled=scaled,
        forced=plan.layout.samples.forced(len(dataset.genes)),
        roles=plan.roles,
        listed=plan.listed,
        prior=plan.prior,
        seed=plan.spec.seed,
        spent_df=plan.selection.spent_df,
    )


def _equally_variable(values: FloatArray) -> bool:
    some = thin(values, _PROBED_GENES)
    spread = variances(some[varies(some)] / np.nanmax(np.abs(some)))
    return len(spread) >= _FEWEST_SCALED and bool(np.quantile(spread, 0.1) > 0.9 * spread.max())


def _record_courses(fit: CourseFit, plan: InferPlan, context: Context) -> None:
    if not len(fit.pairs.keys):
        context.preparation.append(
            "The kinetics could prove next to nothing of the genes that respond most, so they "
            "were given up. Every pair is ranked by co-expression."
        )
    if fit.n_with_offsets:
        context.preparation.append(
            f"Of {plan.workload.n_genes:,} genes, {fit.n_with_offsets:,} differed between series "
            "from first to last, as between donors. Such a target has its own baseline in each "
            "series."
        )
    if fit.n_unrecorded:
        context.preparation.append(
            "The sheet gives no stimulus, but some genes act as if driven from outside. The model "
            f"allows for {counted(fit.n_unrecorded, 'such input')}, each in one series."
        )


def _evidence(findings: Findings, roles: Roles) -> Evidence:
    keys, columns = findings.joined.keys, Evidence()
    if (courses := findings.courses) is not None:
        columns["overall_probability"] = courses.pairs.at(keys, courses.overall, np.nan)
        columns["specific_probability"] = courses.pairs.at(keys, courses.specific, np.nan)
        if courses.lagged is not None:
            places = np.searchsorted(roles.regulators, findings.joined.source)
            columns["likeness"] = courses.lagged.correlations(places, findings.joined.target)
    if (states := findings.states) is not None:
        columns["steady_score"] = states.at(keys, states.score, np.nan)
    if findings.responses is not None:
        columns["response"] = findings.responses.to(findings.joined.source, findings.joined.target)
    return columns


def _only_delayed(
    pairs: PairScores, stated: FloatArray, problem: Problem, layout: Layout
) -> IntArray:
    """The pairs that oppose their stated sign, but would agree with it after some delay.

    A protein may peak hours after its mRNA, and so seem to repress what it activates.
    """
    opposed, timeline = np.flatnonzero(pairs.weight * stated < 0), layout.samples.timeline()
    if timeline is None or not len(opposed):
        return opposed[:0]
    source, target = (
        timeline.means(problem.values[end[opposed]]) for end in (pairs.source, pairs.target)
    )
    best, course = np.zeros(len(opposed)), timeline.course
    for lag in thin(np.arange(np.bincount(course).max() // 2 + 1), _MOST_LAGS).tolist():
        early = np.flatnonzero(course[: len(course) - lag] == course[lag:])
        one, other = (
            correlation_rows(x, course[early]) for x in (source[:, early], target[:, early + lag])
        )
        best = np.maximum(best, stated[opposed] * np.vecdot(one, other))
    return opposed[best > settings.DELAYED_CORRELATION]


def _evidence_used(layout: Layout, findings: Findings) -> list[EvidenceUsed]:
    used, weights = [], iter(findings.weights)
    if layout.timeline is not None:
        count = len(layout.samples.timed)
        used.append(EvidenceUsed(kind="time_courses", n_samples=count, weight=next(weights)))
    if layout.states is not None:
        count = len(layout.states.columns)
        used.append(EvidenceUsed(kind="steady_states", n_samples=count, weight=next(weights)))
    if layout.comparisons:
        count = len(layout.compared) - len(findings.strays)
        used.append(EvidenceUsed(kind="perturbations", n_samples=count, weight=1))
    return used


def weigh_evidence(problem: Problem, layout: Layout, runner: Runner) -> Findings:
    """Time courses and states are pooled, and serve the perturbations as their prior odds.

    A prior network comes last, so that it is judged by evidence that owes nothing to it.
    """
    like, findings = Coexpression.of(steadied(problem, layout.used), runner), None
    if layout.timeline is not None or layout.states is not None:
        findings = _observe(problem, layout, like, runner)
    if layout.comparisons or findings is None:
        findings = _add_perturbations(problem, layout, findings, runner)
    if problem.prior is None:
        return findings
    joined, agreement = add_prior(findings.joined, problem.prior, like, problem.roles, runner)
    return replace(findings, joined=joined, agreement=agreement)


def _observe(problem: Problem, layout: Layout, like: Coexpression, runner: Runner) -> Findings:
    """Time courses alone rank genes by how far they respond, and not by how far they vary."""
    roles, timeline, explained = problem.roles, layout.timeline, like.values
    courses, states, trial, weighted = None, None, None, []
    if timeline is not None:
        values = steadied(problem, np.arange(problem.values.shape[1]))
        explained = np.diff(timeline.means(values))[:, timeline.start]
        if layout.states is None:
            response = response_variances(values, timeline)
            like = replace(like, deviations=response**settings.RESPONSE_POWER)
            trial = trial_roles(roles, response)
        doubted = trial and belief_in_fit(NO_PAIRS, roles, explained) < 0.5
        courses = fit_courses(problem, timeline, trial if doubted else None, runner)
        weighted.append((courses.pairs, layout.kinetic_weight))
    if layout.states is not None:
        states = fit_steady(problem, layout.states, runner)
        weighted.append((states, layout.states.weight))
    weighted = reweigh(weighted, roles.n_pairs)
    fitted = pool(weighted, roles.n_pairs)
    belief = belief_in_fit(fitted, roles, explained) if len(fitted.keys) else 0.0
    if timeline is not None and states is None and belief:
        belief = max(belief, min(settings.PANEL / len(values), 1)) * (1 - shortness(timeline))
    joined = like.join(fitted, belief, courses.lagged if courses else None, roles, runner)
    return Findings(joined, courses, states, [power for _, power in weighted], belief=belief)


def _add_perturbations(
    problem: Problem, layout: Layout, observed: Findings | None, runner: Runner
) -> Findings:
    # Genes lend each other their noise here, so their roots are taken on one scale.
    values = problem.values[: len(problem.genes) - problem.n_stand_ins]
    values = square_roots(values, together=True) if problem.roots else values
    comparisons = [
        replace(comparison, controls=true_controls(values, comparison))
        for comparison in layout.comparisons
    ]
    responses = measure_responses(
        values, comparisons, roots=problem.roots, n_stand_ins=problem.n_stand_ins
    )
    others, roles = observed.joined if observed else None, problem.roles
    changes = np.hstack([centre(steadied(problem, np.sort(each.columns))) for each in comparisons])
    scores = fit_screens(problem, responses, others, runner)
    n_perturbed = sum(len(one.columns) for each in comparisons for one in each.experiments)
    apart = 1.0 if layout.timeline else 1 - n_perturbed / len(layout.used)
    beside = Observed(observed.joined, observed.belief or 0.0, apart) if observed else None
    scores = weigh_specificity(scores, responses, changes, beside, roles, runner)
    strays = np.setdiff1d(layout.compared, np.concatenate([each.columns for each in comparisons]))
    findings = Findings(scores)
    if observed is not None:
        findings = replace(observed, joined=supersede(observed.joined, scores))
    return replace(findings, responses=responses, strays=strays.tolist())


def _stability(
    keys: IntArray, problem: Problem, layout: Layout, resamples: int, runner: Runner
) -> FloatArray:
    """For some pairs, the share of the resamples in which each is an edge."""
    found = np.zeros(len(keys))
    for number in range(resamples):
        seed = unit_seed(problem.seed, "resample", number)
        samples = resample(layout.samples, np.random.default_rng(seed))
        own = arrange(samples, samples.timeline(), layout.kinetic_weight, problem.roles.regulators)
        if len(own.used):
            joined = weigh_evidence(replace(problem, seed=seed), own, runner).joined
            found += joined.at(keys, joined.probability, 0.0) > LEAST_PROBABILITY
    return found / resamples
