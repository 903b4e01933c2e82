"""The other side of DeltaRsTest: `write FOLDER` makes its tables, `read TABLE` prints its rows."""

import os
import sys
from datetime import datetime, timedelta, timezone

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

START = datetime(2024, 1, 1, tzinfo=timezone.utc)
INSTANT = pa.timestamp("us", "UTC")


def write(folder):
    hours = [START + timedelta(hours=hour) for hour in range(72)]
    events = pa.table(
        {
            "ts": pa.array(hours, INSTANT),
            "wall": pa.array([hour.replace(tzinfo=None) for hour in hours], pa.timestamp("us")),
            "d": [hour.date() for hour in hours],
            "amount": list(range(72)),
        }
    )
    for name, folders in {"by_ts": ["ts"], "by_date": ["d"], "plain": None}.items():
        write_deltalake(f"{folder}/{name}", events, partition_by=folders)

    # The starts of January 1 to 4 in Tokyo.
    days = pa.array([START + timedelta(days=day, hours=-9) for day in range(4)], INSTANT)
    schema = pa.schema([("day", INSTANT), pa.field("total", pa.int64(), nullable=False), ("spare", pa.int64())])
    totals = pa.table([days, [-1] * 4, [0] * 4], schema=schema)
    write_deltalake(f"{folder}/revenue", totals, partition_by=["day"])


def read(path):
    table = DeltaTable(path)
    print(" ".join(field.name + ("" if field.nullable else "!") for field in table.schema().fields))
    for line in sorted("=".join(map(str, row.values())) for row in table.to_pyarrow_table().to_pylist()):
        print(line)


{"write": write, "read": read}[sys.argv[1]](*sys.argv[2:])
# Arrow's threads can abort the interpreter while it shuts down.
sys.stdout.flush()
os._exit(0)
