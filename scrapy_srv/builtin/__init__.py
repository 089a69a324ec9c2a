"""The built-in models, and the recipes that make them."""
