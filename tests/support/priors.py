"""Random priors and beliefs, for property tests."""

from hypothesis import strategies as st

from app.task.environment import Environment
from app.task.priors import START_PRIOR, Discrete, Normal
from tests.support.environments import trees


@st.composite
def discrete_priors(draw, max_values=3):
    """Uneven chances of whole or fractional values, which may repeat."""
    value = st.integers(-20, 20) | st.integers(-2000, 2000).map(lambda hundredths: hundredths / 100)
    values = draw(st.lists(value, min_size=1, max_size=max_values))
    weights = [draw(st.integers(1, 4)) for _ in values]
    return Discrete(tuple(values), tuple(weight / sum(weights) for weight in weights))


def normal_priors():
    return st.builds(Normal, st.sampled_from([-7.3, 0, 4.5]), st.sampled_from([0.001, 0.3, 3, 10.6, 2000]))


@st.composite
def environments(draw, priors, max_nodes=12):
    """Nodes share a few priors, so that some branches are alike."""
    tree = draw(trees(max_nodes))
    shared = st.sampled_from(draw(st.lists(priors, min_size=1, max_size=3)))
    return Environment(tree, (START_PRIOR, *(draw(shared) for _ in tree.nodes[1:])))


def random_belief(environment, rng):
    share = rng.random()
    known = [node for node in environment.tree.nodes if rng.random() < share]
    return environment.belief(environment.draw_rewards(rng), known)
