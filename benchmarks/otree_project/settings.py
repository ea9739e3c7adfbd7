"""The least that oTree needs in order to store a click. It runs in oTree's own environment."""

import secrets

SESSION_CONFIGS = [{"name": "clicks", "app_sequence": ["clicks"], "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1.0, "participation_fee": 0.0}
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
SECRET_KEY = secrets.token_hex(16)
