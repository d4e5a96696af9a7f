"""Progress bars."""

from tqdm import tqdm


class Progress(tqdm):
    monitor_interval = 0  # its thread would outlive the bar, and rule out worker processes
