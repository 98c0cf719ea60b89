"""Time each command on its smallest input, beside a program that does nothing."""

from harness import ROOT, Bench, Command, start, target


def main(bench: Bench) -> None:
    samples = ROOT / "samples"
    commands: dict[str, Command] = {
        "--version": ["--version"],
        "validate-profile": ["validate-profile", samples / "good"],
        "check-dataset": ["check-dataset", samples / "seeds/train.npz"],
        "merge": ["merge", ROOT / "tests/data/reports/sysinfo.json"],
        "replay-transform": ["replay-transform", samples / "chat/train.jsonl", "--tokenizer", samples / "chat/model"],
        "diagnose": ["diagnose", samples / "logs/job.log", "--exit-zero"],
    }
    commands = {"true": ["true"]} | {name: [bench.mlvet, *args] for name, args in commands.items()}
    figures = bench.race("start-up", commands, cores=2)
    nothing = figures.pop("true").seconds
    for name, figure in figures.items():
        target(f"{name}, ms over `true`", 1000 * (figure.seconds - nothing), most=10)


if __name__ == "__main__":
    main(start(__doc__))
