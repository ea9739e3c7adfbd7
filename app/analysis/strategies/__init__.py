"""Which strategy a participant followed on each trial."""
