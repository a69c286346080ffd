import pytest
import torch


@pytest.fixture(autouse=True, scope="package")
def one_torch_thread():
    """The networks are tiny, and on a busy machine threads mostly wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
