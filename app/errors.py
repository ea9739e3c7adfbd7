"""The one kind of error that is a user's to mend."""


class UserError(Exception):
    """A mistake in what a user gave us. The message names the cause, and is shown with no traceback."""
