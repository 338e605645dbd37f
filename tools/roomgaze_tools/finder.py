"""The body finder's network: MobileNetV4 (conv, small; Qin et al., 2024) under a feature pyramid."""

import torch
from torch import Tensor, nn

from roomgaze.perception.vision import maps

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# The tone curve's slope at a picture's mean level, against that of ImageNet's normalisation.
INPUT_GAIN = 4.0
# Each block: the first depthwise kernel (0 has none), the wide channels, the second kernel, the outputs.
STRIDE_16 = [(5, 192, 5, 96), *[(0, 192, 3, 96)] * 4, (3, 384, 0, 96)]
STRIDE_32 = [(3, 576, 3, 128), (5, 512, 5, 128), (0, 512, 5, 128), (0, 384, 5, 128), *[(0, 512, 3, 128)] * 2]


def layer(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    stride: int = 1,
    groups: int = 1,
    relu: bool = True,
    padded: bool = True,
) -> nn.Sequential:
    convolution = nn.Conv2d(
        inputs, outputs, kernel, stride, padded * (kernel // 2), groups=groups, bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), *[nn.ReLU(inplace=True)] * relu)


class Bottleneck(nn.Module):
    """The paper's universal inverted bottleneck."""

    def __init__(
        self, inputs: int, first: int, wide: int, second: int, outputs: int, stride: int = 1
    ) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *([layer(inputs, inputs, first, groups=inputs, relu=False)] if first else []),
            layer(inputs, wide),
            *([layer(wide, wide, second, stride, groups=wide)] if second else []),
            layer(wide, outputs, relu=False),
        )
        self._residual = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.layers(features)
        return result + features if self._residual else result


def _stage(inputs: int, blocks: list[tuple[int, int, int, int]]) -> list[nn.Module]:
    first, *others = blocks
    return [Bottleneck(inputs, *first, stride=2), *(Bottleneck(first[-1], *block) for block in others)]


class Finder(nn.Module):
    """(n, 3, height, width), with sides in multiples of 32, to (n, outputs, height / 16, width / 16)."""

    def __init__(self, outputs: int = maps.CELLS * maps.CHANNELS) -> None:
        super().__init__()
        self.stem = nn.Sequential(layer(3, 32, 3, 2), layer(32, 32, 3, 2), layer(32, 32))
        self.fine = nn.Sequential(layer(32, 96, 3, 2), layer(96, 64), *_stage(64, STRIDE_16))
        self.coarse = nn.Sequential(*_stage(96, STRIDE_32))
        self.up = nn.Sequential(layer(128, 96, relu=False), nn.Upsample(scale_factor=2))
        self.head = nn.Sequential(
            Bottleneck(96, 0, 192, 3, 96), layer(96, 192), last := nn.Conv2d(192, outputs, 1)
        )
        assert last.bias is not None
        last.bias.data.view(4, -1)[:, [maps.IS_HEAD, maps.IS_BODY]] = -4.0  # most cells are empty
        self.stem.requires_grad_(False)  # ImageNet's edges and colours serve, and training is a third faster

    def forward(self, pictures: Tensor) -> Tensor:
        fine = self.fine(self.stem.eval()(pictures))
        output: Tensor = self.head(fine + self.up(self.coarse(fine)))
        return output

    @torch.no_grad()
    def load_imagenet(self) -> None:
        """Download the backbone's weights, and adapt its first layer to BGR on the hub's tone curve."""
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        parts = ["conv", "dw_start.conv", "pw_exp.conv", "dw_mid.conv", "pw_proj.conv"]
        blocks = [f"blocks.{stage}.{block}" for stage in range(4) for block in range(6)]
        names = [
            name for block in blocks for part in parts if f"{(name := f'{block}.{part}')}.weight" in weights
        ]
        backbone = [module for stage in (self.stem, self.fine, self.coarse) for module in stage.modules()]
        convolutions = (module for module in backbone if isinstance(module, nn.Conv2d))
        norms = (module for module in backbone if isinstance(module, nn.BatchNorm2d))
        weights["conv_stem.weight"] = INPUT_GAIN * weights["conv_stem.weight"].flip(1)
        for name, convolution, norm in zip(["conv_stem", *names], convolutions, norms, strict=True):
            convolution.weight.copy_(weights[f"{name}.weight"])
            prefix = name.rpartition("conv")[0] + ("bn" if "_" in name.removesuffix("_stem") else "bn1")
            norm.load_state_dict({key: weights[f"{prefix}.{key}"] for key in norm.state_dict()})
