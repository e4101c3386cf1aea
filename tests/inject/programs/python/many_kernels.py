"""many_kernels.py STEPS [TWIST]: a step of 30 large kernels and 6 tiny ones. Comments name lines."""

import sys
import time

import cuda

steps, twist = int(sys.argv[1]), sys.argv[2:]
WORDS, TINY_WORDS, CACHED_WORDS = 32768, 8, 4096
REPEATS = 600
cuda.start()
left, right, total = (cuda.allocate(3 * WORDS) for _ in range(3))
tiny = cuda.allocate(TINY_WORDS)
for array in (left, right):
    cuda.launch("fill", array, 3 * WORDS, 1, blocks=1)
if twist == ["graph"]:
    cuda.launch("add_three", left, right, left, total, WORDS)
    with cuda.capture() as replay:
        cuda.launch("add_three", left, right, left, total, WORDS)  # captured


def layers(step):
    for layer in range(29):
        cuda.launch("add", left, right, total, WORDS, blocks=2**(layer % 15) * (3 if layer < 15 else 5))  # layers
    # Like padding, its last argument is new each time and changes nothing.
    cuda.launch("fill", total, WORDS, step, blocks=2)  # seeded
    for blocks in (1, 2, 4, 8, 16, 32):
        cuda.launch("bump", tiny, TINY_WORDS, blocks=blocks)  # tiny
    if twist == ["uneven"]:
        cuda.launch("bump", total, CACHED_WORDS, blocks=64)  # once
        for _ in range(REPEATS):
            cuda.launch("bump", total, CACHED_WORDS, blocks=64)  # repeated
    if twist == ["graph"]:
        replay()
    if twist == ["growing"]:
        cuda.launch("bump", total, WORDS + 256 * step, blocks=128 + step)  # growing
    if twist == ["swelling"]:
        cuda.launch("bump", total, WORDS + 256 * step, blocks=128)  # swelling


for step in range(steps):
    layers(step)  # first loop
    if twist == ["swelling"]:
        time.sleep(0.01)  # so that times arrive while it runs
if twist == ["again"]:
    for step in range(steps):
        layers(step)  # second loop
    cuda.launch("bump_first", left, WORDS)  # afterwards
print(cuda.first_word(tiny))
