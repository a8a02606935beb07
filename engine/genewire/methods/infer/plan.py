"""The checks that a job must pass, the genes and samples that take part, and what it costs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from genewire.arrays import FloatArray
from genewire.context import Context
from genewire.data.batches import comparable_sets
from genewire.data.courses import find_courses
from genewire.data.design import Design
from genewire.data.timeline import Timeline
from genewire.errors import LimitError, UnsuitableDataError, counted, examples
from genewire.methods.infer import settings
from genewire.methods.infer.coexpression import coexpression_workload
from genewire.methods.infer.courses import learning_rounds, n_rivals, scoring_moves
from genewire.methods.infer.evidence import Cost
from genewire.methods.infer.experiments import FEWEST_COMPARED, match_perturbed
from genewire.methods.infer.kinetics import N_REGIMES
from genewire.methods.infer.layout import (
    FEWEST_SAMPLES,
    FEWEST_STEPS,
    Layout,
    Samples,
    arrange,
    kinetic_weight,
)
from genewire.methods.infer.levels import n_cohorts, n_shared_curves
from genewire.methods.infer.prior_network import PriorNetwork, match_prior
from genewire.methods.infer.regression import N_SHAPES
from genewire.methods.infer.regulators import choose_roles
from genewire.methods.infer.regulons import prior_workload
from genewire.methods.infer.spec import InferSpec
from genewire.methods.infer.steady import steady_workload
from genewire.methods.method import Plan, Workload
from genewire.prepare.notes import note_subjects, warn_of_unnamed_groups
from genewire.prepare.roles import Roles
from genewire.prepare.selection import Selection, select

_MOST_MODEL_BYTES = 2 * 2**30


@dataclass(frozen=True, eq=False, kw_only=True)
class InferPlan(Plan):
    spec: InferSpec
    selection: Selection
    roles: Roles
    listed: bool
    layout: Layout
    prior: PriorNetwork | None


def plan_inference(spec: InferSpec, context: Context) -> InferPlan:
    selection = select(spec, context, remove_batches=True, by_noise=True)
    dataset, perturbed = match_perturbed(selection.dataset, context)
    samples = _sort_samples(dataset.design, perturbed)
    timeline = samples.timeline()
    warn_of_unnamed_groups(context, selection.dataset)
    note_subjects(context, dataset.design)
    roles, listed = choose_roles(
        spec,
        context,
        dataset,
        perturbed.values(),
        change=lambda rows: _change(dataset.values[rows], timeline),
        changing="change most over time" if timeline else "vary most",
    )
    weight = kinetic_weight(dataset.values, roles, timeline) if timeline else 0.0
    layout = arrange(samples, timeline, weight, roles.regulators)
    _require_evidence(layout)
    prior = match_prior(spec.prior, roles, context, dataset) if spec.prior else None
    _record_layout(layout, context, too_slow=timeline is not None and layout.kinetic_weight < 1)
    _warn_of_design(layout, roles, context)

    costs = list(_costs(layout, roles, len(dataset.genes), prior))
    workload = Workload(
        n_genes=len(dataset.genes),
        n_samples=len(layout.used),
        n_regulators=len(roles.regulators),
        n_targets=len(roles.targets),
        cpu_seconds=selection.cpu_seconds + (1 + spec.resamples) * sum(c.seconds for c in costs),
        memory_bytes=2 * dataset.values.nbytes + max(cost.memory_bytes for cost in costs),
    )
    return InferPlan(
        workload=workload,
        spec=spec,
        selection=selection,
        roles=roles,
        listed=listed,
        layout=layout,
        prior=prior,
    )


def _sort_samples(design: Design, perturbed: dict[str, int]) -> Samples:
    every = np.arange(len(design.samples))
    samples = Samples(design, find_courses(design), every, perturbed)
    return replace(samples, single=np.setdiff1d(every, samples.timed))


def _change(values: FloatArray, timeline: Timeline | None) -> FloatArray:
    """The covariance between successive times, which noise lacks, or else the variance."""
    values = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    before = after = values
    if timeline is not None:
        means = timeline.means(values)
        before, after = means[:, timeline.start], means[:, timeline.start + 1]
    change: FloatArray = np.vecdot(before, after)
    return change


def _require_evidence(layout: Layout) -> None:
    if len(layout.used):
        return
    samples = layout.samples
    steps = sum(len(course.times) - 1 for course in samples.courses)
    perturbed = sum(bool(samples.design.perturbed_in(each)) for each in samples.columns)
    raise UnsuitableDataError(
        f"'infer' needs at least {FEWEST_STEPS} steps from one time to the next, or "
        f"{FEWEST_SAMPLES} samples of any kind, or a perturbed regulator among {FEWEST_COMPARED} "
        f"samples that include a control. These {len(samples.columns)} samples make {steps} "
        f"steps, and {perturbed} of them are perturbed.{_confounding(samples)}",
        remedy="Add samples, or describe them in the sheet's columns 'time', 'series' and "
        "'perturbed'. To find the regulators that drive a small study, use 'activity'.",
        field="dataset_id",
    )


def _confounding(samples: Samples) -> str:
    """A sentence to append, if some batches cannot be told from the perturbations in them."""
    if not samples.perturbed or not comparable_sets(samples.design)[samples.single].any():
        return ""
    return (
        " Some batches share no kind of sample, such as a control, with the others, so no "
        "perturbation is compared across them."
    )


def _record_layout(layout: Layout, context: Context, *, too_slow: bool) -> None:
    """Say what each sample serves as, so that a dry run can say it too."""
    timeline, states, names = layout.timeline, layout.states, layout.samples.design.samples
    if timeline is not None:
        context.preparation.append(
            f"{len(timeline.samples):,} samples were fitted as time courses: "
            f"{len(timeline.start):,} steps in {len(timeline.courses):,} series."
        )
    if states is not None:
        context.preparation.append(f"{len(states.columns):,} samples were fitted as steady states.")
    if layout.comparisons:
        context.preparation.append(
            f"{len(layout.compared):,} samples were compared as perturbations and their controls."
        )
    if too_slow:
        context.warn(
            "In these time courses genes move together rather than one after another, as they do "
            "when regulation is faster than the sampling. So their kinetics got a weight of "
            f"{layout.kinetic_weight:.2f} at most, and their samples were taken as steady states."
        )
    if unused := [names[column] for column in np.setdiff1d(layout.samples.columns, layout.used)]:
        reason = f"one of fewer than {FEWEST_SAMPLES} steady states, which are too few to fit"
        context.exclude("sample", reason, unused)
        context.warn(
            f"{counted(len(unused), 'sample', 'was')} left out as {reason}: {examples(unused)}."
        )


def _warn_of_design(layout: Layout, roles: Roles, context: Context) -> None:
    timeline, samples = layout.timeline, layout.samples
    if confounding := _confounding(samples):
        context.warn(confounding.strip())
    if not samples.courses and len(np.unique(samples.design.times, equal_nan=True)) > 2:
        context.warn(
            "No series or condition spans two times, so the order of the samples was not used. "
            "Give the samples of one course the same 'series', or else the same 'condition'."
        )
    if timeline is not None and len(timeline.courses) == n_cohorts(timeline):
        scope = "" if n_cohorts(timeline) == 1 else " for each condition"
        context.warn(
            f"There is only one series{scope}, so regulation cannot be told from a shared "
            "response. Only changes too quick for a smooth curve can make an edge; take the "
            "leads as hypotheses."
        )
    n_conditions = len({course.condition for course in samples.courses}) if timeline else 0
    if layout.states is not None:
        # Conditions that a perturbation is compared across are meant to be analysed together.
        columns = np.setdiff1d(layout.states.columns, layout.compared)
        conditions = {samples.design.conditions_of(each) for each in columns}
        n_conditions = max(n_conditions, len({name for names in conditions for name in names}))
    if n_conditions > 1:
        context.warn(
            f"One network was fitted to {n_conditions} conditions. Differences between "
            "them could pass for regulation in the ranking, though they call no edge. Set "
            "'condition' to fit one alone."
        )
    regulators = set(roles.regulators.tolist())
    if others := [name for name, row in samples.perturbed.items() if row not in regulators]:
        context.warn(
            f"{counted(len(others), 'perturbed gene', 'is')} not among the regulators, so such "
            f"responses make no edges: {examples(others)}."
        )


def _costs(
    layout: Layout, roles: Roles, n_genes: int, prior: PriorNetwork | None
) -> Iterator[Cost]:
    yield coexpression_workload(roles, n_genes, len(layout.used))
    if prior is not None:
        yield prior_workload(prior, roles, len(layout.used))
    if layout.timeline:
        yield _course_cost(layout.timeline, roles, n_genes)
    if layout.states:
        yield steady_workload(roles, n_genes, len(layout.states.columns))
    if layout.comparisons:
        yield _perturbation_cost(layout, roles, n_genes)


def _course_cost(timeline: Timeline, roles: Roles, n_genes: int) -> Cost:
    """An upper bound: a trial may end the fit early."""
    targets, steps = len(roles.targets), len(timeline.start)
    regulators = len(roles.regulators) + n_rivals(roles, n_genes)
    curves = 2 * (n_shared_curves(timeline) + len(timeline.courses))
    model_bytes = 4 * steps * N_REGIMES * ((N_SHAPES + 1) * regulators + 2 * curves)
    if model_bytes > _MOST_MODEL_BYTES:
        raise LimitError(
            f"The model of {regulators:,} possible causes, over {steps:,} steps in "
            f"{len(timeline.courses):,} series, would take {model_bytes / 2**30:.1f} GiB. The "
            f"limit is {_MOST_MODEL_BYTES / 2**30:.0f} GiB.",
            remedy="Name fewer 'regulators' or 'genes', or select fewer samples.",
            field="regulators",
        )
    learned = learning_rounds(targets) * min(targets, settings.SUBSAMPLE)
    passes = regulators + 2 * (targets + learned)
    sampled = regulators if regulators <= settings.MOST_UNSCREENED else settings.SHORTLIST
    move = 3e-7 + 2.5e-8 * sampled
    chains = (
        2 * targets * scoring_moves(regulators, steps) + 2 * learned * settings.LEARNING_MOVES
    ) * move
    seconds = 3e-5 + 6e-9 * sampled * steps + 1.3e-9 * regulators * steps
    if regulators > settings.MOST_UNSCREENED:
        chains, seconds = chains / 2, seconds + 2e-6 * steps + 5e-8 * regulators
    levels_bytes = 32 * n_genes * len(timeline.samples)
    return Cost(chains + passes * seconds, 3 * model_bytes + levels_bytes + 400 * targets * sampled)


def _perturbation_cost(layout: Layout, roles: Roles, n_genes: int) -> Cost:
    regulators, targets = len(roles.regulators), len(roles.targets)
    experiments = sum(len(comparison.experiments) for comparison in layout.comparisons)
    fits = 2 if layout.timeline or layout.states else 1
    chains = fits * (targets + min(targets, settings.SUBSAMPLE) // 2)
    seconds = chains * (1e-3 + 1e-6 * regulators + 1e-8 * regulators * experiments)
    seconds += 1e-6 * n_genes * experiments + 3e-3 * len(layout.comparisons)
    return Cost(seconds, 120 * n_genes * len(layout.compared) + 10_000 * targets)
