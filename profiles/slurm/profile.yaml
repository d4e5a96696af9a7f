# docs/cluster.md says what to change for your site.
executor: slurm
jobs: 100 # in the queue at once
local-cores: 2
latency-wait: 60 # for shared file systems
retries: 2 # memory and runtime grow with each attempt
show-failed-logs: true

# One submission asks for no more than the smallest node has. Put numbers here to choose otherwise.
__use_yte__: true
__definitions__:
  - import re, subprocess
  - |
    def smallest_node(field, at_most):
        listed = subprocess.getoutput(f"sinfo --noheader --format=%{field}")
        return min([at_most, *map(int, re.findall(r"(?m)^\d+", listed))])
cores: ?smallest_node("c", 24)
resources:
  mem_mb: ?smallest_node("m", 64000)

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
