"""Fitting learning models to participants."""
