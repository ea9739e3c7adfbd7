"""What a participant's browser talks to."""
