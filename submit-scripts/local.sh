#!/usr/bin/env bash
# Runs a backfill command on an embedded Spark. Needs JDK 17 and Maven, and builds when it must.
#
#   local.sh run --config conf/revenue.conf --start 2024-01-01 --end 2024-03-31
#
# BACKFILL_JAVA_OPTS  JVM options and Spark settings: "-Xmx8g -Dspark.sql.shuffle.partitions=16".

# BACKFILL_JARS       more jars, such as a JDBC driver, separated by colons
# BACKFILL_S3         1 or 0 to bring the AWS SDK or not; by default, when the pipeline names S3
# BACKFILL_ICEBERG    1 or 0 to bring Iceberg or not; by default, when the pipeline uses it
# BACKFILL_COMET      1 to scan natively with Apache DataFusion Comet
# BACKFILL_CACHE      where start-up files are kept; by default ~/.cache/backfill
set -euo pipefail
# shellcheck source=lib/embedded.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib/embedded.sh"

prepare_jvm "$@"
# Help and usage errors start no Spark, so they need not wait for this.
if [[ " $* " =~ \ (-c|--config)[\ =] ]]; then
  exclusively "$cache/lock" store_classes
  choose_compiler "$@"

fi
# For the commands that the job suggests.
BACKFILL_COMMAND=$(printf %q "$0")
export BACKFILL_COMMAND
launch dev.backfill.Main "$@"
