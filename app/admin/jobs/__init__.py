"""Long work that is done outside any request, so that nobody waits for it."""
