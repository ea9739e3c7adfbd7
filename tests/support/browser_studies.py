"""Study files for browser tests."""

from app.studies.loading import load_study


def one_condition(preset, condition):
    """A preset at full length, in which everyone gets `condition`."""
    others = [name for name in load_study(preset).timelines if name != condition]
    return f'extends = "{preset}"\n' + "".join(f"conditions.{name} = false\n" for name in others)


def only_steps(*steps, settings=""):
    """Consent and these steps of `scarcity`'s control condition. `settings` are lines of TOML."""
    left_out = [name for name in load_study("scarcity").design.timeline if name not in ("consent", *steps)]
    removals = "".join(f"steps.{name} = false\n" for name in left_out)
    return f"{one_condition('scarcity', 'control')}timeline = {['consent', *steps]}\n{removals}{settings}\n"
