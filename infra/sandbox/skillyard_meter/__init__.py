"""Measures one sandbox's workspace, and kills the sandbox's programs if it passes a ceiling.

Its source is given to `python3 -c`. It runs apart from the guest, where code in the sandbox can neither
signal nor trace it. It speaks JSON-RPC with the worker. Its arguments are the workspace and the sandbox's
/proc, or `pod` if the sandbox is the other container of a pod.
"""
