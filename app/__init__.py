"""Run Mouselab-MDP planning studies online, and analyse them."""
