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
