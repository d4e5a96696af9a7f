"""What every layer uses: windows, grids, tiling, threads, the parts' protocols, and errors."""
