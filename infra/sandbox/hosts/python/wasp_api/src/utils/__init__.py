"""Helpers of WASP's host that skills import."""
