"""Changes to a model's ends: what it takes, what it gives, and what they are called."""
