"""The types that pass between stages, the errors and the limits."""
