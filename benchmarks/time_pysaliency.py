"""Run by ``bench_saliency`` in pysaliency's own environment: print its six scores and their time.

The argument is an ``.npz`` file with ``saliency``, ``fixations``, ``others`` and ``density``.
"""

import json
import sys
import timeit
from unittest.mock import MagicMock

import numpy as np

if __name__ == "__main__":
    sys.modules["torch"] = MagicMock()  # imported, but not used by the metrics
    from pysaliency import metrics
    from pysaliency.roc import general_roc

    with np.load(sys.argv[1]) as given:
        saliency, density = given["saliency"].astype(float), given["density"]
        (x, y), (other_x, other_y) = (given[name].astype(int).T for name in ("fixations", "others"))

    def scores():
        return {
            "auc": general_roc(saliency[y, x], saliency.ravel())[0],
            "shuffled_auc": general_roc(saliency[y, x], saliency[other_y, other_x])[0],
            "nss": metrics.NSS(saliency, x, y).mean(),
            "cc": metrics.CC(saliency, density),
            "kl": metrics.MIT_KLDiv(saliency, density),
            "sim": metrics.SIM(saliency, density),
        }

    print(json.dumps({"scores": scores(), "seconds": min(timeit.repeat(scores, number=1))}))
