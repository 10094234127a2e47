"""Serving HTTP: the server, authentication, policy, errors, and what a handler is given."""
