# What `snakemake --cores 16` builds when no --configfile is given: three methods on the synthetic demo.
# docs/configuration.md lists every key.

# datasets:
#   mine:
#     images: photos
#     masks: masks

experiments:
  demo_local_global: {dataset: demo, method: local_global}
  demo_textonboost: {dataset: demo, method: textonboost}
  demo_combined: {dataset: demo, method: combined}
