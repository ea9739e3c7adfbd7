"""A study that takes a moment to play, with every kind of row that the dashboard shows."""

SHORT_STUDY = """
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
