"""The recipes for several machines, against stand-ins, and daemons of our own on loopback."""

import contextlib
import getpass
import os
import shlex
import shutil
import signal
import socket
import subprocess
import time

import pytest

from paths import PIXTALLY, ROOT

RECIPES = ROOT / "tools" / "recipes"
WORK = ["equalize", "then", "max-pool", "my scans", "--recursive"]
OUTPUT = "out/{dir}/{stem}.{ext}"
ENV = {**os.environ, "PIXTALLY": str(PIXTALLY), "PATH": os.environ["PATH"] + ":/usr/sbin"}


@pytest.fixture
def expected(pixtally, picture, tree):
    for n in range(60):
        picture(f"my scans/d{n % 3}/it's {n}.png", (32, 32))
    pixtally(*WORK, "-o", "single/")
    return tree("single")


def need(*programs):
    missing = [name for name in programs if not shutil.which(name, path=ENV["PATH"])]
    if missing:
        pytest.skip(f"needs {', '.join(missing)}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def start(tmp_path):
    """Starts a process that ends with the test."""
    processes = []

    def run(name, *arguments, env=ENV):
        line = [shutil.which(name, path=ENV["PATH"]), *map(str, arguments)]
        processes.append(subprocess.Popen(line, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL))
        return processes[-1]

    yield run
    for process in reversed(processes):
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
        process.wait()


def test_shards_run_one_by_one_give_the_whole_tree(expected, tree, tmp_path):
    for shard in "012":
        line = [RECIPES / "run-shard", shard, "3", *WORK, "-o", OUTPUT, "--log", "{shard}.jsonl"]
        subprocess.run(line, cwd=tmp_path, env=ENV, check=True)
    assert tree("out") == expected
    assert sum(len((tmp_path / f"{n}.jsonl").read_text().splitlines()) for n in "012") == 60


@pytest.mark.parametrize(
    "shared",
    [
        *("-o t.csv", "--output=T.JSON", "--format csv -o t.txt", "-o table", "-ot.csv", "-ro t"),
        *("-o out/ --log log", "-o out/ --log={stem}.log", "-o {shard}.csv --points p.txt"),
    ],
)
def test_shards_may_not_share_a_file(tmp_path, shared):
    line = [RECIPES / "run-shard", "0", "2", "histogram", "in", *shared.split()]
    done = subprocess.run(line, cwd=tmp_path, env=ENV, capture_output=True, text=True)
    assert done.returncode == 2 and "{shard}" in done.stderr


def test_a_table_that_lacks_a_file_is_not_taken_for_done(picture, tmp_path):
    picture("in/a.png")
    (tmp_path / "in/b.png").write_text("no image")
    line = [RECIPES / "run-shard", "0", "1", "sums", "in", "-o", "t{shard}.csv"]
    for _ in range(2):
        assert subprocess.run(line, cwd=tmp_path, env=ENV, capture_output=True).returncode == 2
    assert "in/a.png" in (tmp_path / "t0.csv.partial").read_text()
    picture("in/b.png")
    subprocess.run(line, cwd=tmp_path, env=ENV, check=True)
    assert "in/b.png" in (tmp_path / "t0.csv").read_text()
    assert not (tmp_path / "t0.csv.partial").exists()


@pytest.mark.parametrize("output", ["out", "out.d", "{shard}/../out/"])
def test_shards_may_share_a_folder(picture, tmp_path, output):
    picture("in/a.png")
    (tmp_path / "out.d").mkdir()
    (tmp_path / "0").mkdir()
    line = [RECIPES / "run-shard", "0", "1", "equalize", "in", "-o", output]
    subprocess.run(line, cwd=tmp_path, env=ENV, check=True)
    assert len(list(tmp_path.glob("out*/a.png"))) == 1


@pytest.fixture
def recipe_with(tmp_path):
    """Runs a recipe with shell scripts in place of the programs that they are named after."""

    def run(name, *arguments, folder=tmp_path, env=None, **scripts):
        (tmp_path / "bin").mkdir(exist_ok=True)
        for program, script in scripts.items():
            (tmp_path / "bin" / program).write_text(f"#!/bin/bash\n{script}\n")
            (tmp_path / "bin" / program).chmod(0o755)
        env = {**ENV, **(env or {}), "PATH": f"{tmp_path}/bin:{ENV['PATH']}"}
        line = [RECIPES / name, *map(str, arguments)]
        return subprocess.run(line, cwd=folder, env=env, capture_output=True, text=True)

    return run


# It allows arrays of three tasks. Like the real one, it takes no notice of those that never start.
SBATCH = """
[[ $* =~ --array=0-([0-9]+) ]] && last=${BASH_REMATCH[1]} && script=$(cat) status=0
[ $last -lt 3 ] || { echo "sbatch: error: Invalid job array specification" >&2; exit 1; }
echo "Submitted batch job 7"
for task in $(seq 0 $last); do
    [[ $CANCELLED == *$task* ]] || SLURM_ARRAY_TASK_ID=$task bash -c "$script" || status=$?
done
exit $status"""
SLURM = {"sbatch": SBATCH, "scontrol": "echo 'MaxArraySize            = 3'"}


def test_more_shards_than_an_array_holds(expected, recipe_with, tree, tmp_path):
    done = recipe_with("slurm-array", 8, *WORK, "-o", OUTPUT, "--log", "{shard}.jsonl", **SLURM)
    assert done.returncode == 0 and tree("out") == expected
    assert len(list(tmp_path.glob("*.jsonl"))) == 8 and not list(tmp_path.glob(".pixtally*"))


@pytest.mark.parametrize("cancelled, count", [("1", 1), ("0 1 2", 3)])
def test_tasks_that_are_cancelled_while_pending(expected, recipe_with, tree, cancelled, count):
    line = ["slurm-array", 3, *WORK, "-o", OUTPUT]
    done = recipe_with(*line, env={"CANCELLED": cancelled}, **SLURM)
    assert done.returncode == 2 and f"{count} never ran" in done.stderr
    assert recipe_with(*line, **SLURM).returncode == 0 and tree("out") == expected


def test_a_refused_submission_is_told_from_a_failed_shard(picture, recipe_with, tmp_path):
    picture("in/a.png")
    (tmp_path / "in/b.png").write_text("no image")
    line = ["slurm-array", 2, "equalize", "in", "-o", "out/"]
    done = recipe_with(*line, **SLURM)
    assert done.returncode == 2 and "1 failed" in done.stderr
    done = recipe_with(*line, sbatch="echo 'sbatch: error: invalid partition' >&2; exit 1")
    assert done.returncode == 2 and "invalid partition" in done.stderr
    assert "refused" in done.stderr and "failed" not in done.stderr


# Each job goes to dash, as over ssh to a host with that shell.
PARALLEL = 'while read -r job; do (cd / && dash -c "${7//\\{\\}/$job}") || exit 1; done'
# Like sshd, it sets $SHELL, with which GNU parallel starts the job.
SSH = 'while [ "$1" != -- ]; do shift; done; shift; cd / && SHELL=dash exec dash -c "$*"'


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("scripts", [{"parallel": PARALLEL}, {"ssh": SSH}], ids=["alone", "gnu"])
def test_a_host_whose_shell_is_dash(picture, recipe_with, tmp_path, scripts, locale):
    need("dash", *{"parallel"} - set(scripts))
    inputs = "it's\t{} {#} $HOME & ü"
    for name in "abcd":
        picture(f"é n/{inputs}/{name}.png")
    (tmp_path / "hosts").write_text("worker\n")
    line = ["parallel-ssh", tmp_path / "hosts", 2, "equalize", inputs, "-o", "ö/{stem}.tif"]
    env = {"LC_ALL": locale, "PARALLEL_HOME": str(tmp_path)}
    done = recipe_with(*line, folder=tmp_path / "é n", env=env, **scripts)
    assert done.returncode == 0, done.stderr
    assert sorted(path.stem for path in (tmp_path / "é n/ö").iterdir()) == list("abcd")


def start_sshd(start, keys, name):
    """Returns the daemon and its login. Its sessions know their worker by $WORKER."""
    port, config = free_port(), keys / name
    config.write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {keys}/host\nAuthorizedKeysFile {keys}/user.pub\n"
        f"PidFile none\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\n"
        f"DisableForwarding yes\nSetEnv WORKER={name}\nLogLevel ERROR\n"
    )
    daemon = start("sshd", "-D", "-e", "-f", config)
    login = f"ssh -F {keys}/client -p {port} 127.0.0.1"
    wait_for(lambda: subprocess.run([*login.split(), "true"], capture_output=True).returncode == 0)
    return daemon, login


