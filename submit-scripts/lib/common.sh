# Sourced by the scripts beside this folder. Sets $root, $jar and $pom, in a checkout or an archive.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." > /dev/null && pwd -P)
if [ -d "$root/src/main" ]; then
  jar=$root/target/backfill.jar
  pom=$root/pom.xml
else
  jar=$root/backfill.jar
  pom=$root/submit-scripts/lib/pom.xml
fi

# refuse PROBLEM CAUSE FIX
refuse() {
  printf '%s\n  Cause: %s\n  Fix: %s\n' "$@" >&2
  exit 2
}

# Runs Maven, and shows its output only if it fails.
maven() {
  command -v mvn > /dev/null ||
    refuse "Cannot build the job or fetch Spark." "mvn is not on the PATH." "install Maven 3.8 or later."
  local output
  output=$(mvn --batch-mode --quiet --file "$pom" "$@" 2>&1 < /dev/null) && return
  printf '%s\n' "$output" >&2
  refuse "Cannot build the job or fetch Spark." "Maven failed." "mend what it reports above, and repeat the command."
}

# exclusively LOCK_FILE COMMAND...: commands that start together take turns, where flock exists.
exclusively() {
  mkdir -p "$(dirname "$1")"
  {
    if command -v flock > /dev/null; then flock 9; fi
    "${@:2}"
  } 9> "$1"
}

build_if_stale() {
  if [ ! -f "$jar" ] || [ -n "$(find "$root/src/main" "$pom" -newer "$jar" -print -quit)" ]; then
    echo "Building backfill.jar. The first build downloads Spark." >&2
    maven package -DwithoutCloud -Dmaven.test.skip -Dassembly.skipAssembly
  fi
}

ensure_jar() {
  if [ -d "$root/src/main" ]; then
    exclusively "$root/target/build.lock" build_if_stale
  fi
}

# Prints a pipeline file without its comment lines, then the variables and files that it names.
pipeline_text() {
  [ -f "$1" ] && [ "${2:-0}" -lt 5 ] || return 0
  local text name
  text=$(grep -avE '^[[:space:]]*(#|//)' "$1") || return 0
  printf '%s\n' "$text"
  grep -oE '\$\{\??[A-Za-z_][A-Za-z0-9_]*' <<< "$text" | tr -d '{?$' | while read -r name; do
    printenv "$name" || true
  done
  sed -nE 's/^[[:space:]]*include[^"]*"([^"]+)".*/\1/p' <<< "$text" | while read -r name; do
    [[ $name == /* ]] || name=$(dirname "$1")/$name
    pipeline_text "$name" $((${2:-0} + 1))
  done
}

# mentions CHOICE PATTERN WORD...: the choice, 1 or 0, or else whether the command's words or its
# pipeline file hold the pattern.
mentions() {
  if [ -n "$1" ]; then
    [ "$1" != 0 ]
    return
  fi
  local text="${*:3} ${BACKFILL_JAVA_OPTS:-}" previous= word
  for word in "${@:3}"; do
    case $previous in --config | -c) text+=" $(pipeline_text "$word")" ;; esac
    case $word in --config=*) text+=" $(pipeline_text "${word#*=}")" ;; esac
    previous=$word
  done
  grep -qiE "$2" <<< "$text"
}

uses_s3() {
  mentions "${BACKFILL_S3:-}" 's3a?://' "$@"
}

uses_iceberg() {
  mentions "${BACKFILL_ICEBERG:-}" 'catalogs"?[[:space:]]*[.{=:]|[=:][[:space:]]*"?iceberg\b|org\.apache\.iceberg' "$@"
}

uses_comet() {
  [ "${BACKFILL_COMET:-0}" != 0 ]
}

comet_settings() {
  grep '^spark\.' "$root/submit-scripts/lib/comet.conf"
}
