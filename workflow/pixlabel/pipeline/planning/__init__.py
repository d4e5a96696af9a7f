"""Turns a configuration into tasks for Snakemake. It runs at every start, so it imports no numerical code."""
