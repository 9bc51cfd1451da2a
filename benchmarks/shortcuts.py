"""What the triage fits lose by learning from part of a national registry: each default, beside
the same fit with four times the rows or steps. New visits, whose true risks are known, judge all.
"""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

import resus
from resus.learn import classifier
from resus.studies.triage.settings import Training

NEW_VISITS = 1_000_000


def judged(run, new):
    """On the visits that it scores."""
    risk = resus.predict(run, new)["risk"]
    new, risk = new.filter(risk.is_not_null()), risk.drop_nulls().to_numpy()
    outcome, true_risk = new["critical_care"].cast(int), new["true_risk"].to_numpy()
    areas = (roc_auc_score(outcome, score) for score in (risk, true_risk))
    return *(f"{area:.4f}" for area in areas), f"{100 * np.abs(risk - true_risk).mean():.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=8_981_181)
    registry = resus.simulate("triage", patients=parser.parse_args().patients)
    new = resus.simulate("triage", patients=NEW_VISITS, seed=1)

    print("| Method | Learns from | AUROC | Of the true risk | Mean error of risk, points |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:

        def row(method, amount, **training):
            run = Path(folder) / "run"
            config = {"training": training}
            resus.fit("triage", registry, run, method=method, config=config, force=True)
            print("|", " | ".join([method, amount, *judged(run, new)]), "|", flush=True)

        for rows in np.multiply(Training().max_rows, (1, 4)).tolist():
            row("recommended", f"{rows:,} visits", max_rows=rows)
        for steps in np.multiply(classifier.MAX_STEPS, (1, 4)).tolist():
            with patch.object(classifier, "MAX_STEPS", steps):
                row("paper", f"Up to {steps:,} steps")


if __name__ == "__main__":
    main()
