"""From a dataset to statistics and learning models. Works from files, and needs no server."""
