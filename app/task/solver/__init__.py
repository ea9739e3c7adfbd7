"""The exact solution of the planning problem, for any tree with discrete values and few enough states."""

from app.task.environment import Environment
from app.task.solver.arms import Unsolvable
from app.task.solver.solution import Solution, StaleSolution, solution_key
from app.task.solver.space import MAX_STATES, number_arms

__all__ = [
    "MAX_STATES",
    "Solution",
    "StaleSolution",
    "Unsolvable",
    "solution_key",
    "solve",
    "solver_obstacle",
]


def solver_obstacle(environment: Environment) -> str | None:
    """Why `solve` would refuse this environment, if it would."""
    try:
        number_arms(environment)
    except Unsolvable as cause:
        return str(cause)
    return None


def solve(environment: Environment, click_cost: float) -> Solution:
    """Raises `Unsolvable`, with the cause, if there is an obstacle."""
    kinds, numberings = number_arms(environment)

    from app.task.solver.kernel import fill_table

    values, mean_clicks = fill_table(environment, click_cost, kinds, numberings)
    return Solution(environment, click_cost, [found.states for found in numberings], values, mean_clicks)
