"""wasteful.py CASE plain|fixed: a loop that moves bytes which it need not, or its twin that does not."""

import math
import sys

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from common import print_line, wait_for_go

is_fixed = "fixed" in sys.argv
MIB = 1 << 20


def gelu():
    x = torch.ones(64 * MIB, requires_grad=True)
    seed = torch.ones_like(x)

    def step():
        x.grad = None
        if is_fixed:
            y = F.gelu(x, approximate="tanh")
        else:
            y = 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * torch.pow(x, 3))))
        y.backward(seed)

    return step


def upcast():
    logits = torch.ones(4096, 32768, dtype=torch.bfloat16)
    return lambda: F.log_softmax(logits if is_fixed else logits.float(), -1)


def repeat():
    query = torch.ones(4, 32, 1, 128, dtype=torch.float16)
    keys, values = (torch.ones(4, 8, 16384, 128, dtype=torch.float16) for _ in range(2))

    def step():
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            if is_fixed:
                return F.scaled_dot_product_attention(query, keys, values, enable_gqa=True)
            return F.scaled_dot_product_attention(query, keys.repeat_interleave(4, 1), values.repeat_interleave(4, 1))

    return step


def zeros():
    x = torch.ones(64 * MIB)
    return lambda: torch.neg(x, out=torch.empty_like(x) if is_fixed else torch.zeros_like(x))


wait_for_go()
torch.set_default_device("cuda")
one_step = globals()[sys.argv[1]]()
counter = torch.zeros(())
for _ in range(30):
    one_step()
    counter += 1
print_line("wasteful", steps=int(counter))
