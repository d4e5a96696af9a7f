# docs/cluster.md says what to change for your site.
executor: slurm
jobs: 100 # in the queue at once
local-cores: 2
latency-wait: 60 # for shared file systems
retries: 2 # memory and runtime grow with each attempt
show-failed-logs: true

# One submission asks for no more than the node with the most memory has. Put numbers here to choose otherwise.
__use_yte__: true
__definitions__:
  - import re, subprocess
  - |
    listed = subprocess.getoutput("sinfo --noheader --Node --format='%m %c %P'")
    nodes = re.findall(r"(?m)^(\d+)\+? (\d+)\+? \S*?(\*?)$", listed)  # a * marks the default partition
    _, memory, cores = max(((star, int(mb), int(cpus)) for mb, cpus, star in nodes), default=("", 64000, 24))
cores: ?min(cores, 24)
resources:
  mem_mb: ?memory

# Steps that follow each other closely share a submission, and so do a few shards.
groups:
  - features=features
  - vocabulary=vocabulary
  - encode=encode
  - train=fit
  - calibrate=fit
  - infer=infer
  - consistency=infer
group-components: [features=3, vocabulary=3, encode=3, infer=3]

# default-resources:
#   slurm_account: my_project
#   slurm_partition: my_partition
