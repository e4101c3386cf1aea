"""model.py STEPS: trains two layers that share one kernel. Comments name the lines for the tests."""

import sys
from concurrent.futures import ThreadPoolExecutor

import torch

import cuda
from cuda.torch_backend import nvtx_range, start


class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(cuda.WORDS))

    def forward(self, x):
        return x * self.weight  # scale


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.h = torch.nn.ModuleList([Scale(), Scale()])

    def forward(self, x):
        for layer in self.h:
            x = layer(x)
        return x


def train(steps):
    model = Net()
    calls = []
    model.h[0].register_forward_hook(lambda *_: calls.append(1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    x = torch.ones(cuda.WORDS)  # input
    seed = torch.ones(cuda.WORDS)
    # On a GPU, autograd runs on a thread of its own, away from the script's frames and ranges.
    with ThreadPoolExecutor(1) as autograd:
        for _ in range(steps):
            with nvtx_range("step"):
                optimizer.zero_grad()
                with nvtx_range("forward"):
                    out = model(x)
                with nvtx_range("backward"):
                    autograd.submit(out.backward, seed).result()
                optimizer.step()  # optimizer
    print(len(calls), cuda.first_word(model.h[0].weight.data_ptr()))


start()
train(int(sys.argv[1]))
