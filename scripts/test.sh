#!/usr/bin/env bash
# Runs the tests that need no device once, and the others once for each driver, each in a JVM of its own.
# Usage: test.sh [DRIVER...]. Under CI=true, a driver that cannot be installed is a failure.
set -uo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
source "$root/scripts/setup.sh"
source "$root/scripts/drivers.sh"
[ $# -gt 0 ] || set -- pocl emulator intel-cpu pocl7 oclgrind
failed=() missing=()
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

command -v clang-15 >/dev/null || install_packages clang-15 || missing+=(clang-15)
maven -q test-compile || exit 1
maven surefire:test -DexcludedGroups=driver || failed+=("no device")
for name in "$@"; do
  mkdir "$scratch/$name"
  (
    use_driver "$name" || exit 77
    say "testing on $name"
    export TMPDIR=$scratch/$name POCL_CACHE_DIR=$scratch/$name/pocl SLUICE_CACHE=$scratch/$name/cache SLUICE_DEVICE=
    maven surefire:test -Dgroups=driver -Dsurefire.reportNameSuffix="$name" -DargLine="-Djava.io.tmpdir=$TMPDIR"
  )
  case $? in 0) ;; 77) missing+=("$name") ;; *) failed+=("$name") ;; esac
done

if [ ${#missing[@]} -gt 0 ]; then
  say "left out, as they could not be installed (Intel's drivers and PoCL 7 need micromamba): ${missing[*]}"
  [ "${CI:-}" != true ] || failed+=("${missing[@]}")
fi
[ ${#failed[@]} -eq 0 ] || { say "failed: ${failed[*]}"; exit 1; }
say "all tests passed"
