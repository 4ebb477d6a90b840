"""Labels for training and scoring: reading them, prompting for them and proposing them."""
