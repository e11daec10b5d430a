"""Plots the wave's error against time: Pinnion's default recipe, the paper's, and PyTorch."""

import argparse
import subprocess
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import problems
import pytorch_peer
import torch

ADAM_STEPS = 1000


def train_peer(seconds: float) -> str:
    """The paper's Adam and L-BFGS, as CSV. The clock stops while the error is measured."""
    solver = pytorch_peer.Solver(problems.wave(10_000, "float32"), 200)
    test = torch.rand(4096, 2, device=pytorch_peer.DEVICE)
    exact = problems.wave_solution(test, torch)
    lines, steps, clock = [], 0, 0.0
    while clock < seconds:
        stride = min(1 + steps // 10, 25)
        begin = time.perf_counter()
        (solver.adam if steps < ADAM_STEPS else solver.lbfgs)(stride)
        clock += time.perf_counter() - begin
        steps += stride
        error = (solver.network(test)[:, 0] - exact).norm() / exact.norm()
        lines.append(f"{clock},{error.item()}\n")
    return "".join(lines)


def draw(curves: dict[str, Path], picture: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "pinnion"})
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for label, path in curves.items():
        seconds, errors = np.loadtxt(path, delimiter=",", ndmin=2).T
        axes.loglog(seconds, np.minimum.accumulate(errors), drawstyle="steps-post", label=label)
        axes.plot(seconds[-1], errors.min(), "o", color=axes.lines[-1].get_color())
    axes.set(xlabel="seconds", ylabel="least relative L2 error so far")
    axes.set_xlim(left=0.05)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", help="the program that times Pinnion")
    parser.add_argument("--seconds", type=float, default=30, help="for each curve")
    parser.add_argument("--data", type=Path, default=Path("out/curves"), help="for the CSV files")
    parser.add_argument("--out", type=Path, default=Path("docs/wave_error.svg"))
    args = parser.parse_args()

    def history(*job: str) -> str:
        command = [args.bench, "history", *job, f"stop.seconds={args.seconds}"]
        return subprocess.check_output(command, text=True)

    runs = {
        "Pinnion, default recipe": history("examples/wave.yaml", "stop.tolerance=1e-12"),
        "Pinnion, the paper's recipe": history("examples/paper/wave.yaml"),
        "PyTorch, the paper's recipe": train_peer(args.seconds),
    }
    args.data.mkdir(parents=True, exist_ok=True)
    curves = {
        label: args.data / f"{name}.csv"
        for label, name in zip(runs, ["default", "paper", "pytorch"], strict=True)
    }
    for label, text in runs.items():
        curves[label].write_text("# seconds,error\n" + text)
    draw(curves, args.out)


if __name__ == "__main__":
    main()
