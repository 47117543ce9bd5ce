import numpy as np

def count_together(partitions: np.ndarray, point: int, out: np.ndarray) -> None: ...
def reassign(
    partitions: np.ndarray,
    offsets: np.ndarray,
    points: np.ndarray,
    steps: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    overlaps: np.ndarray,
) -> int: ...
