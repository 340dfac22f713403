"""Prints the median time of a guarded read. The arguments are a task's id and the number of calls."""

import statistics
import sys
import time

import gavel

client = gavel.Client()


@client.guard
def read_inbox(page: int) -> str:
    return f"No new mail on page {page}."


times = []
with client.task(id=sys.argv[1], policy="mail"):
    for page in range(int(sys.argv[2])):
        began = time.perf_counter()
        read_inbox(page)
        times.append(time.perf_counter() - began)
print(f"{1000 * statistics.median(times):.2f}ms")
