# Sourced by .ci/run and .ci/long: what their stages share, and the loop that runs them.

export AWS_EC2_METADATA_DISABLED=true SPARK_LOCAL_IP=127.0.0.1
export MAVEN_OPTS=${MAVEN_OPTS:--XX:TieredStopAtLevel=1}

source .ci/servers.sh
source .ci/platforms.sh

# The sample's revenue for the first quarter of 2024, with the refund bug and without it.
buggy_total='208,?268\.28'
fixed_total='191,?279\.67'

maven() {
  mvn --batch-mode --no-transfer-progress "$@"
}

package() {
  local archives=(target/backfill-*.tar.gz)
  if [ ! -f "${archives[0]}" ] || [ -n "$(find pom.xml src/main conf submit-scripts -newer "${archives[0]}" -print -quit)" ]; then
    maven --quiet package -Dmaven.test.skip
  fi
}

# expect FILE PATTERN...
expect() {
  local pattern
  for pattern in "${@:2}"; do
    grep -qE -- "$pattern" "$1" || fail "$1 does not show: $pattern"
  done
}

# logged NAME COMMAND...: keeps stdout in $work/NAME.out, and shows stderr only on failure.
logged() {
  "${@:2}" 2> "$work/$1.err" | tee "$work/$1.out" || {
    tail -n 100 "$work/$1.err"
    fail "$1 failed"
  }
}

expect_demo() {
  expect "$work/$1.out" "$buggy_total.*$fixed_total" 'By country' '^\$ .* undo ' "$fixed_total.*$buggy_total"
}

# story PIPELINE_FILE: prints a file that has the demo's commands for it.
story() {
  sed "s#-c conf/revenue.conf#-c $1#; s#sql-file=sql/#sql-file=$PWD/conf/sql/#" submit-scripts/lib/demo.txt > "$work/story.txt"
  echo "$work/story.txt"
}

# Sets $small, the flags that suit spark-submit to the sample data.
prepare_to_submit() {
  package
  export BACKFILL_JAR=$PWD/target/backfill.jar
  quick='-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m'
  small=(--conf spark.sql.shuffle.partitions=2 --conf spark.databricks.delta.snapshotPartitions=1
    --conf spark.ui.enabled=false --conf "spark.jars.ivy=$work/ivy" --driver-java-options "$quick")
}

# Also the calls that no command here reaches. Only those that match $1 may be missing, and some must be.
expect_all_calls_to_link() {
  find target/classes -name '*.class' -exec javap -v {} + |
    sed -nE 's#.*Methodref .*// +((org/apache|io/delta|scala|com/fasterxml|com/univocity)/.*)#\1#p' | sort -u |
    java -cp "$SPARK_HOME/jars/*:$work/ivy/jars/*" src/test/java/dev/backfill/MissingLinks.java > "$work/missing"
  expect "$work/missing" "$1"
  ! grep -vE "$1" "$work/missing" || fail "this Spark lacks these methods"
}

# Runs the named stages, or all of $stages.
run_stages() {
  if [ $# -gt 0 ]; then
    for stage in "$@"; do
      [[ " ${stages[*]} " == *" $stage "* ]] || fail "There is no stage '$stage'. Choose from: ${stages[*]}"
    done
    stages=("$@")
  fi
  for stage in "${stages[@]}"; do
    echo "== $stage"
    started=$SECONDS
    work=$(mktemp -d)
    (
      export BACKFILL_CACHE=$work/cache
      trap stop_servers EXIT
      "stage_$stage"
    )
    echo "== $stage passed in $((SECONDS - started)) s"
  done
}
