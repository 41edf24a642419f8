"""Runs one Python skill inside a sandbox, as the framework that it was written for would."""
