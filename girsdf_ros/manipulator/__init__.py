"""What happens on a commit."""
