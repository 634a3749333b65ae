#!/usr/bin/env bash
# Prints each public type and member of a built checkout's jars on a line of its own: list-api.sh CHECKOUT
set -euo pipefail
export LC_ALL=C
bin=${JAVA_HOME:+$JAVA_HOME/bin/}
for jar in "$1/target/sluice.jar" "$1/spark/target/sluice-spark.jar"; do
  "${bin}jar" tf "$jar" | sed -n 's/\.class$//p' | grep -Ev '/(internal|cli|samples)/|-info|^META-INF' | xargs "${bin}javap" -protected -constants -cp "$jar"
done | awk '/ {$/ { type = ""; if (/^public/) { print; match($0, /dev\.sluice[A-Za-z.$]*/); type = substr($0, RSTART, RLENGTH) } }
  /^abstract class dev\.sluice\.(Buffer|Command)Methods / { type = "dev.sluice.Sluice" }
  /^  / && type { print type ":" $0 }' | sed 's/dev\.sluice\.//g; s/java\.[a-z.]*//g; s/  */ /g' |
  # A superclass that users cannot name is no part of the API.
  sed 's/ extends SegmentAccess<A>//; s/ extends CommandMethods//' | sort -u
