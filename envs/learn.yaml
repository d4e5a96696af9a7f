# Features, training and labelling.
channels: [conda-forge]
dependencies:
  - python>=3.11
  - filelock>=3.16
  - h5py>=3.11
  - imagecodecs>=2024.6.1
  - libopencv=*=headless* # cluster nodes have no libGL
  - numba>=0.64,<0.69
  - nibabel>=5.3
  - numpy>=2.4.5
  - onnxruntime>=1.20
  - pillow>=10.4
  - py-opencv>=4.10
  - pydantic>=2.11
  - pydicom>=3.0.1
  - rasterio>=1.4.3
  - scikit-image>=0.26
  - scikit-learn>=1.5
  - scipy>=1.15
  - threadpoolctl>=3.5
  - sqlite>=3.46 # GDAL asks for any, and an old one overwrites the library that it needs
  - tifffile>=2024.8.10
  - tqdm>=4.66
  - zarr>=3.1
  - pip
  - pip: ["czifile>=2019.7.2.3,<2026", liffile>=2026.2.16, nd2>=0.10] # conda-forge lacks the first two
