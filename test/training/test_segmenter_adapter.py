import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from girsdf_ros.core.networks.building import _adapted
from tools.fit_segmenter.network import SIDE, adapt
from tools.fit_segmenter.piles import NOTHING, lay_table
from tools.fit_segmenter.render import render
from tools.fit_segmenter.variation import varied


def test_a_build_gets_the_weights_that_fitting_used(tmp_path):
    torch.manual_seed(0)
    layer = torch.nn.Linear(5, 3)
    model = torch.nn.ModuleDict({"mask_decoder": torch.nn.ModuleDict({"transformer": layer})})
    published = {name: tensor.numpy().copy() for name, tensor in model.state_dict().items()}
    adapter = {
        name: torch.nn.init.normal_(tensor).detach() for name, tensor in adapt(model).items()
    }
    save_file(adapter, tmp_path / "adapter")
    name = "mask_decoder.transformer.weight"
    built = _adapted(dict(published), tmp_path / "adapter")[name]
    assert built == pytest.approx(layer.weight.detach().numpy(), abs=1e-5)
    assert np.abs(built - published[name]).max() > 1


@pytest.mark.parametrize("seed", range(3))
def test_a_rendered_table_has_an_id_for_each_pixel_and_shows_objects(seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    photos = [rng.integers(0, 256, (480, 640, 3), np.uint8)]
    image, ids = varied(*render(lay_table(rng), photos, rng), 1.12, rng)
    assert image.shape == (3, SIDE, SIDE)
    assert ids.shape == (SIDE, SIDE)
    assert (ids == NOTHING).any()
    assert (ids > NOTHING).any()
