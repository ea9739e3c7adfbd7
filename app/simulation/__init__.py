"""Simulated participants, who know a study only through the participant's API."""
