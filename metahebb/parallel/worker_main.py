"""The program that a worker runs: read a call, make it, write the answer."""

import os
import pickle
import sys
import threading
import time

import psutil

from metahebb.errors import InputError, RunError
from metahebb.parallel.workers import tune_process
from metahebb.system.streams import divert_stdout


def serve(driver: int) -> None:
    calls, answers = os.fdopen(os.dup(0), "rb"), divert_stdout()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # an env that reads must not empty the pipe
    threading.Thread(target=_die_with, args=(driver,), daemon=True).start()
    tune_process()  # while the driver is still busy starting
    try:
        while True:
            function, arguments = pickle.load(calls)
            try:
                answer: tuple[object, object] = function(*arguments), None
            except (InputError, RunError) as error:
                answer = None, error
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
    except EOFError, BrokenPipeError, pickle.UnpicklingError:
        os._exit(0)  # the driver has gone


def _die_with(driver: int) -> None:
    """A busy worker would not notice its pipes close until its block was done."""
    try:
        process = psutil.Process(driver)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
