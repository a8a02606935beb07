"""Averaging over which terms drive one target, by Gibbs sampling.

With the coefficients and the noise's scale integrated out, a set ``S`` of terms has likelihood::

    det(I + G[S, S]) ** -1/2 * (total - c[S] (I + G[S, S])^-1 c[S]) ** (-df / 2)

for the Gram matrix ``G`` and the cross products ``c`` of a regime. A move drops one of the set's
terms or none, all equally likely, and then weighs every term that could be added, and none. So
two regulators that look alike swap in one move. The weights themselves are averaged rather than
the draws, which ranks even the terms that are never drawn (Rao-Blackwellisation). The model
is the conjugate spike and slab of George and McCulloch (1997).
"""

from typing import NamedTuple

import numpy as np

from genewire.arrays import BoolArray, FloatArray, IntArray, SingleArray
from genewire.jit import kernel

MOST_REGULATORS = 6
DF_BITS = 10
"""The degrees of freedom must fit in this many bits."""
MOST_DF = 2**DF_BITS - 1
_MOST_TERMS = 24
_BURN_IN = 40
# The regime changes as the first terms come in, so it is drawn more often then.
_MOVES_PER_REGIME = 10
_MOVES_PER_EARLY_REGIME = 4


class Terms(NamedTuple):
    """What all targets share. The arrays run over the regimes along their first axis."""

    drives: SingleArray
    """Whitened terms by steps."""
    squares: FloatArray
    gram: FloatArray
    """Of all the terms, or empty if each target has only some."""
    log_prior: FloatArray
    gain: FloatArray
    """Turns a coefficient into the effect that is reported."""
    regulator_terms: int
    """This many of a target's terms come first and belong to regulators. The rest are inputs."""
    shapes: int
    """Adjacent terms for each regulator, of which a set holds one at most."""
    df: int


class Targets(NamedTuple):
    """The arrays run over the targets along their first axis."""

    crosses: FloatArray
    """Regimes by ``rows``: the products with the whitened response."""
    totals: FloatArray
    """Each regime's sum of squares."""
    rows: IntArray
    """The terms that the chain runs among."""
    odds: FloatArray
    """Their prior odds; zero bars one."""
    moves: IntArray


class _Regression(NamedTuple):
    """The fields of :class:`Terms`, with room for one target's ``squares`` and the rest."""

    drives: SingleArray
    squares: FloatArray
    gram: FloatArray
    log_prior: FloatArray
    gain: FloatArray
    regulator_terms: int
    shapes: int
    df: int
    known: BoolArray
    """Which rows of ``gram`` are filled in. The chain works out the others if it needs them."""
    cross: FloatArray
    total: FloatArray
    rows: IntArray
    odds: FloatArray


class Posterior(NamedTuple):
    """For one target, or with a row for each."""

    inclusion: FloatArray
    effect: FloatArray
    """Each term's mean effect, counting zero where it is left out."""
    regimes: FloatArray


class _Set(NamedTuple):
    """Room for the terms in a set, the Cholesky factor of ``I + G``, and ``c`` solved by it."""

    members: IntArray
    factor: FloatArray
    solved: FloatArray
    coefficients: FloatArray


class _Additions(NamedTuple):
    """Room for what each term would bring to a set."""

    projection: FloatArray
    precision: FloatArray
    cross: FloatArray
    left: FloatArray
    weight: FloatArray


def tempered(df: float, power: float) -> int:
    """The degrees of freedom once the likelihood has a power, which falls in large studies."""
    return round(min(power, MOST_DF / (MOST_DF + df)) * df)


def sample_posteriors(terms: Terms, targets: Targets, draws: FloatArray) -> Posterior:
    """Run each target's chain from the empty set. ``draws`` has three numbers for each move."""
    (count, width), regimes = targets.rows.shape, len(terms.drives)
    gram = terms.gram if terms.gram.size else np.empty((regimes, width, width))
    problem = _Regression(
        *terms._replace(squares=np.empty((regimes, width)), gram=gram),
        known=np.ones((regimes, width), np.bool_),
        cross=np.empty((regimes, width)),
        total=np.empty(regimes),
        rows=np.empty(width, np.int64),
        odds=np.empty(width),
    )
    posterior = Posterior(*(np.zeros((count, each)) for each in (width, width, regimes)))
    room = np.empty((_MOST_TERMS + 2, _MOST_TERMS))
    chosen = _Set(np.zeros(_MOST_TERMS, np.int64), room[2:], room[0], room[1])
    additions = _Additions(np.empty((_MOST_TERMS, width)), *np.empty((4, width)))
    _run_chains(problem, terms, targets, draws, chosen, additions, np.empty(regimes), posterior)
    return posterior


