"""The measures and tests of `mouselab analyze`. Results are plain dicts, in the shape of results.json."""
