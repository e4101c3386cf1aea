"""What each kernel of samples/patterns must move, worked out from the sizes that it prints.

A figure is exact, or a (low, high) pair where only bounds follow. A ledger line that is not named is zero.
"""

from dataclasses import dataclass, field

FLOAT = 4
SECTOR = 32
WARP = 32
CODE = 32 * 1024  # more than any of these kernels' instructions and arguments

# How re-reads divide between the caches depends on timing; only the sum follows from arithmetic. A sector that came
# as the other half of a 64 B fetch and is asked for later counts in both of the last two.
REUSE = ("l1", "between-l1-and-l2", "l2-hits", "fetch-granularity")
# The same holds for where stores to one sector merge.
MERGING = ("between-l1-and-l2", "merged-in-l2")


@dataclass
class Traffic:
    dram_read: object  # without instructions
    stored: object  # reaches DRAM during the kernel or after it
    read: dict = field(default_factory=dict)
    write: dict = field(default_factory=dict)


def streaming(read, stored, **more_reads):
    lines = {"requested": read} | {cause.replace("_", "-"): size for cause, size in more_reads.items()}
    return Traffic(sum(lines.values()), stored, lines, {"requested": stored})


def strided(n, sector_bytes_each, unasked_bytes_each=0):
    """Each thread reads a float and stores one."""
    wasted = (sector_bytes_each - FLOAT) * n
    return streaming(FLOAT * n, FLOAT * n, uncoalesced=wasted, fetch_granularity=unasked_bytes_each * n)


def reusing(requested, distinct, stored, uncoalesced=0):
    read = {"requested": requested, "uncoalesced": uncoalesced, REUSE: distinct - requested - uncoalesced}
    return Traffic(distinct, stored, read, {"requested": stored})


def one_float_a_store(loaded, stores, stored):
    """Each store sends a whole sector for one float, and L2 may have to fill that sector from DRAM.

    A sector that L2 writes back before its last float has come is written again.
    """
    sent = SECTOR * stores
    write = {"requested": FLOAT * stores, "uncoalesced": sent - FLOAT * stores, MERGING: stored - sent}
    return Traffic((loaded, loaded + sent), (stored, sent), {"requested": loaded, "ecc-fill": (0, sent)}, write)


def rereading(requested, fewest_hits, most_hits):
    read = {"requested": requested, ("between-l1-and-l2", "l2-hits"): (-most_hits, -fewest_hits)}
    return Traffic((requested - most_hits, requested - fewest_hits), 0, read)


def table_between_batches(table_bytes, batches_bytes, rounds, kept_at_least):
    reread = (rounds - 1) * table_bytes
    return rereading(rounds * table_bytes + batches_bytes, kept_at_least * reread, reread)


def matmul_naive(n, **_):
    """In each step a warp loads 32 floats of b, and one float of a, which counts once and takes a whole sector."""
    steps = n**3 / WARP
    return reusing((WARP + 1) * FLOAT * steps, 2 * FLOAT * n**2, FLOAT * n**2, uncoalesced=(SECTOR - FLOAT) * steps)


def scatter_add(n, **_):
    size = FLOAT * n
    return Traffic(2 * size, size, {"requested": size, "atomics": size}, {"atomics": size})


def histogram_global(n, bins, **_):
    counts = FLOAT * bins
    write = {"atomics": SECTOR * n, "merged-in-l2": counts - SECTOR * n}
    return Traffic(FLOAT * n + counts, counts, {"requested": FLOAT * n, "atomics": counts}, write)


def local_array(n, private_floats, **_):
    """Threads that run later reuse the local memory of earlier ones, and L1 may keep some of it to itself."""
    size, private = FLOAT * n, FLOAT * private_floats * n
    read = {"requested": size, "local-memory": private, REUSE: (-private, 0)}
    write = {"requested": size, "local-memory": (size, private), MERGING: (-private, 0)}
    return Traffic((size, size + private), (size, size + private), read, write)


def constant_table(n, table_bytes, **_):
    return Traffic(table_bytes, FLOAT * n, {"instructions-and-constants": table_bytes}, {"requested": FLOAT * n})


PATTERNS = {
    "stream": lambda n, **_: strided(n, FLOAT),
    "stride_2": lambda n, **_: strided(n, 2 * FLOAT),
    "stride_8": lambda n, **_: strided(n, SECTOR),
    "stride_16": lambda n, **_: strided(n, SECTOR, SECTOR),
    "half_records": lambda n, **_: strided(n, FLOAT, FLOAT),
    "packed_records": lambda n, **_: strided(n, FLOAT),
    "gather": lambda n, **_: streaming(8 * n, FLOAT * n, uncoalesced=28 * n, fetch_granularity=SECTOR * n),
    "partial_writes": lambda n, **_: one_float_a_store(0, n, SECTOR * n),
    "full_writes": lambda n, **_: streaming(0, FLOAT * n),
    "transpose_naive": lambda n, **_: one_float_a_store(FLOAT * n**2, n**2, FLOAT * n**2),
    "transpose_tiled": lambda n, **_: strided(n**2, FLOAT),
    "matmul_naive": matmul_naive,
    "matmul_tiled": lambda n, tile, **_: reusing(2 * FLOAT * n**3 / tile, 2 * FLOAT * n**2, FLOAT * n**2),
    # A warp's two shifted loads each touch a fifth sector.
    "stencil": lambda n, **_: reusing(3 * FLOAT * n, FLOAT * n, FLOAT * n, uncoalesced=2 * SECTOR * n / WARP),
    "reduction": lambda n, blocks, **_: one_float_a_store(FLOAT * n, blocks, FLOAT * blocks),
    "scatter_add": scatter_add,
    "histogram_global": histogram_global,
    "histogram_shared": lambda n, bins, histograms, **_: streaming(FLOAT * n, FLOAT * bins * histograms),
    "local_array": local_array,
    "register_array": lambda n, **_: strided(n, FLOAT),
    "reread_small": lambda bytes, **_: rereading(2 * bytes, bytes, bytes),
    "reread_near": lambda bytes, **_: rereading(2 * bytes, 0, bytes),
    "reread_large": lambda bytes, **_: rereading(2 * bytes, 0, bytes / 4),  # L2 holds a quarter of it
    "reread_chunked": lambda bytes, **_: rereading(2 * bytes, bytes, bytes),
    "table_evicted": lambda checksum, **sizes: table_between_batches(**sizes, kept_at_least=0),
    "table_persisting": lambda checksum, **sizes: table_between_batches(**sizes, kept_at_least=0.5),
    "constant_table": constant_table,
    "zero_copy": lambda n, **_: streaming(2 * FLOAT * n, FLOAT * n, host_or_peer=-FLOAT * n),
}
