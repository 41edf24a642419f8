"""Runs inside every sandbox and does what the worker asks over stdio. It needs only the standard library."""
