#!/usr/bin/env bash
# Makes one folder with a Java runtime, the command line and the benchmarks, and prints its path.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
source "$root/scripts/setup.sh"
build_benchmarks
bundle=${1:-$root/target/bundle}
if [ -e "$bundle" ] && [ ! -d "$bundle/runtime" ] && [ -n "$(ls -A "$bundle")" ]; then
  say "$bundle exists, and is no bundle"
  exit 2
fi
rm -rf "$bundle"/{runtime,lib,benchmarks}
mkdir -p "$bundle"/{lib,benchmarks}
"${JAVA_HOME:+$JAVA_HOME/bin/}jlink" --add-modules java.base,java.desktop,java.logging,java.management,java.naming,jdk.jfr,jdk.unsupported \
  --strip-debug --no-header-files --no-man-pages --compress=2 --output "$bundle/runtime" >&2
# Licence files are links, which some ways of copying drop.
find "$bundle/runtime/legal" -type l -exec sh -c 'cp --remove-destination "$(readlink -f "$1")" "$1"' _ {} \;
cp "$root/target/sluice.jar" "$root"/target/lib/*.jar "$bundle/lib/"
cp "$root"/benchmarks/target/lib/*.jar "$bundle/benchmarks/"
# Aparapi's libraries for other systems would make the bundle a third larger.
natives=$(mktemp -d)
jar=${JAVA_HOME:+$JAVA_HOME/bin/}jar
(cd "$natives" && "$jar" xf "$root/benchmarks/target/lib/aparapi-jni.jar" com "linux/libaparapi_$(uname -m).so")
"$jar" cf "$bundle/benchmarks/aparapi-jni.jar" -C "$natives" .
rm -r "$natives"
cp "$root/scripts/start.sh" "$bundle/sluice"
cp "$root/LICENSE" "$bundle/"
say "the bundle has $(du -sm "$bundle" | cut -f1) MiB; start it with $bundle/sluice"
echo "$bundle"
