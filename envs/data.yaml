# Downloading and checking datasets.
channels: [conda-forge]
dependencies:
  - python>=3.11
  - imagecodecs>=2024.6.1
  - libopencv=*=headless* # cluster nodes have no libGL
  - numba>=0.64,<0.69
  - numpy>=2.4.5
  - pillow>=10.4
  - platformdirs>=4
  - pooch>=1.8
  - py-opencv>=4.10
  - pycocotools>=2.0.8
  - pydantic>=2.11
  - tifffile>=2024.8.10
  - tqdm>=4.66
