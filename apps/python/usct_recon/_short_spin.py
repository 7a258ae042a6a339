"""Loads the engine with a short spin for GNU OpenMP's idle threads.

Their usual one makes a run ten times slower as soon as another program wants one of the cores.
OpenMP reads the limit while it is loaded, so the environment is left as it was.
"""

import importlib
import os

if not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys():
    os.environ["GOMP_SPINCOUNT"] = "3000"
    try:
        importlib.import_module("._native", __package__)
    finally:
        del os.environ["GOMP_SPINCOUNT"]