@pytest.mark.optional
def test_parallel_over_ssh_outlives_a_worker(expected, start, tree, tmp_path):
    need("parallel", "sshd", "ssh", "ssh-keygen")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # sshd wants it empty, and its service makes it
    keys = tmp_path / "keys"
    keys.mkdir()
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", keys / key], check=True)
    (keys / "known").write_text("worker " + (keys / "host.pub").read_text())
    (keys / "client").write_text(
        f"IdentityFile {keys}/user\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n"
        f"UserKnownHostsFile {keys}/known\nHostKeyAlias worker\n"
    )
    (_, steady), (doomed, frail) = (start_sshd(start, keys, name) for name in ("steady", "frail"))
    (tmp_path / "hosts").write_text(f"{steady}\n{frail}\n")

    # The frail worker does half of its first shard, and then hangs until it is stopped.
    wrapper, session = tmp_path / "wrapper", tmp_path / "session"
    wrapper.write_text(
        f"""#!/bin/bash
        program={shlex.quote(str(PIXTALLY))}
        [ "$WORKER" = frail ] && [ "$1" != list ] || exec "$program" "$@"
        "$program" "$@" --shard "${{2%/*}}/$((${{2#*/}} * 2))" --log half.jsonl
        ps -o pgid= $$ >session.new && mv session.new session
        sleep 60"""
    )
    wrapper.chmod(0o755)
    env = {**ENV, "PIXTALLY": str(wrapper), "PARALLEL_HOME": str(keys)}
    recipe = start(RECIPES / "parallel-ssh", "hosts", 4, *WORK, "-o", OUTPUT, env=env)
    wait_for(session.exists)
    doomed.kill()
    assert (tmp_path / "half.jsonl").read_text() and len(tree("out")) < len(expected)
    os.killpg(int(session.read_text()), signal.SIGKILL)

    assert recipe.wait(120) == 0
    assert tree("out") == expected


