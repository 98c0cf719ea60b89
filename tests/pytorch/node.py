"""Checks sysinfo, probe-gpu and repro against the PyTorch of the Python that runs this, on each device that it has.

usage: python tests/pytorch/node.py MLVET [unittest's arguments]

On a node with a GPU, `--gpu` after MLVET makes it a failure if PyTorch sees none.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import torch

MLVET = os.path.abspath(sys.argv.pop(1))
if "--gpu" in sys.argv:
    sys.argv.remove("--gpu")
    assert torch.cuda.is_available(), "PyTorch sees no GPU"
GPUS = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
HAS_C_FUNCTIONS = torch.__version__ >= (2, 3)
REFERENCE = Path(os.environ.get("MLVET_SHARED", "../shared"), "reference").resolve()


def report(*words, **variables):
    command = [MLVET, *words, "--python", sys.executable, "--format", "json"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, **variables})
    found = json.loads(done.stdout)
    assert done.returncode == (not found["ok"]), done
    return found


def errors(found):
    return [finding["rule"] for finding in found["findings"] if finding["severity"] == "error"]


def python(*words, under=None):
    launcher = [] if under is None else [MLVET, "repro", "run", *under, "--"]
    done = subprocess.run([*launcher, sys.executable, "-B", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Sysinfo(unittest.TestCase):
    def test_deep_agrees_with_torch(self):
        found = report("sysinfo", "--deep", "--require-torch", "--require-gpus", str(len(GPUS)))
        self.assertEqual(errors(found), [])
        ours = found["summary"]["torch"]
        self.assertEqual(
            [ours[key] for key in ["version", "cuda", "cuda_available", "device_count", "cudnn_version", "threads"]],
            [
                torch.__version__,
                torch.version.cuda,
                torch.cuda.is_available(),
                len(GPUS),
                torch.backends.cudnn.version(),
                torch.get_num_threads(),
            ],
        )

    def test_the_files_agree_with_torch_and_nothing_is_guessed(self):
        ours = report("sysinfo")["summary"]["torch"]
        self.assertEqual((ours["version"], ours["cuda"]), (torch.__version__, torch.version.cuda))
        self.assertEqual((ours["imported"], ours["threads"], ours["cudnn_version"]), (False, None, None))
        if torch.version.cuda:
            self.assertEqual(sorted(ours["architectures"]), sorted(torch._C._cuda_getArchFlags().split()))


class Probe(unittest.TestCase):
    def test_every_device_passes_through_libtorch_where_that_loads(self):
        found = report("probe-gpu", *GPUS, "cpu", "--size", "40MiB", "--peers")
        backend = "libtorch" if HAS_C_FUNCTIONS else "python"
        tested = [(it["device"], it["backend"], it["bytes"], it["passed"]) for it in found["summary"]["devices"]]
        self.assertEqual(tested, [(device, backend, 40 << 20, True) for device in [*GPUS, "cpu"]], found["findings"])
        has_note = any(finding["rule"] == "probe/other-backend" for finding in found["findings"])
        self.assertEqual(has_note, backend == "python")

    def test_every_device_passes_through_python(self):
        found = report("probe-gpu", *GPUS, "cpu", "--size", "40MiB", "--peers", "--backend", "python")
        self.assertEqual([it["passed"] for it in found["summary"]["devices"]], [True] * (len(GPUS) + 1))

    @unittest.skipUnless(Path(torch.__file__).with_name("lib").joinpath("libtorch_cpu.so").is_symlink(), "needs conda")
    def test_python_steps_in_when_libtorch_does_not_load(self):
        # conda's Python finds the real library in its environment, whatever this copy of the package holds.
        real = Path(torch.__file__).parent
        with tempfile.TemporaryDirectory() as site:
            Path(site, "torch/lib").mkdir(parents=True)
            for path in [*real.iterdir(), *real.glob("lib/*")]:
                if path.name not in ("lib", "libtorch_cpu.so"):
                    Path(site, "torch", path.relative_to(real)).symlink_to(path)
            found = report("probe-gpu", "cpu", PYTHONPATH=site, LD_LIBRARY_PATH=f"{sys.prefix}/lib")
        self.assertEqual((found["ok"], found["summary"]["devices"][0]["backend"]), (True, "python"))
        self.assertIn("libtorch_cpu.so", found["findings"][0]["message"])

    def test_a_refused_allocation_carries_the_librarys_message(self):
        command = f'ulimit -d 2000000; exec "{MLVET}" probe-gpu cpu --size 2GiB --python "{sys.executable}"'
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        self.assertRegex(done.stdout, r"probe/failed\]: cpu failed while allocating 2 GiB: .*DefaultCPUAllocator")

    @unittest.skipUnless(torch.version.cuda and not GPUS, "needs a CUDA build and no GPU")
    def test_a_cuda_build_loads_and_finds_no_driver(self):
        found = report("probe-gpu")
        self.assertEqual((errors(found), found["summary"]["devices"][0]["backend"]), (["probe/no-gpu"], "libtorch"))
        self.assertIn("driver", found["findings"][0]["message"])


class Repro(unittest.TestCase):
    def test_training_repeats_under_run_and_not_without(self):
        script = str(Path(__file__).with_name("train.py"))
        first = python(script, "fork", under=["--seed", "7"])
        self.assertEqual(len(first.splitlines()), 8)
        self.assertEqual(first, python(script, "spawn", under=["--seed", "7"]))
        self.assertEqual(first, python(script, "fork", under=["--seed", "7"]))
        self.assertNotEqual(first, python(script, "fork", under=["--seed", "8"]))
        self.assertNotEqual(python(script, "fork"), python(script, "fork"))

    def test_worker_seeds_are_the_seed_plus_the_id_in_every_epoch(self):
        script = str(Path(__file__).with_name("train.py"))
        for start in ["fork", "spawn"]:
            lines = python(script, start, under=["--seed", "7", "--worker-seeds"]).splitlines()
            draws = [json.loads(line.split(" ", 1)[1]) for line in lines]
            self.assertEqual(draws[:4], draws[4:])
            self.assertEqual(draws[:2], [np.random.RandomState(seed).rand(4).astype("f4").tolist() for seed in (7, 8)])

    def test_the_settings_are_on_and_nothing_more_is_imported(self):
        program = """
