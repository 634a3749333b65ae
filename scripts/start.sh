#!/usr/bin/env bash
# Starts the built command line or benchmarks, in a checkout or in a bundle.
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
if [ -d "$here/runtime" ]; then
  java=$here/runtime/bin/java own="$here/lib/*" benchmarks="$here/benchmarks/*"
else
  java=${JAVA_HOME:+$JAVA_HOME/bin/}java
  own="$here/../target/sluice.jar:$here/../target/lib/*" benchmarks="$here/../benchmarks/target/lib/*"
fi
# Under the C locale, Java cannot open a file whose name has an accent.
case "${LC_ALL:-${LC_CTYPE:-${LANG:-C}}}" in C | POSIX) export LC_ALL=C.UTF-8 ;; esac
flags=(--enable-native-access=ALL-UNNAMED -XX:MaxRAMPercentage=60)
if [ -t 2 ]; then flags+=(-Dsluice.terminal=true); fi
if [ "${1:-}" = bench ]; then
  shift
  exec "$java" "${flags[@]}" -cp "$own:$benchmarks" dev.sluice.benchmarks.Report "$@"
fi
# The JVM's optimising compiler shortens the analysis of a large design by a third, if it has cores to spare.
# It first slows code down to profile it, which would show in the times of --repeat.
if [ "$(getconf _NPROCESSORS_ONLN)" -le 4 ] || [[ " $* " == *" --repeat"* ]]; then flags+=(-XX:TieredStopAtLevel=1); fi
exec "$java" "${flags[@]}" -XX:+UseSerialGC -XX:-UsePerfData -cp "$own" dev.sluice.cli.Main "$@"
