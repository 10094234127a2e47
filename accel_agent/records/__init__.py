"""The rules on the database's rows, for the conductor, the API and the import from Cyborg."""
