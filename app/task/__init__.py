"""The Mouselab-MDP game as pure rules: no Flask and no database."""
