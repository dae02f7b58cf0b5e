"""A daemon that has work of its own: it samples often, and short jobs keep filling its history."""

from collections import deque
from itertools import count
import multiprocessing
import time

from harness.process import wait_until
from sim.processes import GIB, Processes, slurm

PROCESSES = 200
STARTS_A_SECOND = 50
PROCESSES_IN_A_JOB = 4


def churn(processes):
    running = deque()
    for number in count():
        gpu, job = number % len(processes.node.gpus), number // PROCESSES_IN_A_JOB + 1
        running.append(processes.start({gpu: GIB}, slurm(job)))
        if len(running) > PROCESSES:
            processes.end(running.popleft())
            time.sleep(1 / STARTS_A_SECOND)


def start_busy(lab, machine):
    """The churn has a process of its own, so that it takes no time from the test's interpreter."""
    node = lab.boot(machine)
    child = multiprocessing.get_context("fork").Process(target=churn, args=[Processes(node)])
    child.start()
    lab.callback(child.join)
    lab.callback(child.kill)
    daemon = lab.start(node, "--interval", "0.5")
    wait_until(lambda: any("ended" in job for job in daemon.call("jobs")["jobs"]))
    return daemon
