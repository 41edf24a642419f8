"""Our own implementation of the settings that a FERAL `impl.py` imports."""
