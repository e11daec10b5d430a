"""Times Pinnion's steps beside its peers', on the same network, points and precision."""

import argparse
import csv
import importlib
import subprocess
import time
from collections.abc import Callable

from problems import HISTORY, PROBLEMS, Peer

PEERS = {"pytorch": "PyTorch", "deepxde": "DeepXDE", "jax": "JAX"}


def milliseconds(work: Callable[[int], int | None], warm: int, count: int) -> float:
    """For each of `count` steps, or for each gradient if `work` counts them."""
    work(warm)
    begin = time.perf_counter()
    gradients = work(count)
    return 1e3 * (time.perf_counter() - begin) / (gradients or count)


def time_peer(peer: Peer, warm: int, steps: int) -> dict[str, float]:
    return {
        "Adam": milliseconds(peer.adam, warm, steps),
        "L-BFGS": milliseconds(peer.lbfgs, warm, steps),
        "Hessian product": milliseconds(peer.hessian(), min(warm, 3), max(steps // 10, 2)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", help="the program that times Pinnion")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--widths", nargs="+", type=int, default=[50, 200])
    parser.add_argument("--points", type=int, default=4096, help="inside the domain")
    parser.add_argument("--precision", choices=["float32", "float64"], default="float32")
    parser.add_argument("--steps", type=int, default=4, help="to time")
    parser.add_argument("--warm", type=int, default=1, help=f"steps first; {HISTORY} fill L-BFGS")
    args = parser.parse_args()

    modules = [importlib.import_module(f"{peer}_peer") for peer in args.peers]
    header = ["problem", "width", "step", "Pinnion", *(PEERS[peer] for peer in args.peers)]
    header += ["ratio to the fastest", "share of the GEMM limit: Pinnion, the fastest"]
    print(f"Milliseconds, in {args.precision} on {args.points} points\n")
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for width in args.widths:
        for name in args.problems:
            setting = [name, width, args.points, args.precision, args.warm, args.steps]
            ours = subprocess.check_output([args.bench, "steps", *map(str, setting)], text=True)
            problem = PROBLEMS[name](args.points, args.precision)
            theirs = [time_peer(m.Solver(problem, width), args.warm, args.steps) for m in modules]
            for step, measured, least in csv.reader(ours.splitlines()):
                times = [float(measured), *(peer[step] for peer in theirs)]
                fastest = min(times[1:] or times)
                cells = [name, str(width), step, *(f"{t:.3g}" for t in times)]
                cells.append(f"{fastest / times[0]:.1f}")
                cells.append(f"{float(least) / times[0]:.0%}, {float(least) / fastest:.0%}")
                print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
