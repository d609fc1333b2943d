"""doctor finds what would stop a job, and says what to do."""

import os
from pathlib import Path

from harness import bad_disk, fault, lockstep, over_hosts


def statuses(done):
    assert all(check["fix"] for check in done["checks"] if check["status"] in ("warning", "problem"))
    return {check["name"]: check["status"] for check in done["checks"]}


def test_a_sound_machine_is_ready_and_nothing_is_left_behind():
    alone = statuses(lockstep("doctor", "--out", "not/yet/there"))
    assert [alone[name] for name in ("mpi", "ranks", "storage", "locks", "nccl")] == [
        "ok",
        "skipped",
        "ok",
        "ok",
        "skipped",
    ]
    crowd = statuses(lockstep("doctor", ranks=len(os.sched_getaffinity(0)) + 1))
    assert [crowd[name] for name in ("ranks", "sums", "sharing", "binding")] == ["ok", "ok", "ok", "warning"]
    assert os.listdir() == []


def test_the_launcher_of_another_mpi_is_a_problem():
    Path("mpirun").write_text("#!/bin/sh\necho 'HYDRA build details:'\n")
    Path("mpirun").chmod(0o755)
    done = lockstep("doctor", env={"PATH": f"{os.getcwd()}:{os.environ['PATH']}"}, code=1)
    assert statuses(done)["mpi"] == "problem" and not done["ready"]


def test_a_bad_disk_and_a_missing_gpu_are_all_told_at_once():
    done = lockstep(
        "doctor", "--device", "cuda", env=bad_disk("fail fsync trial") | {"CUDA_VISIBLE_DEVICES": ""}, code=1
    )
    assert (statuses(done)["storage"], statuses(done)["gpus"]) == ("problem", "problem")
    assert statuses(lockstep("doctor", env=bad_disk("fail flock lock")))["locks"] == "warning"
    os.symlink("unmounted/scratch", "link")
    assert statuses(lockstep("doctor", "--out", "link", code=1))["storage"] == "problem"
    Path("file").touch()
    assert (
        statuses(lockstep("doctor", "--out", "file/runs", env={"LOCKSTEP_FLEET": "file"}, code=1))["fleet"] == "problem"
    )


def test_a_drill_and_a_job_without_the_roll_call_are_pointed_out():
    found = statuses(lockstep("doctor", ranks=2, faults=[fault("cpu1")], env={"LOCKSTEP_ROLL_CALL": "off"}))
    assert (found["faults"], found["ranks"]) == ("warning", "warning")


def test_a_folder_that_another_host_does_not_see_is_pointed_out():
    os.mkdir("local")
    done = over_hosts("doctor", "--out", "local", hosts=2, slots=1, env={"LOCKSTEP_UNSHARED": os.path.abspath("local")})
    assert statuses(done)["sharing"] == "warning" and "node2 does not see" in done.out
