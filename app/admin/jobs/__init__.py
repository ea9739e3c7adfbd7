"""Commands that the dashboard runs in another process, so that participants never wait for them."""
