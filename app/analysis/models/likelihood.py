"""The likelihood of a player's decisions under a learning model, and its exact gradient.

The weights here are on the scale of logits, with the inverse temperature folded in. `replay` runs the trials
forwards and leaves what it computed on a tape; `rewind` carries derivatives back along that tape.
"""

import math
from typing import NamedTuple

import numpy as np

from app.analysis.compiled import ZERO, Floats, compiled, compiled_helper
from app.analysis.models.decisions import N_ACTIVE, N_CLICKING, N_STOPPING, Decisions
from app.analysis.models.parameters import DISCOUNT, EPSILON, FEEDBACK_WEIGHT, PSEUDO_WEIGHT, RATE
from app.analysis.models.rules import FIXED, LEARNS, PSEUDO, WEIGHED
from app.analysis.models.simd import LANES, exponentiate, row_products, row_sums

FIRST_DECAY, SECOND_DECAY = 0.9, 0.999
LEAST_PROBABILITY = 2.0**-23

_row_products, _row_sums = row_products(N_CLICKING), row_sums(N_CLICKING)
_switch_products, _switch_sums = row_products(N_STOPPING), row_sums(N_STOPPING)


class Tape(NamedTuple):
    odds: Floats
    """By row, against the chosen action."""
    chance: Floats
    """By decision, the chosen action's probability, or 0 if that was clamped."""
    credit: Floats
    """By decision, the reward that it is credited with."""
    by_row: Floats
    by_decision: Floats
    """Two places to work in."""
    directions: Floats
    """By step, the policy gradient."""
    first_moments: Floats
    second_moments: Floats
    """Row 0 is before the first step."""


@compiled
def blank_tape(decisions: Decisions) -> Tape:
    n_rows, n_decisions = len(decisions.rows) + LANES, len(decisions.switches)
    by_step = (len(decisions.first_decision), N_ACTIVE)
    return Tape(
        np.empty(n_rows), np.empty(n_decisions), np.empty(n_decisions), np.empty(n_rows),
        np.empty(n_decisions), np.empty(by_step), np.empty(by_step), np.empty(by_step),
    )  # fmt: skip


@compiled_helper
def project(decisions: Decisions, first: int, end: int, vector: Floats, out: Floats, spare: Floats) -> None:
    """Each alternative of one trial's decisions, times `vector`."""
    first_row = decisions.first_row
    _row_products(decisions.rows, first_row[first], first_row[end], vector, 0, out)
    _switch_products(decisions.switches, first, end, vector, N_CLICKING, spare)
    for click in range(first, end - 1):
        out[np.uint64(first_row[click])] += spare[np.uint64(click)]
    to_click = spare[end - 1]
    for row in rows_of(decisions, end - 1):
        out[row] += to_click


@compiled_helper
def add_rows(decisions: Decisions, first: int, end: int, factors: Floats, out: Floats, spare: Floats) -> None:
    """Add each alternative of one trial's decisions, times its factor, to `out`."""
    first_row = decisions.first_row
    for click in range(first, end - 1):
        spare[np.uint64(click)] = factors[np.uint64(first_row[click])]
    total = 0.0
    for row in rows_of(decisions, end - 1):
        total += factors[row]
    spare[end - 1] = total
    _row_sums(decisions.rows, first_row[first], first_row[end], factors, out, 0)
    _switch_sums(decisions.switches, first, end, spare, out, N_CLICKING)


@compiled_helper
def rows_of(decisions: Decisions, decision: int) -> range:
    # An unsigned index is not tested for being negative.
    return range(np.uint64(decisions.first_row[decision]), np.uint64(decisions.first_row[decision + 1]))


@compiled_helper
def reward_of(rewards: Floats, decision: int, parameters: Floats) -> float:
    return float(
        rewards[FIXED, decision]
        + parameters[PSEUDO_WEIGHT] * rewards[PSEUDO, decision]
        + parameters[FEEDBACK_WEIGHT] * rewards[WEIGHED, decision]
    )


@compiled_helper
def assign_credit(rewards: Floats, first: int, end: int, parameters: Floats, adam: bool, out: Floats) -> None:
    if adam:
        future = 0.0
        for decision in range(end - 1, first - 1, -1):
            out[decision] = future = reward_of(rewards, decision, parameters) + parameters[DISCOUNT] * future
    else:
        discount = 1.0
        for decision in range(first, end):
            out[decision] = discount * reward_of(rewards, decision, parameters)
            discount *= parameters[DISCOUNT]


