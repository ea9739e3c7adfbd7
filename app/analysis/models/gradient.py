"""The likelihood's exact gradient, by one pass backwards through the learning steps.

A name that starts with `d_` is the derivative of the negative log-likelihood with respect to that thing.
"""

import math

import numpy as np

from app.analysis.compiled import ZERO, Floats, compiled, compiled_helper
from app.analysis.models.decisions import N_ACTIVE, Decisions
from app.analysis.models.likelihood import (
    FIRST_DECAY,
    SECOND_DECAY,
    Tape,
    add_rows,
    blank_tape,
    project,
    replay_from_start,
    reward_of,
    rows_of,
)
from app.analysis.models.parameters import DISCOUNT, EPSILON, FEEDBACK_WEIGHT, N_SLOTS, PSEUDO_WEIGHT, RATE
from app.analysis.models.rules import LEARNS, PSEUDO, WEIGHED


@compiled_helper
def undo_adam_step(
    tape: Tape,
    step: int,
    first_scale: float,
    second_scale: float,
    parameters: Floats,
    gradient: Floats,
    d: Floats,
) -> None:
    """The rows of `d` are the derivatives for the direction and for the two moments, and then, by column,
    for the rate and for epsilon."""
    means, squares, direction = tape.first_moments[step], tape.second_moments[step], tape.directions[step]
    d_direction, d_means, d_squares, d_rate, d_epsilon = d[0], d[1], d[2], d[3], d[4]
    rate, epsilon = parameters[RATE], parameters[EPSILON]
    for column in range(N_ACTIVE):
        # Where the moments are still 0, so is all that is divided by this.
        root = max(math.sqrt(second_scale * squares[column]), 1e-150)
        both = 1 / (root * (root + epsilon))
        over_sum, over_root = both * root, both * (root + epsilon)
        d_mean = gradient[column] * first_scale * over_sum
        d_sum = -rate * d_mean * means[column] * over_sum
        d_rate[column] += d_mean * means[column]
        d_epsilon[column] += d_sum
        d_means[column] = FIRST_DECAY * d_means[column] + rate * d_mean
        d_squares[column] = SECOND_DECAY * d_squares[column] + d_sum * over_root * second_scale / 2
    for column in range(N_ACTIVE):
        through_square = 2 * (1 - SECOND_DECAY) * direction[column] * d_squares[column]
        d_direction[column] = (1 - FIRST_DECAY) * d_means[column] + through_square


@compiled_helper
def undo_credit(
    rewards: Floats, first: int, end: int, parameters: Floats, adam: bool, tape: Tape, gradient: Floats
) -> None:
    """The derivatives for the credits are in `tape.by_decision`."""
    gamma = parameters[DISCOUNT]
    d_reward = d_gamma = d_pseudo = d_weighed = discount_slope = 0.0
    discount = 1.0
    for decision in range(first, end):
        d_credit = tape.by_decision[decision]
        if adam:
            d_gamma += d_reward * tape.credit[decision]
            d_reward = d_credit + gamma * d_reward
        else:
            d_gamma += d_credit * discount_slope * reward_of(rewards, decision, parameters)
            d_reward = d_credit * discount
            discount, discount_slope = discount * gamma, discount_slope * gamma + discount
        d_pseudo += d_reward * rewards[PSEUDO, decision]
        d_weighed += d_reward * rewards[WEIGHED, decision]
    gradient[DISCOUNT] += d_gamma
    gradient[PSEUDO_WEIGHT] += d_pseudo
    gradient[FEEDBACK_WEIGHT] += d_weighed


@compiled
def rewind(decisions: Decisions, rewards: Floats, parameters: Floats, adam: bool, tape: Tape) -> Floats:
    """The gradient, laid out like `parameters`, of the replay that is on the tape."""
    gradient, d = np.zeros(N_SLOTS), np.zeros((5, N_ACTIVE))
    d_direction, odds, by_row = d[0], tape.odds, tape.by_row
    n_trials, step = len(decisions.first_decision) - 1, ZERO
    for trial in range(n_trials):
        step += rewards[LEARNS, decisions.first_decision[trial]] > 0
    biases = np.empty((step + 1, 2))
    biases[0, 0] = biases[0, 1] = 1.0
    for earlier in range(step):
        biases[earlier + 1, 0] = biases[earlier, 0] * FIRST_DECAY
        biases[earlier + 1, 1] = biases[earlier, 1] * SECOND_DECAY

    for trial in range(n_trials - 1, -1, -1):
        first, end = decisions.first_decision[trial], decisions.first_decision[trial + 1]
        if rewards[LEARNS, first]:
            if adam:
                first_scale, second_scale = 1 / (1 - biases[step, 0]), 1 / (1 - biases[step, 1])
                undo_adam_step(tape, step, first_scale, second_scale, parameters, gradient, d)
            else:
                for column in range(N_ACTIVE):
                    d[3, column] += gradient[column] * tape.directions[step, column]
                    d_direction[column] = gradient[column] * parameters[RATE]
            step -= 1
            project(decisions, first, end, d_direction, by_row, tape.by_decision)
            for decision in range(first, end):
                chance, credit, total = tape.chance[decision], tape.credit[decision], 0.0
                for row in rows_of(decisions, decision):
                    total += odds[row] * by_row[row]
                mean = chance * total
                tape.by_decision[decision] = -mean
                for row in rows_of(decisions, decision):
                    by_row[row] = chance * odds[row] * (1 - credit * (by_row[row] - mean))
            undo_credit(rewards, first, end, parameters, adam, tape, gradient)
        else:
            for decision in range(first, end):
                chance = tape.chance[decision]
                for row in rows_of(decisions, decision):
                    by_row[row] = chance * odds[row]
        add_rows(decisions, first, end, by_row, gradient, tape.by_decision)
    for column in range(N_ACTIVE):
        gradient[RATE] += d[3, column]
        gradient[EPSILON] += d[4, column]
    return gradient


@compiled
def nll_and_gradient(
    decisions: Decisions, rewards: Floats, parameters: Floats, adam: bool
) -> tuple[float, Floats]:
    tape = blank_tape(decisions)
    nll = replay_from_start(decisions, rewards, parameters, adam, tape)
    return nll, rewind(decisions, rewards, parameters, adam, tape)
