"""python -m experiments.adaptation: do plastic agents adapt where fixed weights cannot?"""

from experiments.adaptation import HERE, OUT, ROBOTS, measuring, summary
from experiments.publishing import RUNS, modes, publish, train
from metahebb.output import plots
from metahebb.parallel.workers import Workers
from metahebb.system.files import write_text


def main(arguments: list[str] | None = None) -> None:
    parser = modes(__doc__)
    parser.add_argument("--robots", nargs="+", choices=ROBOTS, default=list(ROBOTS))
    asked = parser.parse_args(arguments)
    for robot in map(ROBOTS.__getitem__, asked.robots):
        if asked.retrain:
            publish(train(HERE / f"{robot.name}.toml", RUNS / OUT.name / robot.name), robot.out)
        if asked.retrain or asked.rescore:
            with Workers(None) as pool:
                measuring.measure(robot, pool)
        makers = summary.scores_table, summary.transplants_table, summary.recovery_table
        write_text(robot.out / "table.md", "\n".join(make(robot) for make in makers))
        plots.save(summary.figure(robot), robot.out / "families.png")


if __name__ == "__main__":
    main()
