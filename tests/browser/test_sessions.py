"""Between two sessions, in a browser."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tests.support.participant import prolific_link
from tests.support.sessions import HOUR, SECOND_STUDY_ID, two_days


def test_a_tab_left_open_is_told_the_local_time_and_sent_to_prolific(arrive, address, clock, export):
    person = arrive(two_days(), profile={"timezone_id": "Asia/Kolkata", "locale": "en-GB"})
    page = person.page
    person.play_until(kind="interval")
    opens = datetime.fromtimestamp(clock() / 1000 + 24 * HOUR, ZoneInfo("Asia/Kolkata"))
    assert f"{opens:%A} {opens.day} {opens:%B} at {opens:%H:%M}" in page.inner_text("[data-part=when]")
    assert page.inner_text("[data-part=code]") == "DAYONE"

    clock.advance(25 * HOUR)
    page.evaluate("ms => { const now = Date.now; Date.now = () => now() + ms; }", 25 * HOUR * 1000)
    person.look("[data-phase=no_submission]", after_ms=1000)
    assert not page.get_by_role("button", name="Begin").is_visible()

    pid = export()["participants"][0]["prolific_pid"]
    person.open(address + prolific_link("test", pid, study_id=SECOND_STUDY_ID))
    person.press("[data-phase=due] button")
    person.look("[data-kind=planning]")
    person.play_to_the_end()
    [row] = export()["participants"]
    assert (row["status"], row["flag_gap"], row["flag_away"]) == ("complete", "false", "false")
