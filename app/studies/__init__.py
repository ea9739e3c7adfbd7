"""The study file: its schema, its kinds of step, its checks and the presets."""
