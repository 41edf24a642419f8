class FeralClient:
    """May be imported, so that a plugin's other tools work."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise RuntimeError("FeralClient talks to FERAL's own host, which Skillyard does not have.")
