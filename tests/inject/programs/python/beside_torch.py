"""What a program does with PyTorch must work as before. Its tensors are small, and so stay on the host."""

import multiprocessing
import sys

import torch
import torch.utils.checkpoint

import cuda


def in_child(results):
    results.put(torch.ones(4).cumsum(0).tolist())


def compiled_graphs(model, x):
    graphs = []

    def backend(graph, inputs):
        graphs.append([node.name for node in graph.graph.nodes])
        return graph

    torch.compile(model, backend=backend)(x).sum().backward()
    return graphs


def profiled_operators(model, x):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profiler:
        model(x).sum().backward()
    return sorted((event.key, event.count) for event in profiler.key_averages())


torch.manual_seed(0)
torch.set_num_threads(1)
cuda.start()
cuda.launch("fill", cuda.allocate(), cuda.WORDS, 1)
model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.ReLU(), torch.nn.Linear(8, 2))
optimizer = torch.optim.AdamW(model.parameters())
x = torch.randn(4, 8)
for _ in range(3):
    torch.utils.checkpoint.checkpoint(model, x, use_reentrant=False).square().sum().backward()
    optimizer.step()
print(model(x).sum().item(), compiled_graphs(model, x), profiled_operators(model, x))
forking = multiprocessing.get_context("fork")
results = forking.SimpleQueue()
child = forking.Process(target=in_child, args=(results,))
child.start()
print(results.get(), sys.getprofile(), sys.gettrace(), sys.getrefcount(model))
child.join()
