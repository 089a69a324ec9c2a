"""Spiders that the add-on gives every project. Each is also a base class for the project's own."""
