"""lines.py STEPS: two lines that share a kernel, a copy, a thread and a graph. Comments name the lines."""

import sys
import threading

import cuda

cuda.start()
x = cuda.allocate()  # x
y = cuda.allocate()  # y
z = cuda.allocate()  # z
for array in (x, y, z):
    cuda.launch("fill", array, cuda.WORDS, 1)  # fill


class Größe:
    def sum(self):
        cuda.launch("add", x, y, z, cuda.WORDS)  # two inputs
        yield
        cuda.launch("add", x, x, z, cuda.WORDS)  # one input


def step():
    list(map(bool, Größe().sum()))
    cuda.copy(y, z)  # copy
    replay()  # replay


cuda.launch("bump", x, cuda.WORDS)
with cuda.capture() as replay:
    cuda.launch("bump", x, cuda.WORDS)  # captured first
    cuda.launch("bump", y, cuda.WORDS)  # captured second
for _ in range(int(sys.argv[1])):
    step()
worker = threading.Thread(target=lambda: cuda.launch("fill", z, cuda.WORDS, 7))  # thread
worker.start()
worker.join()
print(cuda.first_word(x), cuda.first_word(z))
