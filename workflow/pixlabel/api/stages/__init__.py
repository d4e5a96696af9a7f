"""The stages of training. `api/train.py` calls them one after another, and the workflow in a job each."""
