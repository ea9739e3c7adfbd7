"""Study files that are quick to play."""


def short_study(web_settings="", tables=""):
    """Consent, two trials on the standard web and a comment, in the conditions a and b."""
    return f"""
extends = "scarcity"
timeline = ["consent", "game", "comments"]

[conditions]
control = false
scarcity = false
a = {{}}
b = {{}}

[steps.game]
kind = "planning"
environment = "web"
trials = 2
{web_settings}

{tables}
"""
