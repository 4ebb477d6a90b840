"""Thread counts for the numerical libraries."""

import os


def use_single_threads() -> None:
    """Call before importing them. On arrays this small, their pools only spin on cores that the
    other nodes and the detector need."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
