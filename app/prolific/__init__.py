"""Prolific: entry tokens, statuses beside our own records, approval and bonuses."""
