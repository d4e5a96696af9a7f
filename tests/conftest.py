import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from pixlabel.core import devices

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module", autouse=True)
def one_blas_thread(request):
    """Its idle threads would spin and slow the other workers. The API must see to this itself."""
    with threadpool_limits(None if request.path.parent.name == "api" else 1):
        yield


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def gpu(monkeypatch):
    """A real one if there is one. Otherwise its code runs with PyTorch on the CPU."""
    torch = pytest.importorskip("torch")
    if not devices.has_gpu():
        monkeypatch.setattr(devices, "has_gpu", lambda: True)
        for module in ("features.transformer.torch_layers", "learn.unet.torch_layers", "learn.unet.descent"):
            monkeypatch.setattr(f"pixlabel.{module}.placement", lambda: (torch.device("cpu"), torch.bfloat16))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param
