"""The dataset's format, for its writers and readers alike. The server imports this, so no pandas here."""
