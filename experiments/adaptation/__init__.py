from experiments.publishing import RESULTS

OUT = RESULTS / "adaptation"
