from ssp_core.mixture_clusters import Partition
from ssp_core.mixture_models import Model

class SplitMerge:
    def __init__(self, partition: Partition, model: Model) -> None: ...
