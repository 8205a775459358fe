"""Families of codes and models: the plugin hooks, look-up by name, and what a family offers."""
