#!/usr/bin/env bash
# Installs the jars and the Maven plugin from a fresh clone, and uses them from a project outside the checkout. Then it fails on any break of the API
# since the last release, whose commit config/released-commit names. A copy without that commit, such as a shallow clone,
# compares with config/released-api.txt. Under CI=true, it is a failure if neither is there. Usage: check-release.sh [COMMIT in its place]
set -euo pipefail
export LC_ALL=C
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
source "$root/scripts/setup.sh"
source "$root/scripts/drivers.sh"
checkout=$root
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
fail() { say "$*"; exit 1; }
maven_in() { root=$scratch/$1 maven -q "${@:2}"; }
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

if ! git clone -q "$checkout" "$scratch/current"; then
  say "this is no git checkout, so a copy stands for the clone"
  mkdir "$scratch/current"
  tar -C "$checkout" --exclude=target -cf - . | tar -C "$scratch/current" -xf -
fi
maven_in current -Prelease -Dmaven.test.skip install
for kind in sources javadoc; do
  [ -s "$scratch/current/target/sluice-$kind.jar" ] || fail "the jar of $kind is missing"
done

maven_in current -f maven-plugin/pom.xml install

use_driver pocl
cp -r "$scratch/current/src/it/consumer" "$scratch/consumer"
maven_in consumer package
libraries=$(ls "$scratch/consumer/target/lib" | tr '\n' ' ')
[ "$libraries" = "jna.jar jocl.jar jspecify.jar slf4j-api.jar sluice.jar " ] || fail "a user's project gets $libraries"
printed=$(timeout 120 "$java" -p "$scratch/consumer/target/lib:$scratch/consumer/target/classes" --add-modules ALL-MODULE-PATH -m example/example.Main)
[ "$printed" = "dev.sluice [2, 5, 14]" ] || fail "a user's project prints $printed"
printed=$(timeout 120 "$java" -jar "$scratch"/current/target/sluice-*cli.jar run "$scratch/consumer/src/main/resources/kernels/powers.cl" \
  -D POWER=2 --buffer x=int:1,2,3 --launch 'raise(x)@3' --print x)
[ "$printed" = "x = 1 4 9" ] || fail "the command line's jar prints $printed"
printf 'kernel void wrong(global int *x) {\n  x[0] = y;\n}\n' >"$scratch/consumer/src/main/resources/kernels/wrong.cl"
! printed=$(maven_in consumer generate-sources 2>&1) && [[ $printed = *wrong.cl:2:10:\ error* ]] || fail "a wrong kernel gives $printed"

released=${1:-$(cat "$checkout/config/released-commit")}
listing=$checkout/config/released-api.txt
if ! git -C "$checkout" cat-file -e "$released^{commit}" 2>/dev/null; then
  if [ "$(head -1 "$listing" 2>/dev/null)" != "# $released" ]; then
    say "the jars work, but their API was NOT compared: this copy has neither the commit $released nor its listing"
    [ "${CI:-}" != true ]
    exit
  fi
  maven_in current -f spark/pom.xml -Dmaven.test.skip package
  lost=$(comm -23 <(tail -n +2 "$listing") <("$checkout/scripts/list-api.sh" "$scratch/current"))
  [ -z "$lost" ] || fail "these parts of the API of $released are gone or have changed:"$'\n'"$lost"
  say "the jars work, and keep the API of $released, by its listing, as this copy lacks the commit"
  exit
fi
mkdir "$scratch/released"
git -C "$checkout" archive "$released" | tar -C "$scratch/released" -xf -
maven_in released -Dmaven.test.skip package
compare() { maven_in current -Pcompatibility japicmp:cmp -Dreleased.jar="$scratch/released/$1" -Dcurrent.jar="$scratch/current/$1" -Dinterfaces.may.grow="$2"; }
compare target/sluice.jar true
if [ -d "$scratch/released/spark" ]; then
  for tree in released current; do maven_in $tree -f spark/pom.xml -Dmaven.test.skip package; done
  compare spark/target/sluice-spark.jar false
fi
if [ $# = 0 ]; then
  diff "$listing" <(echo "# $released"; "$checkout/scripts/list-api.sh" "$scratch/released") >&2 || fail "$listing is not the listing of $released"
fi
say "the jars work, and keep the API of $released"
