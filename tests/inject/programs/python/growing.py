"""growing.py FIRST END STRIDE: adds arrays of each of those numbers of blocks, and then one more from another line."""

import sys

import cuda

BLOCK_WORDS = 1024

sizes = range(*map(int, sys.argv[1:]))
cuda.start()
arrays = [cuda.allocate((sizes[-1] + 1) * BLOCK_WORDS) for _ in range(3)]
for blocks in sizes:
    cuda.launch("add", *arrays, blocks * BLOCK_WORDS, blocks=blocks)
cuda.launch("add", *arrays, (sizes[-1] + 1) * BLOCK_WORDS, blocks=sizes[-1] + 1)
print(cuda.first_word(arrays[2]))