@pytest.mark.optional
def test_slurm_job_array(expected, start, tree, tmp_path):
    need("munged", "slurmctld", "slurmd", "sbatch", "sinfo")
    host = socket.gethostname()
    if not socket.gethostbyname(host).startswith("127."):
        pytest.skip("Slurm listens where the host's name resolves to, which is not loopback")
    state, user = tmp_path / "slurm", getpass.getuser()
    state.mkdir()
    (state / "key").touch(0o600)
    (state / "key").write_bytes(os.urandom(128))
    files = [f"--{name}-file={state}/{name}" for name in ("key", "pid", "seed")]
    start("munged", "--foreground", "--force", f"--socket={state}/munge", *files)
    wait_for((state / "munge").exists)

    address, node = socket.gethostbyname(host), host.split(".")[0]
    (state / "slurm.conf").write_text(
        f"""ClusterName=test
        SlurmctldHost={node}({address})
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        AuthType=auth/munge
        AuthInfo=socket={state}/munge
        SlurmUser={user}
        SlurmdUser={user}
        StateSaveLocation={state}
        SlurmdSpoolDir={state}/spool
        SlurmctldPidFile={state}/controller.pid
        SlurmdPidFile={state}/node.pid
        SlurmctldLogFile={state}/controller.log
        SlurmdLogFile={state}/node.log
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        MpiDefault=none
        MaxArraySize=2
        MailProg=/bin/true
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        SlurmdParameters=config_overrides
        NodeName={node} NodeAddr={address} CPUs=2
        PartitionName=all Nodes={node} Default=YES State=UP
        """
    )
    env = {**ENV, "SLURM_CONF": str(state / "slurm.conf")}
    start("slurmctld", "-D", env=env)
    start("slurmd", "-D", env=env)
    wait_for(lambda: b"idle" in subprocess.run(["sinfo"], env=env, capture_output=True).stdout)

    recipe = start(RECIPES / "slurm-array", "--cpus-per-task=1", 3, *WORK, "-o", OUTPUT, env=env)
    assert recipe.wait(180) == 0
    assert len(list(tmp_path.glob("pixtally-*_*.out"))) == 2
    assert tree("out") == expected

    recipe = start(RECIPES / "slurm-array", "--hold", 2, *WORK, "-o", OUTPUT, env=env)
    wait_for(lambda: subprocess.check_output(["squeue", "--noheader", "-t", "PD"], env=env))
    subprocess.run(["scancel", "--name=pixtally"], env=env, check=True)
    assert recipe.wait(180) == 2
