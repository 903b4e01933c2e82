#!/usr/bin/env bash
# Submits a backfill command to YARN, Kubernetes or a standalone cluster, in client or cluster mode.
#
#   spark-submit.sh [--print] [SPARK-SUBMIT OPTION...] -- COMMAND --config FILE ...
#   spark-submit.sh --master yarn --deploy-mode cluster -- run --config s3a://my-bucket/backfill/revenue.conf
#
# --print            shows the command, a word a line, instead of running it
# BACKFILL_JAR       the jar's URI, where the driver cannot read this machine's disk
# BACKFILL_PACKAGES  Maven coordinates in place of the Delta, Iceberg and hadoop-aws that are
#                    chosen for your Spark; empty when the cluster has them
# BACKFILL_S3        1 or 0 to add hadoop-aws or not; by default, when the pipeline names S3
# BACKFILL_ICEBERG   1 or 0 to add Iceberg or not; by default, when the pipeline uses it
# BACKFILL_COMET     1 to add Apache DataFusion Comet, for native scans on Spark 4.1
set -euo pipefail
# shellcheck source=lib/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib/common.sh"

spark_submit=${SPARK_HOME:+$SPARK_HOME/bin/}spark-submit
print=false master='' mode=client their_packages='' theirs=()

while [ "${1:-}" != -- ]; do
  if [[ $# -eq 0 || $1 == -h || $1 == --help ]]; then
    sed -n '2,/^set /s/^# \{0,1\}//p' "$0" >&2
    exit 2
  fi
  case $1 in
    --print) print=true ;;
    --master=* | --deploy-mode=* | --packages=*) set -- "$1" "${1%%=*}" "${1#*=}" "${@:2}" ;;
    # spark-submit keeps only the last --packages, so theirs and ours are joined below.
    --packages) their_packages=${2:-} && shift ;;
    *)
      case $1 in
        --master) master=${2:-} ;;
        --deploy-mode) mode=${2:-} ;;
        spark.master=*) master=${1#*=} ;;
        spark.submit.deployMode=*) mode=${1#*=} ;;
        spark.jars.packages=*) their_packages=${1#*=} ;;
      esac
      theirs+=("$1")
      ;;
  esac
  [ $# -eq 0 ] || shift
done
shift
given="${theirs[*]:-} $their_packages"

# Whether the options or Spark's own jars already hold a library.
has() {
  [[ $given == *$1* ]] || compgen -G "${SPARK_HOME:-/nonexistent}/jars/$1*.jar" > /dev/null
}

in_defaults() {
  grep -Eqs "^$1[[:space:]=]" "${SPARK_CONF_DIR:-${SPARK_HOME:-}/conf}/spark-defaults.conf"
}

default_packages() {
  local version delta iceberg hadoop
  version=$("$spark_submit" --version 2>&1) ||
    refuse "Cannot submit the job." "'$spark_submit' does not run." "put Spark's bin on the PATH, or set SPARK_HOME."
  case $version in
    *-amzn*) return ;; # EMR brings all three.
    *"version 3.5."*"Scala version 2.12"*) delta=delta-spark_2.12:3.3.3 iceberg=3.5_2.12 hadoop=3.3.4 ;;
    *"version 4.0."*) delta=delta-spark_4.0_2.13:4.4.1 iceberg=4.0_2.13 hadoop=3.4.1 ;;
    *"version 4.2."*) delta=delta-spark_4.2_2.13:4.4.1 iceberg='' hadoop=3.5.0 ;;
    *"version 4.1."*) delta=delta-spark_4.1_2.13:4.4.1 iceberg=4.1_2.13 hadoop=3.4.2 ;;
    *) refuse "Cannot choose a Delta release for this Spark." "it is none of 3.5 with Scala 2.12, 4.0, 4.1 and 4.2." "name one in BACKFILL_PACKAGES, or set that empty if the cluster has Delta." ;;
  esac
  has delta-spark || printf '%s,' "io.delta:$delta"
  if uses_iceberg "$given" "$@" && ! has iceberg-spark-runtime; then
    [ -n "$iceberg" ] || refuse "Cannot add Iceberg." "its release 1.12.0 has no runtime for this Spark." "name a later one in --packages."
    printf '%s,' "org.apache.iceberg:iceberg-spark-runtime-$iceberg:1.12.0"
  fi
  if uses_s3 "$@" && ! has hadoop-aws; then printf '%s,' "org.apache.hadoop:hadoop-aws:$hadoop"; fi
}

# Ours come first, so that the same setting among theirs wins.
ours=(--class dev.backfill.Main --name backfill)
driver_is_remote=false
if [ "$mode" = cluster ]; then
  case $master in
    spark://*) driver_is_remote=true ours+=(--conf spark.standalone.submit.waitAppCompletion=true) ;;
    k8s://*) driver_is_remote=true ;;
    # A second attempt would repeat a refusal or a failed check, and the webhook's messages.
    *) ours+=(--conf spark.yarn.maxAppAttempts=1) ;;
  esac
  if [[ $master == k8s://* && -z ${BACKFILL_JAR:-} && $given != *spark.kubernetes.file.upload.path* ]]; then
    refuse "Cannot submit in cluster mode." "the driver's pod cannot read $jar." "set BACKFILL_JAR to a copy on S3 or in the image (local:///...), or set spark.kubernetes.file.upload.path."
  fi
fi

packages=${BACKFILL_PACKAGES-$(default_packages "$@")}
packages=${packages%,}
packages=$packages${packages:+${their_packages:+,}}$their_packages
if uses_comet; then
  while read -r setting; do ours+=(--conf "$setting"); done < <(comet_settings)
  if ! has comet-spark; then
    [[ $("$spark_submit" --version 2>&1) == *"version 4.1."* ]] ||
      refuse "Cannot add Comet." "it is chosen only for Spark 4.1." "put Comet's jar for your Spark in --jars, or unset BACKFILL_COMET."
    packages+=${packages:+,}org.apache.datafusion:comet-spark-spark4.1_2.13:1.2.0
  fi
fi
if [ -n "$packages" ]; then
  ours+=(--packages "$packages")
  # The user of Spark's image has no home folder for Ivy's cache.
  if $driver_is_remote && [[ $master == k8s://* ]] && ! in_defaults 'spark.jars.ivy'; then
    ours+=(--conf spark.jars.ivy=/tmp/.ivy)
  fi
  if ! $driver_is_remote && [[ $given != *--repositories* ]] && ! in_defaults 'spark.jars.(ivySettings|repositories)'; then
    ours+=(--conf "spark.jars.ivySettings=$root/submit-scripts/lib/ivysettings.xml")
  fi
fi

[ -n "${BACKFILL_JAR:-}" ] || ensure_jar
command=("$spark_submit" "${ours[@]}" ${theirs[@]+"${theirs[@]}"} "${BACKFILL_JAR:-$jar}" "$@")
if $print; then
  printf '%s\n' "${command[@]}"
  exit
fi

if $driver_is_remote && [[ " $* " != *" --result-file"* ]]; then
  echo "In this mode spark-submit can exit with 0 although the job failed. Add --result-file to learn the outcome." >&2
fi
if [[ -n $packages && " $* " == *" --json "* ]]; then
  # While it fetches packages, Spark prints to stdout, which must hold one document.
  exec > >(trap '' INT TERM && grep --line-buffered -v '^:: loading settings ::')
fi
# For the commands that the job suggests. The options may hold secrets.
export BACKFILL_COMMAND="$0 ... --"
exec "${command[@]}"