import sys, torch, numpy.random, random
c = torch.backends.cudnn
print(random.random(), numpy.random.rand(), torch.initial_seed(), c.deterministic, c.benchmark, end=" ")
print(torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled())
print(sorted(set(sys.modules) - {"sitecustomize"}))"""
        settings, modules = python("-c", program, under=["--seed", "7", "--warn-only"]).splitlines()
        draws = f"{random.Random(7).random()} {np.random.RandomState(7).rand()}"
        self.assertEqual(settings, f"{draws} 7 True False True True")
        self.assertEqual(modules, python("-c", program).splitlines()[1])

    @unittest.skipUnless(REFERENCE.exists(), "needs the reference")
    def test_the_reference_reads_our_file_and_we_read_its(self):
        sys.path.insert(0, str(REFERENCE))
        from reproducibility import ReproducibilityConfig

        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = Path(folder, "ours.json"), Path(folder, "theirs.json")
            self.assertEqual(report("repro", "save", ours, "--seed", "7")["findings"], [])
            ReproducibilityConfig(seed=7).save(theirs)
            self.assertEqual(ours.read_text(), theirs.read_text() + "\n")
            self.assertEqual(ReproducibilityConfig.load(ours), ReproducibilityConfig(seed=7))
            self.assertEqual(report("repro", "check", theirs)["findings"], [])


@unittest.skipUnless(GPUS, "needs a GPU")
class Gpu(unittest.TestCase):
    def test_the_gpus_agree_with_torch_and_nvidia_smi(self):
        summary = report("sysinfo")["summary"]
        for gpu in (gpu for gpu in summary["gpus"] if gpu["cuda_index"] is not None):
            theirs = torch.cuda.get_device_properties(gpu["cuda_index"])
            self.assertEqual((gpu["name"], gpu["compute_capability"]), (theirs.name, f"{theirs.major}.{theirs.minor}"))
            fields = "uuid,driver_version,memory.total,pcie.link.width.max"
            query = ["nvidia-smi", f"--id={gpu['index']}", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
            ours = [gpu["uuid"], summary["driver"], gpu["memory_bytes"] >> 20, (gpu["pcie_width"] or ["[N/A]"])[-1]]
            self.assertEqual(", ".join(map(str, ours)), subprocess.check_output(query, text=True).strip())

    def test_the_visible_list_is_judged(self):
        def rules(value):
            found = report("sysinfo", CUDA_VISIBLE_DEVICES=value)["findings"]
            return [(it["rule"], it["severity"]) for it in found if "CUDA" in it["message"]]

        uuid = report("sysinfo")["summary"]["gpus"][0]["uuid"]
        self.assertEqual([rules("0"), rules(uuid), rules(uuid[:12])], [[]] * 3)
        self.assertEqual([rules(""), rules("-1")], [[("gpu/all-hidden", "warning")]] * 2)
        self.assertEqual([rules("63"), rules("0,0"), rules("all")], [[("gpu/bad-visible-list", "error")]] * 3)
        self.assertEqual(rules("0,63"), [("gpu/bad-visible-list", "warning")])

    def test_most_of_the_memory_passes_and_too_much_fails(self):
        for backend, share in [("libtorch", "90%"), ("driver", "10%"), ("python", "1%")]:
            with self.subTest(backend):
                found = report("probe-gpu", "--backend", backend, "--size", share, "--peers")
                self.assertEqual(errors(found), [], found["findings"])
                total = torch.cuda.get_device_properties(0).total_memory
                self.assertAlmostEqual(found["summary"]["devices"][0]["bytes"] / total * 100, int(share[:-1]), 3)
                found = report("probe-gpu", "cuda:0", "--backend", backend, "--size", "4TiB")
                self.assertEqual(errors(found), ["probe/failed"])
                self.assertRegex(found["findings"][0]["message"], "allocating 4 TiB: .*out of memory")

    def test_no_visible_gpu_is_an_error_or_the_cpu(self):
        for backend in ["libtorch", "driver", "python"]:
            self.assertEqual(
                errors(report("probe-gpu", "--backend", backend, CUDA_VISIBLE_DEVICES="")), ["probe/no-gpu"]
            )
        self.assertEqual(errors(report("probe-gpu", "cuda:63")), ["probe/no-gpu"])
        self.assertEqual(report("probe-gpu", "--fallback-cpu", CUDA_VISIBLE_DEVICES="")["summary"]["chosen"], "cpu")

    def test_memory_that_is_held_fails_the_gate_and_the_probe(self):
        held = torch.empty(torch.cuda.get_device_properties(0).total_memory // 2, dtype=torch.uint8, device="cuda")
        try:
            self.assertEqual(errors(report("sysinfo", "--min-free-memory", "60%")), ["require/free-memory"])
            self.assertEqual(errors(report("sysinfo", "--min-free-memory", "30%")), [])
            self.assertEqual(errors(report("probe-gpu", "cuda:0", "--size", "60%")), ["probe/failed"])
        finally:
            del held
            torch.cuda.empty_cache()


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    unittest.main()
