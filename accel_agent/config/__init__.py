"""Options, and reading them."""
