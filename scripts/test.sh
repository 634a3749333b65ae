#!/usr/bin/env bash
# Runs the tests in parts, each in a JVM of its own: test.sh [PART...]. A part is a driver, `plain` for the tests that need
# no device, `pair` for those with two vendors, `doubles` for two devices of which one has doubles, `java25` for those that need a new JDK, `spark`,
# or a profile of the test bed (intel-board, xrt, rocm). Under CI=true, a driver that cannot be installed is a failure.
set -uo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
source "$root/scripts/setup.sh"
source "$root/scripts/drivers.sh"
[ $# -gt 0 ] || set -- pocl oclgrind plain pocl7 intel-cpu pair doubles java25 rusticl rocm emulator intel-board xrt spark
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

use_drivers_of() {
  case $1 in
    plain) command -v clang-15 >/dev/null || install_packages clang-15 ;;
    pair) use_driver pocl+intel-cpu ;;
    doubles) use_driver pocl+rusticl ;;
    spark) use_driver pocl+emulator ;;
    java25) need_jdk25 >/dev/null && use_driver pocl ;;
    *) use_driver "$1" ;;
  esac
}

# Runs a part unless another lane has taken it, and prints its output in one piece.
run_part() {
  local part=$1 own=$scratch/$1 began=$SECONDS
  mkdir "$own" 2>/dev/null || return 0
  say "testing $part"
  # The drivers' compilers need the cores more than the JVM's optimiser does.
  local lean="-XX:+UseSerialGC -XX:TieredStopAtLevel=1"
  local surefire=(surefire:test -Dsurefire.reportNameSuffix="$part" -DtempDir="surefire-$part" -DargLine="-Djava.io.tmpdir=$own $lean")
  (
    use_drivers_of "$part"
    export TMPDIR=$own POCL_CACHE_DIR=$own/pocl SLUICE_CACHE=$own/cache SLUICE_DEVICE=
    case $part in
      plain) maven "${surefire[@]}" -DexcludedGroups='driver | doubles' ;;
      pair | doubles) maven "${surefire[@]}" -Dgroups="$part" ;;
      spark) maven -f spark/pom.xml test ;;
      java25) JAVA_HOME=$(need_jdk25) maven -f src/it/java25/pom.xml test ;;
      intel-board | xrt | rocm) maven "${surefire[@]}" -Dgroups=bed ;;
      rusticl) SLUICE_DEVICE=llvmpipe maven "${surefire[@]}" -Dgroups='bed | rusticl' ;;
      *) maven "${surefire[@]}" -Dgroups=driver ;;
    esac
  ) >"$own.log" 2>&1 && mv "$own.log" "$own.passed"
  [ ! -e "$own.passed" ] || grep -a 'Tests run:' "$own.passed" | tail -1 | sed "s/.*Tests run/sluice: $part passed in $((SECONDS - began)) s. Tests run/" >&2
}

shared=() alone=() missing=() failed=()
for part in "$@"; do
  if ! (use_drivers_of "$part"); then missing+=("$part")
  # The emulator's kernels spin, so they need idle cores.
  elif [[ $part = emulator || $part = spark ]]; then alone+=("$part")
  else shared+=("$part")
  fi
done
# Two parts are projects of their own, which use the installed jar.
if [[ " $* " =~ \ (spark|java25)\  ]]; then maven -q -DskipTests install; else maven -q test-compile; fi || exit 1
for lane in 1 2; do
  (for part in "${shared[@]}"; do run_part "$part"; done) &
done
wait
for part in "${alone[@]}"; do run_part "$part"; done

for part in "${shared[@]}" "${alone[@]}"; do
  [ -e "$scratch/$part.passed" ] || { failed+=("$part"); grep -av "at org\.\(apache\.maven\|codehaus\)" "$scratch/$part.log"; }
done
if [ ${#missing[@]} -gt 0 ]; then
  say "left out, as their drivers or JDK could not be installed (Intel's drivers, PoCL 7 and JDK 25 need micromamba): ${missing[*]}"
  [ "${CI:-}" != true ] || failed+=("${missing[@]}")
fi
[ ${#failed[@]} -eq 0 ] || { say "failed: ${failed[*]}"; exit 1; }
say "all tests passed"
