"""Our own implementation of the modules that a WASP skill imports."""
