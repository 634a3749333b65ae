#!/usr/bin/env bash
# Starts a standalone Spark cluster on loopback, runs the worker's and the job's command from docs/spark.md with src/it/spark, and
# stops it. The job checks its sums, and prints the rate of each form. Usage: check-spark.sh SPARK_HOME [gpu | fpga | none] [ROWS]
# With fpga, the device is Intel's emulator. With none, Spark assigns no device, and the job takes the best.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
source "$root/scripts/setup.sh"
source "$root/scripts/drivers.sh"
kind=${2:-gpu}
[[ -x ${1:-}/bin/spark-submit && $kind =~ ^(gpu|fpga|none)$ ]] || { say "usage: check-spark.sh SPARK_HOME [gpu | fpga | none] [ROWS]"; exit 2; }
SPARK_HOME=$(readlink -f "$1")
scratch=$(mktemp -d)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
export SPARK_HOME PATH=$SPARK_HOME/bin:$PATH SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
export SPARK_CONF_DIR=$scratch SPARK_WORKER_DIR=$scratch/work SPARK_LOCAL_DIRS=$scratch/local
bin=${JAVA_HOME:+$JAVA_HOME/bin/}
[ "$kind" != fpga ] || use_driver emulator

cd "$root"
build
if outdated spark/target/sluice-spark.jar spark/src/main spark/pom.xml; then
  maven -q -Dmaven.test.skip install && maven -q -f spark/pom.xml -Dmaven.test.skip package
fi
"${bin}javac" -proc:none -d "$scratch/job" -cp "$(./sluice classpath):spark/target/sluice-spark.jar:$SPARK_HOME/jars/*" src/it/spark/java/example/*.java
"${bin}jar" cf "$scratch/score.jar" -C "$scratch/job" . -C src/it/spark score.cl
printf 'spark.ui.enabled false\nspark.sql.warehouse.dir %s\nspark.score.rows %s\n' "$scratch/warehouse" "${3:-33554432}" >"$scratch/spark-defaults.conf"

# Prints the manual's block that holds a text, for this kind of device.
documented() {
  awk -v RS='```' -v text="$1" 'NR % 2 == 0 && index($0, text)' docs/spark.md |
    if [ "$kind" = none ]; then sed '/\.gpu\./d'; else sed "s/\.gpu\./.$kind./"; fi | sed "s# score.jar# $scratch/score.jar#"
}

# Waits until a log holds a text, and prints its line.
await() {
  local end=$((SECONDS + 120))
  until grep -s -m1 "$2" "$1"; do
    [ $SECONDS -lt $end ] && kill -0 "${started[-1]}" || { cat "$1" >&2; exit 1; }
    sleep 0.5
  done
}

spark-class org.apache.spark.deploy.master.Master --host 127.0.0.1 --port 0 --webui-port 0 >"$scratch/master.log" 2>&1 &
started+=($!)
MASTER=$(await "$scratch/master.log" 'Starting Spark master at' | grep -o 'spark://[0-9.:]*')
export MASTER
bash -ec "$(documented deploy.worker.Worker | sed 's/^spark-class/exec &/')" >"$scratch/worker.log" 2>&1 &
started+=($!)
await "$scratch/worker.log" 'Successfully registered' >/dev/null
timeout 600 bash -ec "$(documented spark-submit)" 2>"$scratch/job.log" || { tail -n 60 "$scratch"/{worker,job}.log "$scratch"/work/*/0/stderr >&2; exit 1; }
