#!/usr/bin/env bash
# Builds three months of revenue with a bug, then plans, stages, publishes and undoes its fix.
# With --console, it stops at the staged fix and serves the console.
# The commands are in lib/demo.txt. Tables go to $BACKFILL_WAREHOUSE, by default sample-data/warehouse.
set -euo pipefail
# shellcheck source=lib/embedded.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib/embedded.sh"

case "$*" in
  '') story=demo ;;
  --console) story=demo-console ;;
  *) refuse "Cannot run the demo with '$*'." "it takes only --console." "leave the rest out." ;;
esac

warehouse=${BACKFILL_WAREHOUSE:-$root/sample-data/warehouse}
[[ $warehouse != *://* ]] ||
  refuse "Cannot run the demo in $warehouse." "it starts by emptying a local folder." "set BACKFILL_WAREHOUSE to one, or unset it."
mkdir -p "$warehouse"
BACKFILL_WAREHOUSE=$(cd "$warehouse" > /dev/null && pwd -P)
export BACKFILL_WAREHOUSE

# The story starts from nothing. Only the sample's own folder, or one that a demo began, is emptied.
marker=$BACKFILL_WAREHOUSE/.backfill-demo
for name in _backfill revenue monthly_revenue quarterly_revenue; do
  if [ -e "$BACKFILL_WAREHOUSE/$name" ] && [ ! -e "$marker" ] && [ "$BACKFILL_WAREHOUSE" != "$root/sample-data/warehouse" ]; then
    refuse "Cannot run the demo in $BACKFILL_WAREHOUSE." "it would delete $name, which no demo made." "set BACKFILL_WAREHOUSE to an empty folder."
  fi
done
rm -rf "$BACKFILL_WAREHOUSE"/{_backfill,revenue,monthly_revenue,quarterly_revenue}
touch "$marker"

prepare_jvm "$warehouse"
cd "$root"
export BACKFILL_COMMAND=submit-scripts/local.sh
launch dev.backfill.Script "submit-scripts/lib/$story.txt"