@compiled_helper
def replay(
    decisions: Decisions,
    rewards: Floats,
    parameters: Floats,
    adam: bool,
    weights: Floats,
    taken: int,
    tape: Tape,
) -> float:
    """The negative log-likelihood. `weights` learn in place, from the moments in the tape's row 0, which are
    those after `taken` steps."""
    nll, likelihood, step = 0.0, 1.0, 0
    first_bias, second_bias = FIRST_DECAY ** float(taken), SECOND_DECAY ** float(taken)
    odds, factors = tape.odds, tape.by_row
    for trial in range(len(decisions.first_decision) - 1):
        first, end = decisions.first_decision[trial], decisions.first_decision[trial + 1]
        project(decisions, first, end, weights, odds, tape.by_decision)
        exponentiate(odds, decisions.first_row[first], decisions.first_row[end])
        for decision in range(first, end):
            total = 1.0
            for row in rows_of(decisions, decision):
                total += odds[row]
            chance = 1 / total
            clamped = min(max(chance, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY)
            tape.chance[decision] = chance if chance == clamped else 0.0
            # One logarithm serves hundreds of decisions.
            likelihood *= clamped
            if likelihood < 1e-280:
                nll, likelihood = nll - math.log(likelihood), 1.0
        if not rewards[LEARNS, first]:
            continue

        assign_credit(rewards, first, end, parameters, adam, tape.credit)
        for decision in range(first, end):
            factor = -tape.credit[decision] * tape.chance[decision]
            for row in rows_of(decisions, decision):
                factors[row] = factor * odds[row]
        step += 1
        direction = tape.directions[step]
        for column in range(N_ACTIVE):
            direction[column] = 0.0
        add_rows(decisions, first, end, factors, direction, tape.by_decision)
        if adam:
            first_bias, second_bias = first_bias * FIRST_DECAY, second_bias * SECOND_DECAY
            adam_step(tape, step, parameters[RATE] / (1 - first_bias), 1 / (1 - second_bias),
                      parameters[EPSILON], weights)  # fmt: skip
        else:
            for column in range(N_ACTIVE):
                weights[column] += parameters[RATE] * direction[column]
    return nll - math.log(likelihood)


@compiled_helper
def adam_step(
    tape: Tape, step: int, rate: float, second_scale: float, epsilon: float, weights: Floats
) -> None:
    means, squares, direction = tape.first_moments[step], tape.second_moments[step], tape.directions[step]
    old_means, old_squares = tape.first_moments[step - 1], tape.second_moments[step - 1]
    for column in range(N_ACTIVE):
        means[column] = FIRST_DECAY * old_means[column] + (1 - FIRST_DECAY) * direction[column]
    for column in range(N_ACTIVE):
        square = direction[column] * direction[column]
        squares[column] = SECOND_DECAY * old_squares[column] + (1 - SECOND_DECAY) * square
    for column in range(N_ACTIVE):
        weights[column] += rate * means[column] / (math.sqrt(second_scale * squares[column]) + epsilon)


@compiled
def replay_from_start(
    decisions: Decisions, rewards: Floats, parameters: Floats, adam: bool, tape: Tape
) -> float:
    weights = np.empty(N_ACTIVE)
    for column in range(N_ACTIVE):
        weights[column] = parameters[column]
        tape.first_moments[0, column] = tape.second_moments[0, column] = 0.0
    return replay(decisions, rewards, parameters, adam, weights, ZERO, tape)


@compiled
def negative_log_likelihood(decisions: Decisions, rewards: Floats, parameters: Floats, adam: bool) -> float:
    return replay_from_start(decisions, rewards, parameters, adam, blank_tape(decisions))


@compiled
def learn_from_trial(
    decisions: Decisions, rewards: Floats, parameters: Floats, adam: bool, moments: Floats, taken: int
) -> None:
    """One step, which changes the weights in `parameters`, and the two rows of `moments`."""
    tape = blank_tape(decisions)
    for column in range(N_ACTIVE):
        tape.first_moments[0, column], tape.second_moments[0, column] = moments[0, column], moments[1, column]
    replay(decisions, rewards, parameters, adam, parameters, taken, tape)
    if adam:
        for column in range(N_ACTIVE):
            moments[0, column], moments[1, column] = (
                tape.first_moments[1, column],
                tape.second_moments[1, column],
            )
