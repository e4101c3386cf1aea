"""dramlens doctor without a GPU: on published figures, and on the fake driver."""

import json

import pytest


@pytest.fixture
def simulated(dramlens, build_dir):
    folder = build_dir / "tests" / "fakes"
    if not (folder / "libcuda.so.1").exists():
        pytest.skip("built without CUDA 13")

    def run(*arguments, fault="", status=None, **variables):
        quirks = f"three-gpus,{fault}" if fault else "three-gpus"
        env = {"LD_LIBRARY_PATH": str(folder), "FAKE_GPU": quirks, **variables}
        return dramlens("doctor", *arguments, env=env, status=status)

    return run


def copies(simulated, fault):
    result = simulated("--format", "json", "--skip", "self-test", "--devices", "0,1", fault=fault)
    diagnosis = json.loads(result.stdout)
    return diagnosis["findings"], {(link["from"], link["to"]): link for link in diagnosis["links"]}


def test_the_published_machine_with_its_iommu_on_has_four_slow_pairs(dramlens, imports):
    result = dramlens("doctor", "--p2p-matrix", imports / "p2p-iommu-on.txt", "--format", "json", status=1)
    (finding,) = json.loads(result.stdout)["findings"]
    assert (finding["id"], finding["pairs"]) == ("p2p-slow", [[0, 1], [2, 3], [4, 5], [6, 7]])
    text = dramlens("doctor", "--p2p-matrix", imports / "p2p-iommu-on.txt", status=1).stdout
    assert "0-1, 2-3, 4-5 and 6-7" in text and "IOMMU" in text and "healthy" not in text


def test_the_published_machine_with_its_iommu_off_is_healthy(dramlens, imports):
    assert "healthy" in dramlens("doctor", "--p2p-matrix", imports / "p2p-iommu-off.txt").stdout


def test_a_file_without_a_matrix_is_refused(dramlens, imports):
    message = dramlens("doctor", "--p2p-matrix", imports / "ncu-raw.csv", status=2).stderr
    assert "P2P=Enabled" in message and "dramlens import" in message


def test_a_topology_and_nvbandwidth_are_judged_together(dramlens, imports):
    text = (imports / "synthetic-topology.txt").read_text() + (imports / "synthetic-nvbandwidth.txt").read_text()
    diagnosis = json.loads(dramlens("doctor", "-", "--format", "json", input=text, status=1).stdout)
    assert [finding["id"] for finding in diagnosis["findings"]] == ["p2p-slow", "host-slow"]
    assert diagnosis["routes"][0] == {"from": 0, "to": 1, "route": "NV4"}
    assert [link["to_host_bytes_per_second"] for link in diagnosis["host_links"]] == [26e9, 24e9, 26e9]


def test_without_a_gpu_it_says_so_with_a_remedy(dramlens):
    result = dramlens("doctor", "--format", "json", env={"CUDA_VISIBLE_DEVICES": ""}, status=1)
    diagnosis = json.loads(result.stdout)
    driver = diagnosis["checks"][0]
    assert (diagnosis["can_profile"], driver["id"], driver["status"]) == (False, "driver", "failed")
    assert driver["remedy"]


def test_every_pair_is_measured_and_only_peers_with_access_on(simulated):
    diagnosis = json.loads(simulated("--format", "json", "--skip", "self-test").stdout)
    assert [gpu["l2_bytes"] for gpu in diagnosis["gpus"]] == [64 << 10, 128 << 10, 64 << 10]
    assert diagnosis["findings"] == []
    assert len(diagnosis["links"]) == 6
    for link in diagnosis["links"]:
        peers = {link["from"], link["to"]} == {0, 1}
        assert (link["can_access"], link["off"]["intact"], link["on"]["intact"]) == (peers, True, peers or None)


def test_a_slow_direction_is_timed_and_named(simulated):
    (finding,), links = copies(simulated, "slow-peer")
    assert (finding["id"], finding["pairs"]) == ("p2p-slow", [[0, 1]])
    assert links[0, 1]["on"]["latency_ns"] < 50e6 <= links[1, 0]["on"]["latency_ns"]
    assert "ACS is unknown" in finding["text"]


def test_one_lost_byte_is_noticed(simulated):
    (finding,), links = copies(simulated, "corrupt-peer")
    assert finding["id"] == "p2p-corrupt"
    assert (links[0, 1]["on"]["intact"], links[1, 0]["on"]["intact"]) == (True, False)


def test_a_probe_that_dies_keeps_its_earlier_figures(simulated):
    (finding,), links = copies(simulated, "crashing-peer")
    assert finding["id"] == "p2p-failed"
    assert links[0, 1]["problem"] is None and "signal" in links[1, 0]["problem"]
    assert links[1, 0]["off"]["intact"]


def test_a_gpu_that_cannot_run_the_kernel_fails_the_self_test(simulated, tmp_path):
    text = simulated("--devices", "2", status=1, TMPDIR=str(tmp_path)).stdout
    assert "The test program failed" in text and "Profiling will not work" in text
    assert not list(tmp_path.iterdir())


def test_a_gpu_that_does_not_exist_is_a_bad_option(simulated):
    assert "no GPU 3" in simulated("--devices", "3", status=2).stderr
