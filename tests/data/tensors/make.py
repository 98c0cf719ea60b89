"""Write these files with real PyTorch. Each `same-*.pt` holds the values 45, 72, 0, 3."""

from pathlib import Path

import torch

HERE = Path(__file__).parent
values = torch.tensor([45, 72, 0, 3])
wide = torch.full((5, 3), -1)
wide[1:, 2] = values

for name in ("int64", "int32", "int16", "int8", "uint8", "uint32"):
    torch.save(values.to(getattr(torch, name)), HERE / f"same-{name}.pt")
torch.save(wide[1:, 2], HERE / "same-strided.pt")
torch.save(values[None], HERE / "same-row.pt")
torch.save(torch.nn.Parameter(values, requires_grad=False), HERE / "same-parameter.pt")
torch.save(values, HERE / "same-protocol-5.pt", pickle_protocol=5)
torch.save(torch.tensor([[1, 0, 3, 2], [72, 45, 3, 0]]).T, HERE / "same-pairs.pt")
noted = values.clone()
noted.note = 1
torch.save(noted, HERE / "same-attribute.pt")
torch.save(values.float(), HERE / "float.pt")
torch.save({"group_list": values}, HERE / "dict.pt")
torch.save(values, HERE / "legacy.pt", _use_new_zipfile_serialization=False)
torch.serialization.set_crc32_options(False)
torch.save(values, HERE / "same-no-crc.pt")
