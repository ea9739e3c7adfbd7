"""Every table and column of a dataset. The codebook is written from this."""

from typing import Literal, NamedTuple

from app.task.rules import RULES

ColumnType = Literal["text", "integer", "number", "money", "boolean", "json", "time"]


class Column(NamedTuple):
    """A column of an exported table, as the codebook describes it."""

    name: str
    type: ColumnType
    unit: str
    description: str
    personal: bool | None = None
    """Whether an anonymous dataset leaves the column empty. A step's text counts as personal unless False."""


PARTICIPANT = Column("participant", "text", "", "Our own id for the run.")
CONDITION = Column("condition", "text", "", "The condition; empty before consent.")
STEP = Column("step", "text", "", "The step's name in the study file.")

QUALITY_FLAGS = tuple(
    Column(f"flag_{name}", "boolean", "", rule)
    for name, rule in {
        "no_clicks": "No click in at least five scored trials, or in all of them if there are fewer.",
        "away": "Over two minutes in other windows.",
        "gap": "Over five minutes between two events.",
        "fast": "Finished in under a third of the estimate, or 20+ Stroop answers averaged under 200 ms.",
        "guessing": "Under 60% of 20 or more Stroop answers were right.",
        "came_again": "Came back with another Prolific submission after consenting.",
        "failed_check": "Failed an attention check in a questionnaire.",
        "slow_line": "Most of five or more clicks showed their value over 300 ms later than the study meant.",
        "inhuman_timing": "Ten or more actions were mostly under 50 ms apart, or averaged under 150 ms.",
        "no_input": "Ten actions, or the whole study, with no sign of a pointer, key or screen reader.",
        "automated_browser": "The browser said that a program controls it.",
        "pasted_text": "Text was pasted or dropped into an answer.",
    }.items()
)

PARTICIPANTS = (
    PARTICIPANT,
    Column("prolific_pid", "text", "", "The person's Prolific id.", personal=True),
    Column("prolific_study_id", "text", "", "The Prolific study that they came from.", personal=True),
    Column("prolific_session_id", "text", "", "Their Prolific submission's id.", personal=True),
    Column("prolific_status", "text", "", "The submission's status when last read from Prolific."),
    Column(
        "external_id", "text", "", "The id in the link, from a recruiter other than Prolific.", personal=True
    ),
    Column("mode", "text", "", "live, simulated or preview."),
    Column("strategy", "text", "", "The strategy of a simulated participant."),
    Column("version", "integer", "", "The version of the study that the run followed."),
    CONDITION,
    Column("order", "text", "", "The order of counterbalanced or shuffled steps, such as far>near."),
    Column(
        "status",
        "text",
        "",
        "complete for a finisher; otherwise entered (no consent yet), active (unfinished), no_consent, "
        "unsuitable_device, failed_quiz, timed_out or missed_session (came back too late).",
    ),
    Column("step", "text", "", "The step that an unfinished run is at."),
    Column("n_sessions", "integer", "", "Sessions that the run's condition has."),
    Column("session", "integer", "", "The last session that was begun."),
    Column("sessions_finished", "integer", "", "Sessions that were finished."),
    Column(
        "between_sessions", "text", "", "waiting, due or lost, at the time of the export; otherwise empty."
    ),
    Column("excluded", "boolean", "", "Whether an experimenter excluded the run."),
    Column("exclusion_reason", "text", "", "Why the run was excluded.", personal=True),
    Column("n_trials", "integer", "", "Scored trials finished."),
    Column("score", "number", "points", "The total: scores that were shown, less the fees of the others."),
    Column("bonus", "money", "currency", "The bonus for the sessions that were finished."),
    Column("bonus_points", "number", "points", "The points that the bonus goes by. Empty with no bonus."),
    Column("partial_pay", "money", "currency", "Pay for the time spent before a failed quiz."),
    Column("currency", "text", "", "GBP, USD or EUR."),
    Column("quiz_attempts", "integer", "", "Attempts used, over all quizzes."),
    Column("failed_checks", "integer", "", "Attention checks failed. Empty for someone who met none."),
    Column("entered_at", "time", "UTC", "When the link was first opened.", personal=True),
    Column("ended_at", "time", "UTC", "When the run reached an ending.", personal=True),
    Column("duration_seconds", "number", "s", "From the first event to the last, less any intervals."),
    Column("longest_gap_seconds", "number", "s", "The longest time between two events."),
    Column("away_seconds", "number", "s", "Time for which the window had lost focus."),
    Column("offline_seconds", "number", "s", "Time for which the browser could not reach the server."),
    Column("median_reveal_ms", "number", "ms", "The median of the run's reveal_ms in events.csv."),
    Column("n_reloads", "integer", "", "Times that the page was opened again, in any tab."),
    Column("n_focus_losses", "integer", "", "Times that the window lost focus."),
    Column("n_fullscreen_exits", "integer", "", "Times that the window left full screen."),
    Column("n_shrinks", "integer", "", "Times that the window became smaller."),
    Column("n_repeat_entries", "integer", "", "Other submissions with which the person tried to enter."),
    Column("translated", "boolean", "", "Whether the browser translated the page."),
    *QUALITY_FLAGS,
)

FACTOR = Column("factor_", "text", "", "The level of a factor.")
HOURS_BEFORE = Column(
    "hours_before_session_", "number", "h", "From the end of the session before to this one's start."
)
SCALE = Column("scale_", "number", "", "The mean score of a scale's items.")

