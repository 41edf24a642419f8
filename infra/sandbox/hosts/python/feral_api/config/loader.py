from pathlib import Path


def feral_home() -> Path:
    """In the workspace, so that what a skill keeps there outlives its sandbox."""
    home = Path("/data/.feral")
    home.mkdir(exist_ok=True)
    return home


def feral_data_home() -> Path:
    return feral_home()
