"""How much attaching slows a loop that calls strlen flat out, under the default budget."""

from contextlib import nullcontext

from common import Tracer, at_most, attached, print_table, program, started

SECONDS = 3
ROUNDS = 3


def rounds_made(tracer: Tracer) -> int:
    with started(program("strlen_loop.c"), SECONDS) as target:
        assert target.stdout
        target.stdout.readline()
        with tracer(target.pid):
            return int(target.communicate("go\n")[0])


def main() -> None:
    tracers: dict[str, Tracer] = {
        "untraced": lambda pid: nullcontext(),
        "time libc:strlen": lambda pid: attached("time", "libc:strlen", "-p", pid),
    }
    runs = [{name: rounds_made(tracer) for name, tracer in tracers.items()} for _ in range(ROUNDS)]
    plain, traced = (max(run[name] for run in runs) for name in tracers)
    slower = 100 * (plain / traced - 1)
    print_table(f"The overhead guard: rounds of strlen in {SECONDS} s of CPU time",
                ["", "rounds", "slower by %", "target"],
                [["untraced", plain], ["time libc:strlen", traced, slower, at_most(slower, 10)]])


if __name__ == "__main__":
    main()
