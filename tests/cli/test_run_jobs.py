"""Jobs under real Open MPI and MPICH, and under the variables of other launchers. Profiles here are synthetic."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from run_output import messages, ranks_by_run, runs, summaries

FORMS = ["wrapper outside", "wrapper inside", "bare variable"]
# Addresses of the loopback interface, which launchers take for other hosts.
TWO_HOSTS = "127.0.0.2:2,127.0.0.3:2"


class Mpi:
    def __init__(self, flavour, ssh):
        self.is_open_mpi = flavour == "openmpi"
        self.program = shutil.which(f"mpirun.{flavour}")
        self.ssh = ssh
        if not self.program:
            pytest.skip(f"mpirun.{flavour} is not installed")

    def command(self, ranks=4, remote=False):
        if self.is_open_mpi:
            words = ["--oversubscribe", "--mca", "oob_tcp_if_include", "lo"]
            words += ["--allow-run-as-root"] * (os.geteuid() == 0)
            far = ["--mca", "plm_rsh_agent", self.ssh, "--mca", "rtc", "^hwloc", "--host", TWO_HOSTS]
        else:
            words = ["-localhost", "127.0.0.1"]
            far = ["-launcher", "ssh", "-launcher-exec", self.ssh, "-genvnone", "-hosts", TWO_HOSTS]
        return [self.program, *words, *(far if remote else []), "-np", ranks]

    def export(self, name, value):
        return ["-x", f"{name}={value}"] if self.is_open_mpi else ["-env", name, value]


@pytest.fixture
def launcher_for(source_dir):
    return lambda flavour: Mpi(flavour, source_dir / "tests" / "cli" / "programs" / "local_ssh")


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request, launcher_for):
    return launcher_for(request.param)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "dramlens-out"


@pytest.fixture
def ssh_log(tmp_path, clean_env):
    clean_env["LOCAL_SSH_LOG"] = str(tmp_path / "ssh.log")
    return tmp_path / "ssh.log"


@pytest.fixture
def launch(mpi, prefix, synthetic, run_program):
    def job(form, *steps, option=("mode", "live"), remote=False, status=0):
        wrapper = [prefix.command, "run", f"--{option[0]}", option[1], "--"]
        mpirun = mpi.command(remote=remote)
        variables = mpi.export("CUDA_INJECTION64_PATH", "libdramlens.so")
        variables += mpi.export(f"DRAMLENS_{option[0].upper()}", option[1])
        start = dict(zip(FORMS, [wrapper + mpirun, mpirun + wrapper, mpirun + variables]))[form]
        return run_program(*start, synthetic, *steps, status=status)

    return job


@pytest.mark.parametrize("remote", [False, True], ids=["one host", "two hosts"])
@pytest.mark.parametrize("form", FORMS)
def test_each_job_is_one_run_with_one_report(launch, output, ssh_log, form, remote):
    for place in ("first", "second"):
        assert summaries(launch(form, f"meet:{place}:4", remote=remote)) == 1
    assert ranks_by_run(output) == [[0, 1, 2, 3]] * 2
    assert {(row["world_size"], row["mode"]) for run in runs(output) for row in run} == {(4, "live")}
    assert (output / "report.html").is_file()
    assert ssh_log.exists() == remote


@pytest.mark.parametrize("form", FORMS)
def test_ranks_picks_who_is_profiled(launch, output, form):
    assert summaries(launch(form, "meet:here:4", option=("ranks", "1,3,9"))) == 1
    assert ranks_by_run(output) == [[1, 3]]


def test_a_killed_rank_leaves_a_report(launch, output):
    result = launch("wrapper outside", "meet:here:4", "kill:2", "meet:never:5", status=None)
    assert result.returncode != 0
    assert (summaries(result), ranks_by_run(output)) == (1, [[0, 1, 2, 3]])


def test_a_job_without_gpu_use_says_so_once(mpi, prefix, run_program, synthetic):
    unprofiled = ["env", "-u", "CUDA_INJECTION64_PATH", synthetic, "meet:here:4"]
    [message] = messages(run_program(*mpi.command(), prefix.command, "run", "--", *unprofiled))
    assert "nothing was profiled" in message


def test_an_unwritable_folder_is_said_once_for_the_job(launch, tmp_path):
    (tmp_path / "file").touch()
    assert len(messages(launch("wrapper inside", option=("output", "file/out")))) == 1


def test_a_folder_for_each_rank_gets_a_report_each(launch, tmp_path):
    assert summaries(launch("wrapper inside", option=("output", "out-%p"))) == 4
    assert sorted(ranks_by_run(folder) for folder in tmp_path.glob("out-*")) == [[[rank]] for rank in range(4)]


def test_two_runs_inside_one_job_stay_apart(mpi, prefix, run_program, synthetic, output):
    script = '"$0" run -- "$1" meet:first:2; "$0" run -- "$1" meet:second:2'
    assert summaries(run_program(*mpi.command(ranks=2), "sh", "-c", script, prefix.command, synthetic)) == 2
    assert ranks_by_run(output) == [[0, 1], [0, 1]]


def test_every_program_of_an_open_mpi_job_is_profiled(launcher_for, profile, synthetic, output, ssh_log):
    mpirun = launcher_for("openmpi").command(ranks=2, remote=True)
    profile("--", *mpirun, "-x", "MINE=1", synthetic, ":", "--host", TWO_HOSTS, "-np", "2", synthetic)
    assert ranks_by_run(output) == [[0, 1, 2, 3]]


@pytest.mark.parametrize("by_flag", [True, False])
def test_open_mpis_own_variable_list_is_kept(launcher_for, profile, synthetic, output, ssh_log, by_flag):
    mpirun = launcher_for("openmpi").command(remote=True) + ["--mca", "mca_base_env_list", "MINE=kept"] * by_flag
    env = {} if by_flag else {"OMPI_MCA_mca_base_env_list": "MINE=kept"}
    assert profile("--", *mpirun, synthetic, "run:echo $MINE", env=env).stdout == "kept\n" * 4
    assert ranks_by_run(output) == [[0, 1, 2, 3]]


@pytest.mark.parametrize("delimiter", [";", ","])
def test_the_list_in_open_mpis_parameter_file_is_kept(launcher_for, profile, synthetic, output, ssh_log, delimiter):
    home = output.parent / "home"
    (home / ".openmpi").mkdir(parents=True)
    parameters = f"mca_base_env_list_delimiter = {delimiter}\nmca_base_env_list = MINE=a:b{delimiter}MORE=c\n"
    (home / ".openmpi" / "mca-params.conf").write_text(parameters)
    mpirun = launcher_for("openmpi").command(remote=True)
    assert profile("--", *mpirun, synthetic, "run:echo $MINE $MORE", env={"HOME": str(home)}).stdout == "a:b c\n" * 4
    assert ranks_by_run(output) == [[0, 1, 2, 3]]


@pytest.fixture
def deepspeed(source_dir, tmp_path, clean_env):
    clean_env["HOME"] = str(tmp_path / "home")
    (tmp_path / "home").mkdir()
    return source_dir / "tests" / "cli" / "programs" / "deepspeed"


@pytest.mark.parametrize("own_name", [None, "my_variables"])
def test_deepspeeds_ranks_get_our_variables_and_the_users(profile, deepspeed, synthetic, tmp_path, output, own_name):
    (tmp_path / "home" / (own_name or ".deepspeed_env")).write_text("A=home\nB=home")
    (tmp_path / (own_name or ".deepspeed_env")).write_text("B=here\n")
    env = {"DS_ENV_FILE": own_name} if own_name else {}
    result = profile("--mode", "live", "--", deepspeed, synthetic, "run:echo $A $B", env=env)
    assert result.stdout == "home here\n" * 2
    assert ranks_by_run(output) == [[0, 1]]
    assert {row["mode"] for row in runs(output)[0]} == {"live"}


def test_a_value_that_deepspeed_would_hand_to_a_shell_is_held_back(profile, deepspeed, synthetic, tmp_path):
    result = profile("-k", "regex:$(touch ran)", "--", deepspeed, synthetic)
    assert "DRAMLENS_KERNEL_NAME does not reach other hosts" in messages(result)[0]
    assert not (tmp_path / "ran").exists()


def torchrun_on_one_host(rank, job):
    return {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2, "TORCHELASTIC_RUN_ID": "none"}


def torchrun_on_two_hosts(rank, job):
    return {"RANK": rank, "LOCAL_RANK": 0, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 1, "MASTER_ADDR": "first-host"}


def srun(rank, job):
    return {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": job, "SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": 2}


def torchrun_in_srun(rank, job):
    return torchrun_on_two_hosts(rank, job) | srun(1 - rank, job)


def intel_mpi(rank, job):
    return {"PMI_RANK": rank, "PMI_SIZE": 2, "MPI_LOCALNRANKS": 1, "I_MPI_HYDRA_UUID": f"uuid-{job}"}


def pmix(rank, job):
    return {"PMIX_RANK": rank, "PMIX_NAMESPACE": f"job@{job}"}


@pytest.mark.parametrize("wrapped", [True, False], ids=FORMS[1:])
@pytest.mark.parametrize(
    "variables", [torchrun_on_one_host, torchrun_on_two_hosts, srun, torchrun_in_srun, intel_mpi, pmix]
)
def test_ranks_agree_by_their_variables(run_program, prefix, synthetic, output, variables, wrapped):
    start = [prefix.command, "run", "--"] if wrapped else ["env", "CUDA_INJECTION64_PATH=libdramlens.so"]

    def run_rank(rank, job):
        env = {name: str(value) for name, value in variables(rank, job).items()}
        return summaries(run_program(*start, synthetic, f"meet:job{job}:2", env=env, start_new_session=True))

    with ThreadPoolExecutor(2) as ranks:
        assert [sum(ranks.map(run_rank, [0, 1], [job] * 2)) for job in (0, 1)] == [1, 1]
    assert ranks_by_run(output) == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    "flags, env, expected",
    [
        (["--export=NONE"], {}, "--export=CUDA_INJECTION64_PATH,"),
        (["-n", "2", "--export", "A=1,B"], {}, "--export A=1,B,CUDA_INJECTION64_PATH,"),
        (["--export=ALL,A=1"], {}, "--export=ALL,A=1 true"),
        ([], {"SLURM_EXPORT_ENV": "NONE"}, "list=CUDA_INJECTION64_PATH,"),
    ],
)
def test_sruns_export_list_is_extended(profile, tmp_path, flags, env, expected):
    (tmp_path / "srun").write_text('#!/bin/sh\necho "list=$SLURM_EXPORT_ENV" "$@"\n')
    (tmp_path / "srun").chmod(0o755)
    line = profile("--", "./srun", *flags, "true", "--export=NONE", env=env).stdout
    assert expected in line
    assert line.endswith(" true --export=NONE\n")
