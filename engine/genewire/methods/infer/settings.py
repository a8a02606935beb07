"""The tuned constants of ``infer``, each with its reason. None is part of the API.

They are read when a job runs, so ``benchmarks.infer_ablation`` can vary them one at a time. Grids
that define a model, and limits that only bound the work, stand beside their equations.
"""

# Every design

SUBSAMPLE = 600
"""Targets that the hyperpriors are estimated from. More change them little."""
MOST_UNSCREENED = 128
SHORTLIST = 32
"""Above the first number of regulators, a chain runs among the second: it mixes too slowly."""
LEARNING_MOVES = 160
SCREENED_MOVES = 240
"""Gibbs moves. Errors average out over the subsample, and a shortlist is soon crossed."""
IDLE_MOVES = 60
"""Where screening finds no likely regulator, the chain has next to nothing to explore."""
HUB_REACH = 3.0
"""A hub is expected to have at most this times the root of the number of targets. Without a
ceiling, one gene that tracks the cell's overall state would be handed most of a transcriptome."""
HIGHEST_RATE = 0.4
HIGHEST_MEAN_RATE = 0.3
"""Prior probabilities stay below a half, so that an edge needs evidence of its own."""
REGIME_COUNT = 2.0
SHAPE_COUNT = 4.0
INPUT_COUNT = 5.0
"""Pseudocounts, so that a few targets rule nothing out."""
SCREENED_OUT = 0.1
"""The share of its prior probability that a pair keeps when a fit screens it out."""
POOLING_TEMPERING = 0.2
"""Pairs that share a gene are far from independent, so their joint likelihood has this power."""

# Time courses

NEAR_ZERO = 0.1
"""Levels that stay above this share of the highest need no roots: the curve is all but straight."""
ROOT_OFFSET = 0.02
FITTED_OFFSETS = (0.005, 0.05, 0.5, 50.0)
"""Shares of the highest level, which keep a root's slope finite at zero. The last leaves a line."""
COURSE_TEMPERING = 0.7
"""The likelihood's power. No model of regulation is right, and a wrong one is too sure."""
COURSE_ROUNDS = 3
"""Of empirical Bayes. Hubs have settled by then."""
MOST_MOVES = 1500
"""The more steps, the sharper the posterior, and the longer a chain takes to cross it."""
DENOISING_MOVES = 240
"""Only the fitted curve is wanted, on which rival regulators agree."""
EFFECT_SIZE = 3.0
INPUT_SIZE = 4.0
"""Prior standard deviations of effects, in units of the noise. Wide ones ignore faint effects."""
INPUT_RATE = 0.2
"""The share of inputs expected to hit a gene, until it has been learned."""
SWITCH_STEEPNESS = 8.0
"""A switch takes about half of its regulator's range, as a Hill curve of order two does."""
LEAST_HIT_SHARE = 0.03
"""An unrecorded input is kept if it hits this share of the genes. Chance gives about 0.01."""
SHARED_CORRELATION = 0.45
SHIFT_GAIN = 0.005
"""Series take one course at different times if shifts raise their correlation to the first, and by
the second. Series that are driven in different ways reach about 0.3."""
SHARED_RATIO = 1.5
"""A gene has a shared response if that holds this many times the variance of what is left."""
SUBGROUP_RATIO = 3.0
"""How far an axis of the series must stand out to part groups. Unequal stimuli reach about 2."""
MOST_RIVALS = 500
"""Unlisted genes that compete with the regulators: those that respond most."""
SIBLING_SIZE = 0.7
"""The prior standard deviation of a shared cause's effect, about that of a regulator's."""
EXPLAINED_DRIVE = 0.75
"""The share of a sibling's fitted drive that is taken out. With none, two targets of one measured
regulator explain each other. With all, a fit that a hidden cause misled would go unchecked."""
DISGUISED_SIBLINGS = 0.4
"""For each sibling that is recognised, this many are taken to pass for edges."""
SUREST_EDGE = 0.93
"""Some sure edges are the work of a gene that was not measured, which no fit can show."""
PROTEIN_LAG = 0.15
"""Protein trails mRNA: this share of its distance is left after a step."""
LOOK_AHEAD = ((0.1, 0.31, 0.39), (0.8, 0.52, 0.25))
"""The less of its level a gene keeps over a step, the more it owes to its regulators' last."""
MISFIT_WEIGHT = 0.4
"""With enough data, a sibling that only mends the shape of the true regulator's curve is sure to
be chosen. Such effects are small: one of this weight is as likely a misfit as an edge."""
STEPS_THAT_SUFFICE = 100
"""With fewer, some mixture of regulators fits any target, so single correlations rank too."""
PANEL = 100
"""Co-expression draws its strength from many genes, so among this few the kinetics have all the
weight. A larger study is tried on this many of its targets."""
TRIAL_EDGES = 3
"""Fewer edges than this, among the targets that respond most, are as good as none."""
RESPONSE_POWER = 1.5
"""Of a gene's response in time, beside that of a standard deviation among steady states."""
MATCH_SAMPLES = 1.5
"""The effective sample size of such a correlation. Simulations ask for more, real data for less."""
LEAST_RESPONSE = 0.1
"""Series that move each in its own way share no response. This much of their variance counts."""
DELAYED_CORRELATION = 0.2
"""Little is asked of a delay that would reconcile a sign with the prior: it only withholds one."""
LAGGED_SHARES = (0.05, 0.15)
LOCKSTEP = (0.25, 0.4)
"""The kinetics lose their weight as both are crossed: the share of the targets that are better
predicted with a lag than without, and the share of a typical step that another gene's explains."""
CLEAR_GAIN = 2.0
"""The log likelihood by which a target's best regulator must beat chance, for it to be counted."""

