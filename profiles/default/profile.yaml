# Snakemake loads this by itself, also beside another profile.

# A job's folder is named by a hash of its code, settings and inputs, so no other trigger is needed.
rerun-triggers: mtime
# The workflow takes a lock of the operating system instead, which a killed run does not leave behind.
nolock: true
rerun-incomplete: true
# The default solver would start a process for each scheduling decision.
scheduler: greedy
# Reasons would be lists of hashes: a job runs because its folder is not finished.
quiet: [reason, host]

# Snakemake loads `--configfile` before the Snakefile, so only this can say in time what is wrong with it.
__use_yte__: true
__definitions__:
  - import importlib.util, os, runpy
  - |
    if package := importlib.util.find_spec("pixlabel"):
        check = os.path.join(package.submodule_search_locations[0], "config", "file_check.py")
        if os.path.exists(check):
            runpy.run_path(check, run_name="__main__")
