"""Which models, and which families of models, explain how many participants."""
