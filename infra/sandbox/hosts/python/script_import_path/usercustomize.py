"""Lets a skill's script import from each folder above it, as it can for an author who runs it from there."""

import os
import sys

_ROOT = os.environ["SKILL_DIR"]

# After the standard library, so that a skill's `email.py` breaks nothing.
_folder = os.path.dirname(os.path.abspath(sys.argv[0]))
while _folder.startswith(_ROOT + os.sep):
    sys.path.append(_folder)
    _folder = os.path.dirname(_folder)
sys.path.append(_ROOT)
