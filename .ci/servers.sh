# Sourced by .ci/stages.sh: installs programs, and runs servers on loopback with their files in $work.

servers=()
postgres=''

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

# install_from_debian PACKAGE A_FILE_OF_IT
install_from_debian() {
  compgen -G "$2" > /dev/null && return
  local root=()
  [ "$(id -u)" = 0 ] || root=(sudo)
  "${root[@]}" apt-get -qq update
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$1" > /dev/null
}

# conda-forge's pyspark holds a whole Spark distribution; its Python dependencies are not needed.
install_spark() {
  micromamba create --yes --quiet --no-deps --prefix "$work/spark-$1" --channel conda-forge "pyspark=$1"
  SPARK_HOME=$(dirname "$(find "$work/spark-$1" -type d -path '*/pyspark/jars')")
  export SPARK_HOME
}

# delta-rs, a second implementation of Delta.
install_delta_rs() {
  micromamba create --yes --quiet --prefix "$work/delta-rs" --channel conda-forge deltalake=1.5 pyarrow
  export BACKFILL_TEST_PYTHON=$work/delta-rs/bin/python
}

# PyIceberg, a second implementation of Iceberg.
install_pyiceberg() {
  micromamba create --yes --quiet --prefix "$work/pyiceberg" --channel conda-forge pyiceberg=0.11 pyarrow sqlalchemy
  export BACKFILL_TEST_PYICEBERG=$work/pyiceberg/bin/python
}

is_listening() {
  (: < "/dev/tcp/127.0.0.1/$1") 2> /dev/null
}

# Below the range from which the system hands out ports, and not in the system's table of sockets.
free_port() {
  local port=$((20000 + RANDOM % 10000))
  if grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6; then free_port; else echo "$port"; fi
}

# PostgreSQL refuses to run as root.
as_postgres() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

start_postgres() {
  install_from_debian postgresql '/usr/lib/postgresql/*/bin/initdb'
  local bin port data=$work/postgres
  bin=$(dirname "$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | tail -n 1)")
  port=$(free_port)
  export BACKFILL_TEST_JDBC_URL=jdbc:postgresql://127.0.0.1:$port/postgres
  export BACKFILL_TEST_JDBC_USER=backfill BACKFILL_TEST_JDBC_PASSWORD=pw-$RANDOM$RANDOM$RANDOM

  chmod 755 "$work"
  mkdir "$data"
  echo "$BACKFILL_TEST_JDBC_PASSWORD" > "$data/password"
  [ "$(id -u)" != 0 ] || chown -R postgres "$data"
  as_postgres "$bin/initdb" --no-sync --auth scram-sha-256 --username "$BACKFILL_TEST_JDBC_USER" \
    --pwfile "$data/password" --encoding UTF8 "$data/db" > /dev/null
  postgres=$bin/pg_ctl
  as_postgres "$postgres" start --silent --wait --pgdata "$data/db" --log "$data/log" \
    --options "-h 127.0.0.1 -p $port -k $data -c fsync=off"
}

# Sets $master.
start_standalone_cluster() {
  local port
  port=$(free_port)
  master=spark://127.0.0.1:$port
  export SPARK_DAEMON_JAVA_OPTS='-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false'
  "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.master.Master \
    --host 127.0.0.1 --port "$port" --webui-port 0 > "$work/master.log" 2>&1 &
  servers+=($!)
  until is_listening "$port"; do
    kill -0 $! || fail "the master did not start: $(cat "$work/master.log")"
    sleep 0.5
  done
  # In cluster mode the driver takes one of the cores.
  "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.worker.Worker "$master" \
    --host 127.0.0.1 --webui-port 0 --cores 3 --memory 4g --work-dir "$work/worker" > "$work/worker.log" 2>&1 &
  servers+=($!)
}

# A failed stage keeps its files.
stop_servers() {
  local status=$?
  [ -z "$postgres" ] || as_postgres "$postgres" stop --silent --mode immediate --pgdata "$work/postgres/db" || true
  if [ ${#servers[@]} -gt 0 ]; then
    kill "${servers[@]}" || true
    wait "${servers[@]}" || true
  fi
  if [ "$status" = 0 ]; then rm -rf "$work"; else echo "The stage's files are in $work" >&2; fi
}
