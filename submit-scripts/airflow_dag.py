"""Runs backfill each night. Trigger it with start and end to fix a range of history.

Copy it into Airflow's dags folder, and set these in the workers' environment or edit the defaults.
"""

import os

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param
from pendulum import datetime

SETTINGS = {
    "BACKFILL_HOME": "/opt/backfill",
    "BACKFILL_CONFIG": "s3a://my-bucket/backfill/revenue.conf",
    "BACKFILL_MASTER": "yarn",
}


def optional():
    # A field that is left empty in the form arrives as None.
    return Param(None, type=["null", "string"])


# The job keeps its own progress and catches up by itself, so one task does for any range.
with DAG(
    "backfill",
    schedule="@daily",
    start_date=datetime(2024, 1, 1),
    catchup=False,
    max_active_runs=1,
    params={"start": optional(), "end": optional()},
):
    BashOperator(
        task_id="run",
        retries=2,
        # As variables, the dates stay text whatever was typed.
        env={
            **{name: os.environ.get(name, default) for name, default in SETTINGS.items()},
            "START": "{{ params.start or '' }}",
            "END": "{{ params.end or '' }}",
        },
        append_env=True,
        bash_command='"$BACKFILL_HOME/submit-scripts/spark-submit.sh" --master "$BACKFILL_MASTER" -- '
        'run --config "$BACKFILL_CONFIG" ${START:+--start "$START"} ${END:+--end "$END"}',
    )
