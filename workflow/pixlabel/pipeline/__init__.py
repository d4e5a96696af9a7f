"""The workflow's side of the library: planning, and the steps that rules call."""