# Co-expression

WHITENING_RIDGE = 0.7
"""In mean eigenvalues. Weaker components are mostly noise, and are not turned up."""
NEIGHBOURS = 5
BORROWING = 5.0
"""A target's most like genes, and the weight of their mean profile beside its own."""
DENSE_FLOOR = 2.0
"""A correlation's square, in its usual units, that is no better than none."""
ACTIVATION = 1.6
"""Known edges are this much commoner among positive correlations than among negative ones."""
RESPONSE = 0.25
"""Genes that move far are seldom noise: the power of each end's standard deviation."""
ABUNDANCE = 0.45
"""Abundant regulators have more targets: the log weight for one standard deviation."""
LEAST_BELIEF = 0.07
"""The weight of a sparse fit that predicts badly and proves nothing."""
LEAST_SURE = 0.005
"""Sure regulators that every target is credited with, so that a draw goes to the sparse fit."""

# Steady states

STEADY_TEMPERING = 0.85
"""The likelihood's power, as for time courses."""
STEADY_ROUNDS = 2
"""Of empirical Bayes. More only harden the first guesses at direction."""
CLIP = ((20, 100), (2.0, 6.0))
"""Degrees of freedom, and standard deviations. Extremes are often real, but two genes with an
outlier in one sample must not make an edge."""
NOISIEST_SAMPLE = 1.25
"""Noisier samples are shrunk to this times the usual spread, lest they decide every correlation."""
BACKGROUND_RATIO = (1.0, 3.0)
OVERLAP_RATIO = 0.5
"""An effect is as likely direct as not when it explains this many times what the background does,
among few hidden causes and among many, or this many times its overlap with other regulators."""
SIBLING_RATIO = 0.36
LISTED_SIBLING_RATIO = 0.45
SIBLING_POWER = 4.0
"""A source is as likely a sibling as not if its own variance is this share of its quietest
target's; a known factor is given more room. The odds grow by this power of the share."""
SCALED_SIBLINGS = 0.6
"""Of those ratios, among z-scores: a sibling that moves far was scaled to look quiet."""
MANY_CAUSES = (0.5, 0.65)
"""As the background's mean share crosses these, modules cease to follow one factor each."""

