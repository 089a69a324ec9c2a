"""Training a store's next version, and deciding whether it replaces the current one."""
