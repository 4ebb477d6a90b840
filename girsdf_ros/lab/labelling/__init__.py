"""Labels for training and scoring: prompting for them, proposing them and correcting them."""