TRIALS = (
    PARTICIPANT,
    CONDITION,
    STEP,
    Column("practice", "boolean", "", "Whether the trial was unscored: practice, or a demonstration."),
    Column("trial", "integer", "", "From 1, over scored trials; empty in practice."),
    Column("block", "integer", "", "From 1, over scored blocks; empty in practice."),
    Column("session", "integer", "", "From 1. A new session begins after each interval."),
    Column("environment", "text", "", "The tree and its priors, by their name in dataset.json."),
    Column("problem", "integer", "", "From 1, the place of the trial's rewards in a fixed list of problems."),
    Column("feedback_shown", "boolean", "", "Whether the trial's score was shown."),
    *(Column(name, *rule.metadata["column"]) for name, rule in RULES.items()),
    Column("rewards", "json", "points", "Every node's value, by node; 0 for the start."),
    Column("clicks", "json", "nodes", "The charged clicks, in order."),
    Column("moves_before_click", "json", "", "For each click, how many moves came before it."),
    Column("n_clicks", "integer", "", "The number of charged clicks."),
    Column("path", "json", "nodes", "The nodes moved to, without the start."),
    Column("out_of_time", "boolean", "", "Whether the time limit ended the clicking."),
    Column("delay_rule", "text", "", "constant, shaping, action or meta; empty without delays."),
    Column("explain", "boolean", "", "Whether the delay rule's verdicts were shown; empty without delays."),
    Column("wait", "boolean", "", "Whether the delay rule's waits were imposed; empty without delays."),
    Column("aid", "boolean", "", "Whether an aid stood beside the board."),
    Column("demonstrate", "text", "", "The strategy that played while the participant watched; else empty."),
    Column("seconds_per_point", "number", "s", "What a point of pseudo-reward or loss is worth in waiting."),
    Column("delays", "json", "s", "The wait for each action that the delay rule judged, in order."),
    Column("pseudo_rewards", "json", "points", "Under shaping, for each delay, the pseudo-rewards' sum."),
    Column("losses", "json", "points", "Under the tutor, for each delay, the action's loss."),
    Column("verdicts", "json", "", "For each delay, what the rule made of the action."),
    Column("fees", "number", "points", "All that the trial's clicks cost."),
    Column("score", "number", "points", "The path's values, less fees, plus added_to_score, shown or not."),
    Column("expected_score", "number", "points", "The best expected path sum, less the unscaled fees."),
    Column("duration_ms", "integer", "ms", "From the trial's start to its last move, by the server's clock."),
)

EVENTS = (
    PARTICIPANT,
    Column("seq", "integer", "", "From 1 in each run, with no gaps."),
    Column("kind", "text", "", "What happened: click, move, start, next, answer, stroop, open, blur, ..."),
    STEP,
    Column("trial", "integer", "", "As in trials.csv; empty outside scored trials."),
    Column("node", "integer", "", "The node clicked, or a move's destination."),
    Column("client_ms", "number", "ms", "The browser's monotonic clock, which restarts at each open event."),
    Column("server_time", "time", "UTC", "When the server stored the event.", personal=True),
    Column("elapsed_ms", "integer", "ms", "Since the run's first event, by the server's clock."),
    Column("details", "json", "", "The rest of what the browser sent. Answers are in responses.csv."),
    Column("outcome", "json", "", "What the server made of it: a value revealed, a delay, a verdict."),
    Column("reveal_ms", "number", "ms", "For a click, from the press until the browser drew its value."),
)

STROOP = (
    PARTICIPANT,
    STEP,
    Column("block", "integer", "", "From 1, over all of the run's Stroop blocks."),
    Column("item", "integer", "", "From 1, within the block."),
    Column("word", "text", "", "The word shown. A colour's name is given in English, in any language."),
    Column("ink", "text", "", "The colour that it was shown in."),
    Column("congruency", "text", "", "congruent, incongruent or neutral."),
    Column("response", "text", "", "The colour answered."),
    Column("correct", "boolean", "", "Whether the response was the ink."),
    Column("rt_ms", "number", "ms", "From the frame that drew the word to the key press."),
    Column(
        "shown_again",
        "boolean",
        "",
        "Whether the page was reloaded just before, so that the word may have been seen already.",
    ),
)

RESPONSES = (
    PARTICIPANT,
    STEP,
    Column("attempt", "integer", "", "From 1; a quiz's attempt, or which of a step's prompts."),
    Column("question", "text", "", "The question's name in the study file."),
    Column("answer", "text", "", "The answer. An anonymous dataset leaves free text empty."),
    Column("correct", "boolean", "", "In a quiz or an attention check, whether the answer was right."),
    Column("position", "integer", "", "From 1, where the question stood on its page."),
    Column("trial", "integer", "", "For a prompt between trials, the scored trial that it followed."),
    Column(
        "scale", "text", "", "The scales that a questionnaire's item counts towards, with spaces between."
    ),
    Column("score", "integer", "", "The item's score, from 1, after reversing."),
)

TABLES: dict[str, tuple[Column, ...]] = {
    "participants": PARTICIPANTS,
    "trials": TRIALS,
    "events": EVENTS,
    "stroop": STROOP,
    "responses": RESPONSES,
}
