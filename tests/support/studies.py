"""Study files that are quick to play."""

# It gives every kind of row that the dashboard shows.
DASHBOARD_STUDY = """
extends = "demo"
timeline = ["consent", "quiz", "web", "stroop_before", "comments"]
entry.anonymous = false
conditions = { demo = false, a = {}, b = {} }

[steps]
device = false
stroop_intro = false
practice = false
instructions = false
web = { trials = 2, blocks = 1, feedback_share = 1 }
"""
STUDY_PAGE = "/admin/studies/test/"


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
