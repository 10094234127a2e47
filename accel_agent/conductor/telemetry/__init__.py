"""What the conductor tells others: history, notifications and metrics."""