@kernel(reassociate=True)
def _run_chains(
    problem: _Regression,
    terms: Terms,
    targets: Targets,
    draws: FloatArray,
    chosen: _Set,
    additions: _Additions,
    weights: FloatArray,
    all_of: Posterior,
) -> None:
    for target in range(len(targets.rows)):
        for regime in range(len(problem.total)):
            problem.total[regime] = targets.totals[target, regime]
            for term, row in enumerate(targets.rows[target]):
                problem.cross[regime, term] = targets.crosses[target, regime, term]
                problem.squares[regime, term] = terms.squares[regime, row]
                problem.rows[term], problem.odds[term] = row, targets.odds[target, term]
                problem.known[regime, term] = terms.gram.size > 0
        own = Posterior(all_of.inclusion[target], all_of.effect[target], all_of.regimes[target])
        _run_chain(problem, draws[target, : targets.moves[target]], chosen, additions, weights, own)


@kernel(reassociate=True)
def _run_chain(
    problem: _Regression,
    draws: FloatArray,
    chosen: _Set,
    additions: _Additions,
    regime_weights: FloatArray,
    posterior: Posterior,
) -> None:
    size, regime, weighed_size = 0, 0, -1
    share, mass = 1 / (len(draws) - _BURN_IN), 0.0
    for move in range(len(draws)):
        if move % (_MOVES_PER_EARLY_REGIME if move < _BURN_IN else _MOVES_PER_REGIME) == 0:
            _weigh_regimes(problem, chosen, size, regime_weights)
            regime = max(_pick(regime_weights, draws[move, 0]), 0)
            weighed_size = -1
            for each in range(len(regime_weights) if move >= _BURN_IN else 0):
                posterior.regimes[each] += regime_weights[each] * share * _MOVES_PER_REGIME
        dropped = int(draws[move, 1] * (size + 1))
        if dropped < size:
            size -= 1
            chosen.members[dropped] = chosen.members[size]
        # The weights still hold if this move only undoes the last one's addition, or lack of one.
        if not dropped == size == weighed_size:
            _, residual = _factorise(problem, regime, chosen, size)
            _project(problem, regime, chosen, size, additions)
            mass = _weigh_additions(problem, chosen, size, residual, additions)
            weighed_size = size
        added = _pick(additions.weight, draws[move, 2] * mass)
        if move >= _BURN_IN:
            _solve_coefficients(chosen, size, additions, added)
            _record(chosen, size, additions, share, mass, problem.gain[regime], posterior)
        if added >= 0:
            chosen.members[size] = added
            size += 1


@kernel(reassociate=True)
def _factorise(problem: _Regression, regime: int, chosen: _Set, size: int) -> tuple[float, float]:
    """Fill in the set's factor. Returns its determinant and the residual sum of squares."""
    members, factor, solved, _ = chosen
    determinant, residual = 1.0, problem.total[regime]
    for row in range(size):
        pivot = 1 + problem.squares[regime, members[row]]
        cross = problem.cross[regime, members[row]]
        for column in range(row):
            if problem.known[regime, members[row]]:
                entry = problem.gram[regime, members[row], members[column]]
            else:
                entry = _product(problem, regime, members[row], members[column])
            for inner in range(column):
                entry -= factor[row, inner] * factor[column, inner]
            entry /= factor[column, column]
            factor[row, column] = entry
            pivot -= entry * entry
            cross -= entry * solved[column]
        factor[row, row] = np.sqrt(pivot)
        solved[row] = cross / factor[row, row]
        determinant *= factor[row, row]
        residual -= solved[row] ** 2
    return determinant, residual


@kernel()
def _weigh_regimes(problem: _Regression, chosen: _Set, size: int, weights: FloatArray) -> None:
    best, mass = -np.inf, 0.0
    for regime in range(len(weights)):
        determinant, residual = _factorise(problem, regime, chosen, size)
        log_likelihood = -np.log(determinant) - problem.df / 2 * np.log(residual)
        weights[regime] = problem.log_prior[regime] + log_likelihood
        best = max(best, weights[regime])
    for regime in range(len(weights)):
        weights[regime] = np.exp(weights[regime] - best)
        mass += weights[regime]
    for regime in range(len(weights)):
        weights[regime] /= mass


