"""Our own implementation of the host modules that a FERAL `impl.py` imports."""
