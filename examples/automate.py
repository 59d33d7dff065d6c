"""From a file to a trained model, with no clicks.

    export LABEL_STUDIO_URL=http://localhost:8080 LABEL_STUDIO_API_KEY=...
    python examples/automate.py results

It makes a new project in that Label Studio. For a server that already runs, use `Client(studio)`.
"""

import os
import sys
from importlib.resources import files
from pathlib import Path

from label_studio_sdk import LabelStudio

from dpbd_backend import Client, Model
from dpbd_backend.files import read_documents, write_table

TICKETS = Path(str(files("dpbd_backend.cli") / "demo_tickets.csv"))  # model-written and model-labelled
CLASSES = ["billing", "delivery", "account", "bug"]


def main(folder: Path) -> None:
    studio = LabelStudio(base_url=os.environ["LABEL_STUDIO_URL"], api_key=os.environ["LABEL_STUDIO_API_KEY"])
    with Client.serve(studio, data_dir=folder / "dpbd-data", port=0) as client:
        # The gold labels only measure quality: nothing is trained on them.
        documents = read_documents(TICKETS, gold_column="label", classes=CLASSES)
        project = client.create(documents, CLASSES, title="Support tickets")

        project.define_concept("payment", ["invoice", "refund", "/charge[ds]?/", "card"])
        project.add_rules(
            "@payment -> billing",
            '"parcel" or "courier" or lemma("deliver") -> delivery',
            '"password" or "log in" or "account" -> account',
            '"error" or lemma("crash") or "button" -> bug',
        )
        project.wait()

        quality = project.status()["quality"]
        print(f"Rules cover {quality['coverage']:.0%} of the tickets.")
        print("Accuracy on gold test rows:", quality["end_model"]["accuracy"])
        write_table(project.labels(), folder / "labels.csv")
        project.save_model(folder / "model")
        project.detach()

    # The model needs neither the server nor Label Studio.
    model = Model.load(folder / "model")
    probabilities = model.predict_proba(["The courier lost my parcel"])[0]
    print("A new ticket is about:", model.classes[probabilities.argmax()])


# Jobs run in new processes, which import this file again.
if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "results"))
