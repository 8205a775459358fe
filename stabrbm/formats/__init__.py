"""Other people's files, and other libraries' objects."""
