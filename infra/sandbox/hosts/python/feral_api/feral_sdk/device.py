class HUPDevice:
    """May be imported, so that a plugin's other tools work."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise RuntimeError("HUPDevice is a hardware node of FERAL's own host, which Skillyard does not have.")
