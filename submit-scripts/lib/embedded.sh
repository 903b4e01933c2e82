# Sourced by local.sh and demo.sh: starts a JVM with the job and an embedded Spark.

# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

java=${JAVA_HOME:+$JAVA_HOME/bin/}java
cache=${BACKFILL_CACHE:-${XDG_CACHE_HOME:-${HOME:-$root}/.cache}/backfill}
[[ $cache == /* ]] || cache=$PWD/$cache
export SPARK_LOCAL_IP=${SPARK_LOCAL_IP:-127.0.0.1}

checksum() {
  cksum | cut -d ' ' -f 1
}

require_java() {
  java_version=$("$java" -version 2>&1) ||
    refuse "Cannot start Java." "'$java' does not run." "install JDK 17, and put it on the PATH or in JAVA_HOME."
  # Spark 4.1 supports these two.
  [[ $java_version =~ version\ \"(17|21)[.\"] ]] ||
    refuse "Cannot use this Java." "Spark needs Java 17 or 21, and '$java' is ${java_version%%$'\n'*}." "point JAVA_HOME at JDK 17."
}

all_exist() {
  local jars each
  IFS=: read -r -a jars <<< "$1"
  for each in "${jars[@]}"; do
    [ -f "$each" ] || return 1
  done
}

# class_path NAME MAVEN_OPTION...: prints the pom's jars that the options select. Maven is asked once.
class_path() {
  local file
  file=$cache/$1-$(checksum < "$pom").classpath
  if [ ! -s "$file" ] || ! all_exist "$(< "$file")"; then
    echo "Fetching the $1 libraries, once." >&2
    mkdir -p "$cache"
    maven dependency:build-classpath "-Dmdep.outputFile=$file.$$" "${@:2}"
    mv "$file.$$" "$file"
  fi
  cat "$file"
}

# Takes the command's words, and sets $options, $libraries and $classes for its JVM.
prepare_jvm() {
  require_java
  ensure_jar
  spark=$(class_path Spark -DwithoutCloud -DwithoutIceberg -DincludeScope=provided)
  libraries=$spark:$jar
  classes=$cache/classes-$(checksum <<< "$java_version $spark").jsa

  # The quick compiler alone starts much sooner.

  tuning=("@$root/submit-scripts/lib/jvm.options" -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m
    -XX:MaxRAMPercentage=50 -XX:InitialRAMPercentage=5 -XX:MetaspaceSize=256m -XX:-UsePerfData
    -Xlog:disable -Xlog:all=error:stderr)
  options=("${tuning[@]}")
  [[ "${BACKFILL_JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-}" =~ \+Use[A-Za-z0-9]+GC ]] || options+=(-XX:+UseParallelGC)

  if uses_s3 "$@"; then
    libraries+=:$(class_path AWS -DwithoutIceberg \
      -DincludeGroupIds=software.amazon,org.apache.hadoop,org.apache.httpcomponents,org.reactivestreams,org.wildfly)
    # S3A's own list leaves out profiles, single sign-on and web identity.
    local s3a=org.apache.hadoop.fs.s3a sdk=software.amazon.awssdk.auth.credentials
    options+=("-Dspark.hadoop.fs.s3a.aws.credentials.provider=$s3a.TemporaryAWSCredentialsProvider,$s3a.SimpleAWSCredentialsProvider,$sdk.DefaultCredentialsProvider")
  fi
  if uses_iceberg "$@"; then
    libraries+=:$(class_path Iceberg -DwithoutCloud -DincludeGroupIds=org.apache.iceberg)
  fi
  if uses_comet; then
    libraries+=:$(class_path Comet -DwithComet -DwithoutCloud -DwithoutIceberg -DincludeGroupIds=org.apache.datafusion)
    while read -r setting; do options+=("-D$setting"); done < <(comet_settings)
  fi
  libraries+=${BACKFILL_JARS:+:$BACKFILL_JARS}
}

# Takes the command's words. Adds the optimising compiler where it may scan many rows.
choose_compiler() {
  [[ " $* " =~ \ (run|resume|diff|show|verify|publish|undo|console)\  ]] || return 0
  "$java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -cp "$jar" dev.backfill.launch.SmallSources "$@" \
    < /dev/null > /dev/null 2>&1 || options+=(-XX:TieredStopAtLevel=4)
}

# java_in FOLDER ARGUMENT...: with none of the user's variables, where JAVA_TOOL_OPTIONS could name
# a cluster or a catalog.
java_in() (
  program=$(command -v "$java")
  [[ $program == /* ]] || program=$PWD/$program
  cd "$1" &&
    exec env -i "PATH=$PATH" "LC_ALL=${LC_ALL:-${LC_CTYPE:-${LANG:-}}}" SPARK_LOCAL_IP=127.0.0.1 \
      "$program" "${tuning[@]}" "-Djava.io.tmpdir=$1" "${@:2}"
)

# Runs a pipeline of its own in a scratch folder, to list the classes that a backfill loads.
run_training() {
  cp "$root"/submit-scripts/lib/training.* "$1" &&
    java_in "$1" -XX:DumpLoadedClassList=list -cp "$spark:$jar" dev.backfill.Script training.txt
}

# Stores Spark's share of them parsed and verified (AppCDS). The job's own jar is left out, so that
# a rebuild keeps the store valid.
train() {
  run_training "$1" &&
    java_in "$1" -Xshare:dump -XX:SharedClassListFile=list -XX:SharedArchiveFile=classes -cp "$spark"
}

store_classes() {
  [ ! -e "$classes" ] || return 0
  echo "Preparing a faster start, once. This takes about a minute." >&2
  local scratch=$cache/training.$$
  rm -rf "$scratch"
  mkdir "$scratch"
  if ! train "$scratch" > "$cache/training.log" 2>&1 < /dev/null; then
    echo "That failed, so starts stay slower. See $cache/training.log; delete $classes to try again." >&2
    : > "$scratch/classes"
  fi
  mv "$scratch/classes" "$classes"
  rm -rf "$scratch"
}

# launch MAIN_CLASS ARGUMENT...: the JVM takes this process over, so signals reach it.
launch() {
  [ ! -s "$classes" ] || options+=("-XX:SharedArchiveFile=$classes")
  # Java cannot ask the terminal for its width.
  if [ -t 1 ] && [ -z "$(printenv COLUMNS)" ]; then
    COLUMNS=$(stty size 2> /dev/null < /dev/tty | cut -d ' ' -f 2) && export COLUMNS
  fi
  local theirs
  read -r -d '' -a theirs <<< "${BACKFILL_JAVA_OPTS:-}" || true
  exec "$java" "${options[@]}" ${theirs[@]+"${theirs[@]}"} -cp "$libraries" "$@"
}
