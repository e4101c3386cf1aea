"""Lines and layers whose traffic is known. Comments name the lines for the tests."""

import torch

from common import print_line, wait_for_go

STEPS = 12
WORDS = 64 << 20


class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(WORDS, device="cuda"))

    def forward(self, x):
        return x * self.weight  # scale


wait_for_go()
model = torch.nn.Sequential(Scale(), Scale())
x, y, seed = (torch.ones(WORDS, device="cuda") for _ in range(3))
graph = torch.cuda.CUDAGraph()
torch.neg(x)
with torch.cuda.graph(graph):
    captured = torch.neg(x)  # captured
for _ in range(STEPS):
    two = x + y  # two inputs
    one = x + x  # one input
    graph.replay()
    model.zero_grad()
    out = model(x)
    with torch.cuda.nvtx.range("backward"):
        out.backward(seed)
total = two[0] + one[0] + captured[0] + model[0].weight.grad[0]
print_line("known_lines", steps=STEPS, bytes=4 * WORDS, result=int(total))