# Prior networks

PRIOR_AGREEMENT = 2.5
"""The z-score that a prior needs. One or two shuffled priors in a hundred reach it."""
CIRCULAR_PRIOR = (2.0, 0.95)
"""A prior was made from the samples if their best pairs, the first times as many as it lists, hold
the second share of it. Known edges always include some that a study misses."""
KERNEL_SHARPNESS = 2.0
MIRROR = 0.4
"""Likeness falls by e for each half of a correlation, and an opposite gene counts for this much."""
REGULON_BORROWING = 0.25
"""The weight of each of a gene's neighbours in its profile, times their correlation."""

# Screens

SCREEN_ROUNDS = 2
"""Of empirical Bayes. A knockout shows its hub at once."""
CASCADE_BELIEF = ((0.02, 0.15), (0.88, 0.01))
"""By the nats a sample that ridge predicts better. Simulations lie below, and real yeast above."""
SPREAD_COUNT = 5.0
"""Experiments of mere noise that are added to a gene's spread, so that a small screen has one."""
PROGRAMME_RIDGE = 10.0
"""In units of one experiment's variance: only what many experiments share is a programme."""
EVEN_SPECIFICITY = 9.0
"""The specific response at which half of such pairs are known edges, in yeast."""
RELAYED = 0.7
"""A regulator that moved in turn acts this much as hard as one that was perturbed as far, give or
take all of that: its level is measured with noise, and its targets' curves saturate."""
DOSE_ERROR = 0.15
"""Knockdowns differ in their depth, by this share."""
LEAST_MOVED = 0.2
"""To pass a response on, a regulator must this likely have moved."""
SIGN_AGREEMENT = 0.7
"""How much likelier an effect is if other samples gave it the same sign, and less if not."""
INDIRECT_EFFECT = 12.0
INDIRECT_MOVERS = 2.0
"""Where many untested regulators moved, an effect of this size is as likely indirect as direct.
This many of them give half of those odds."""
RESPONSE_WIDTH = 5.0
"""A response follows Student's t with three degrees of freedom, this many deviations wide."""
STRAY_CONTROL = 1.5
"""An unperturbed sample is no control if it is this many times as far off as the perturbed ones."""
LEAST_VISIBLE_DOSE = 0.2
"""Where the perturbed genes themselves change by less, their mRNA does not show the loss."""
OUTLIER_LOG_FACTOR = 4.0
"""Fitting more rates raises the log likelihood a little by chance. Outliers must do more."""
OUTLIER_MARGIN = 2.0
"""Some genes and samples have more outliers than most, and the fit takes those for responses."""

# Single cells

MOST_CELLS = 20_000
"""No number of cells counts for more, so that a correlation under about 0.04 makes no edge."""
CELL_EFFECT = 0.15
"""The prior standard deviation of an effect. Counting noise keeps correlations this low."""
DOUBTED_CELLS = 2
"""A gene that so many cells show is taken to be half noise."""
CELL_RIDGE = 1.0
"""As for co-expression in bulk, but cells have more components that are only noise."""
DIRECT_TETRAD = (1.15, 0.15)
"""The mean and the deviation of an edge's tetrad. Protein and curved responses raise it."""
RIVAL_RATIO = 1.0
RIVAL_POWER = 3.0
"""A pair is as likely direct as not if a rival predicts the target this many times as well. The
odds fall by this power of the ratio."""
UNLISTED_SHARE = 0.3
"""The best marker of a cell state passes every test that its cause would. So of the sources that
pass, but are not known to be regulators, this share are true: too few for an edge."""
UNTRIED = 0.1
"""What the regression alone gives a pair's score, as a share of its probability there."""
EVEN_BELIEF = 0.05
"""If this share of the proven pairs are edges, the fit counts as much as co-expression."""
WEAK_RESPONSE = 0.5
"""Where many unperturbed regulators moved, a response of this share of the experiment's strongest
is as likely indirect as direct."""
