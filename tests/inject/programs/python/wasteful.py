"""wasteful.py CASE [fixed]: a loop that moves bytes which it need not, or its twin that does not."""

import sys

import cuda

WORDS = cuda.WORDS
SMALL = 512
is_fixed = "fixed" in sys.argv
cuda.start()
a, b, c, temporary, out, other = (cuda.allocate() for _ in range(6))
wide = cuda.allocate(2 * WORDS)
tiny = [cuda.allocate(SMALL) for _ in range(3)]


def fuse():
    if is_fixed:
        cuda.launch("add_three", a, b, c, out, WORDS)
        return
    cuda.launch("add", a, b, temporary, WORDS)
    cuda.launch("add", temporary, c, out, WORDS)


def kept():
    fuse()
    cuda.first_word(temporary)


def cached():
    cuda.launch("add", tiny[0], tiny[0], tiny[1], SMALL)
    cuda.launch("add", tiny[1], tiny[1], tiny[2], SMALL)


def copy():
    if not is_fixed:
        cuda.copy(temporary, a)
    cuda.first_word(a if is_fixed else temporary)
    cuda.launch("add", a if is_fixed else temporary, b, out, WORDS)


def upcast():
    if is_fixed:
        cuda.launch("bump", a, WORDS)
        return
    cuda.launch("widen", a, wide, WORDS)
    cuda.launch("bump", wide, 2 * WORDS)


def unread():
    if not is_fixed:
        cuda.launch("fill", out, WORDS, 0)
    cuda.launch("add", a, b, out, WORDS)


def mostly_unchanged():
    cuda.launch("bump_first", a, 1 if is_fixed else WORDS)


for _ in range(30):
    globals()[sys.argv[1]]()
    cuda.launch("bump", other, WORDS)  # other work
print(cuda.first_word(other))
