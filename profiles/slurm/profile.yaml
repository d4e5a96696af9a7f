# docs/cluster.md says what to change for your site.
executor: slurm
jobs: 100 # in the queue at once
cores: 24 # for one submission: at most a node's
local-cores: 2
latency-wait: 60 # for shared file systems
retries: 2 # memory and runtime grow with each attempt
show-failed-logs: true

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
