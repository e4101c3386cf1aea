"""wasteful.py CASE plain|fixed: a loop that moves bytes which it need not, or its twin that does not.

The last three cases waste nothing, and have no twin.
"""

import math
import sys

import torch
import torch._dynamo  # the optimizer would import it later, with the GPU waiting
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from common import print_line, wait_for_go

is_fixed = "fixed" in sys.argv
MIB = 1 << 20
STEPS = 30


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


def cache():
    """One token a step, whose keys and values join those before."""
    query = token = torch.ones(4, 8, 1, 128, dtype=torch.float16)
    length = 16384
    caches = [torch.ones(4, 8, length + (STEPS if is_fixed else 0), 128, dtype=torch.float16) for _ in range(2)]

    def step():
        nonlocal length
        length += 1
        for index, old in enumerate(caches):
            if is_fixed:
                old[:, :, length - 1:length] = token
            else:
                caches[index] = torch.cat([old, token], dim=2)
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            return F.scaled_dot_product_attention(query, *(each[:, :, :length] for each in caches))

    return step


def optimizer():
    weights = [torch.ones(size * MIB, requires_grad=True) for size in (32, 16, 16, 8, 4)]
    for each in weights:
        each.grad = torch.randn_like(each)
    return torch.optim.AdamW(weights, fused=is_fixed or None).step


def gemm():
    a, b = (torch.randn(8192, 8192, dtype=torch.bfloat16) for _ in range(2))
    return lambda: a @ b


def attention():
    query, keys, values = (torch.randn(8, 16, 4096, 128, dtype=torch.bfloat16) for _ in range(3))

    def step():
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            return F.scaled_dot_product_attention(query, keys, values)

    return step


def stream():
    a, b = torch.randn(64 * MIB), torch.randn(64 * MIB)
    return lambda: a + b


wait_for_go()
torch.set_default_device("cuda")
one_step = globals()[sys.argv[1]]()
counter = torch.zeros(())
for _ in range(STEPS):
    one_step()
    counter += 1
print_line("wasteful", steps=int(counter))
