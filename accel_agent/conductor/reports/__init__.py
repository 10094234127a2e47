"""Taking in agents' reports, and answering them with directives."""
