"""One participant's pass through a study: entry, assignment, events and pay."""