@kernel(reassociate=True)
def _project(
    problem: _Regression,
    regime: int,
    chosen: _Set,
    size: int,
    additions: _Additions,
) -> None:
    """Each term's precision and cross product, once the set has explained what it can."""
    projection, precision, cross, _, _ = additions
    terms = len(cross)
    for term in range(terms):
        precision[term] = 1 + problem.squares[regime, term]
        cross[term] = problem.cross[regime, term]
    for row in range(size):
        member = chosen.members[row]
        own, gram = projection[row], problem.gram[regime, member]
        if not problem.known[regime, member]:
            for term in range(terms):
                gram[term] = _product(problem, regime, member, term)
            problem.known[regime, member] = True
        for term in range(terms):
            own[term] = gram[term]
        for earlier in range(row):
            other, entry = projection[earlier], chosen.factor[row, earlier]
            for term in range(terms):
                own[term] -= entry * other[term]
        scale, solved = 1 / chosen.factor[row, row], chosen.solved[row]
        for term in range(terms):
            own[term] *= scale
            precision[term] -= own[term] * own[term]
            cross[term] -= own[term] * solved
    # The formula does not hold for the set's own terms. They get no weight, but must stay finite.
    for row in range(size):
        precision[chosen.members[row]], cross[chosen.members[row]] = 1.0, 0.0


@kernel(reassociate=True)
def _weigh_additions(
    problem: _Regression, chosen: _Set, size: int, residual: float, additions: _Additions
) -> float:
    """Fill in each term's weight, and put its coefficient in place of its cross product.

    Returns the weights' sum, with the weight of adding none.
    """
    _, precision, cross, left, weight = additions
    terms, df = len(weight), problem.df
    for term in range(terms):
        variance = 1 / precision[term]
        weight[term] = problem.odds[term] ** 2 * variance
        left[term] = residual - cross[term] ** 2 * variance
        cross[term] *= variance
    _bar_terms(problem, chosen, size, weight)
    least = residual
    for term in range(terms):
        if left[term] < least and weight[term] > 0:
            least = left[term]
    for term in range(terms):
        weight[term] = np.sqrt(weight[term] * whole_power(least / left[term], df))
    # A larger set is less likely to drop this very term; that keeps the chain's balance.
    mass: float = (least / residual) ** (df / 2) * (size + 2) / (size + 1)
    for term in range(terms):
        mass += weight[term]
    return mass


@kernel()
def _bar_terms(problem: _Regression, chosen: _Set, size: int, weight: FloatArray) -> None:
    regulators = 0
    for row in range(size):
        member = chosen.members[row]
        weight[member] = 0.0
        if member < problem.regulator_terms:
            regulators += 1
            for shape in range(problem.shapes):
                weight[member - member % problem.shapes + shape] = 0.0
    if size == _MOST_TERMS or regulators == MOST_REGULATORS:
        for term in range(len(weight) if size == _MOST_TERMS else problem.regulator_terms):
            weight[term] = 0.0


@kernel(reassociate=True)
def _record(
    chosen: _Set,
    size: int,
    additions: _Additions,
    share: float,
    mass: float,
    gain: float,
    posterior: Posterior,
) -> None:
    inclusion, effect, _ = posterior
    weight, coefficient, scale = additions.weight, additions.cross, share / mass
    for term in range(len(weight)):
        inclusion[term] += scale * weight[term]
        effect[term] += scale * gain * weight[term] * coefficient[term]
    for row in range(size):
        inclusion[chosen.members[row]] += share
        effect[chosen.members[row]] += share * gain * chosen.coefficients[row]


@kernel()
def _solve_coefficients(chosen: _Set, size: int, additions: _Additions, added: int) -> None:
    """The coefficients of the set's terms, beside the one that is being added, if any."""
    _, factor, solved, coefficients = chosen
    for row in range(size - 1, -1, -1):
        value = solved[row]
        if added >= 0:
            value -= additions.projection[row, added] * additions.cross[added]
        for later in range(row + 1, size):
            value -= factor[later, row] * coefficients[later]
        coefficients[row] = value / factor[row, row]


@kernel(reassociate=True)
def _product(problem: _Regression, regime: int, one: int, other: int) -> float:
    drives, first, second = problem.drives, problem.rows[one], problem.rows[other]
    product = 0.0
    for step in range(drives.shape[2]):
        product += np.float64(drives[regime, first, step]) * drives[regime, second, step]
    return product


@kernel()
def _pick(weights: FloatArray, mass: float) -> int:
    """The index at which the running sum of the weights passes ``mass``; -1 if it never does."""
    for index in range(len(weights)):
        mass -= weights[index]
        if mass < 0:
            return index
    return -1


@kernel(reassociate=True, inline=True)
def whole_power(ratio: float, df: int) -> float:
    """Of a ratio up to one. Squaring vectorises, as a logarithm and an exponential would not."""
    ratio, power = min(ratio, 1.0), 1.0
    for bit in range(DF_BITS - 1, -1, -1):
        power *= power * (ratio if df >> bit & 1 else 1.0)
    return power
