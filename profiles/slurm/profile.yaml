# docs/cluster.md says what to change for your site.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60 # for shared file systems
retries: 2 # memory and runtime grow with each attempt
show-failed-logs: true

# default-resources:
#   slurm_account: my_project
#   slurm_partition: my_partition
