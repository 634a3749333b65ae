#!/usr/bin/env bash
# Installs the jars and the Maven plugin from a fresh clone, and uses them from a Maven and a Gradle project outside the checkout. Then it fails
# on any break of the API since the last release, whose commit config/released-commit names, unless CHANGELOG.md lists the break.
# A copy without that commit, such as a shallow clone, compares with config/released-api.txt. Under CI=true, it is a failure if neither
# is there, or if Gradle cannot be installed. Usage: check-release.sh [COMMIT in its place]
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

jar=${JAVA_HOME:+$JAVA_HOME/bin/}jar
mkdir "$scratch/again"
tar -C "$scratch/current" --exclude=target --exclude=.git -cf - . | tar -C "$scratch/again" -xmf -
maven_in again -Prelease -Dmaven.test.skip verify
for built in "$scratch"/current/target/sluice*.jar; do
  cmp -s "$built" "$scratch/again/target/${built##*/}" || fail "two builds of ${built##*/} differ"
done
exported=$("$jar" -d -f "$scratch/current/target/sluice.jar" | sed -n 's/^exports //p' | tr '\n' ' ')
[ "$exported" = "$(printf 'dev.sluice%s ' '' .algorithms .error .interop .junit .stream .type)" ] || fail "the module exports $exported"

maven_in current -f maven-plugin/pom.xml install

use_driver pocl
cp -r "$scratch/current/src/it/consumer" "$scratch/consumer"
maven_in consumer package
libraries=$(ls "$scratch/consumer/target/lib" | tr '\n' ' ')
[ "$libraries" = "jna.jar jocl.jar jspecify.jar slf4j-api.jar sluice.jar " ] || fail "a user's project gets $libraries"
printed=$(timeout 120 "$java" -p "$scratch/consumer/target/lib:$scratch/consumer/target/classes" -m example/example.Main)
[ "$printed" = "dev.sluice [2, 5, 14]" ] || fail "a user's project prints $printed"
printed=$(timeout 120 "$java" -jar "$scratch"/current/target/sluice-*cli.jar run "$scratch/consumer/src/main/resources/kernels/powers.cl" \
  -D POWER=2 --buffer x=int:1,2,3 --launch 'raise(x)@3' --print x)
[ "$printed" = "x = 1 4 9" ] || fail "the command line's jar prints $printed"
if tool_from_conda gradle bin/gradle gradle=9.3.1 --no-deps; then
  # The project finds Sluice and its libraries where Maven has put them, so Gradle needs no network.
  printed=$(timeout 300 "$tools/gradle/bin/gradle" -q --offline --no-daemon -g "$scratch/gradle" -p "$scratch/consumer" run)
  [[ $printed = *" [2, 5, 14]" ]] || fail "a user's Gradle project prints $printed"
else
  say "the Gradle project was NOT tried, as Gradle needs micromamba"
  [ "${CI:-}" != true ]
fi
printf 'kernel void wrong(global int *x) {\n  x[0] = y;\n}\n' >"$scratch/consumer/src/main/resources/kernels/wrong.cl"
! printed=$(maven_in consumer generate-sources 2>&1) && [[ $printed = *wrong.cl:2:10:\ error* ]] || fail "a wrong kernel gives $printed"

# Reads names such as Type.member, and fails unless the changelog's upgrade steps have a row "`Type.member` is removed" or "`Type.member` has a new signature" for each.
require_listed() {
  local name unlisted=
  while read -r name; do
    grep -Eq "^\| \`(${name%%.*}|${name//./\\.})\` (is removed|has a new signature)" "$scratch/current/CHANGELOG.md" || unlisted+=" $name"
  done < <(tr '$' . | sort -u)
  [ -z "$unlisted" ] || fail "these parts of the API of $released are gone or have changed, and CHANGELOG.md does not list them:$unlisted"
}

released=${1:-$(cat "$checkout/config/released-commit")}
listing=$checkout/config/released-api.txt
if ! git -C "$checkout" cat-file -e "$released^{commit}" 2>/dev/null; then
  if [ "$(head -1 "$listing" 2>/dev/null)" != "# $released" ]; then
    say "the jars work, but their API was NOT compared: this copy has neither the commit $released nor its listing"
    [ "${CI:-}" != true ]
    exit
  fi
  maven_in current -f spark/pom.xml -Dmaven.test.skip package
  comm -23 <(tail -n +2 "$listing") <("$checkout/scripts/list-api.sh" "$scratch/current") |
    sed -E 's/^([^:]*):.* ([A-Za-z0-9_.$]+)[(;].*/\1.\2/; t named; s/.*(class|interface) ([A-Za-z.$]+).*/\2/; :named; s/^([a-z]+\.)*//' | require_listed
  say "the jars work, and keep the API of $released, by its listing, as this copy lacks the commit"
  exit
fi
mkdir "$scratch/released"
git -C "$checkout" archive "$released" | tar -C "$scratch/released" -xf -
# The released Spark module needs the released library.
maven_in released -Dmaven.test.skip install
# In japicmp's report, the fourth character of a line marks a break. A type counts by itself if none of its members is marked.
compare() {
  maven_in current -Pcompatibility japicmp:cmp -Dreleased.jar="$scratch/released/$1" -Dcurrent.jar="$scratch/current/$1" -Dinterfaces.may.grow="$2"
  awk 'function end_type() { if (broken) print type; broken = 0 }
    /^[-+*=][-+*=][-+*=]/ { end_type(); match($0, /dev\.sluice[A-Za-z0-9.$]*/); type = substr($0, RSTART, RLENGTH); sub(/^([a-z]+\.)*/, "", type); broken = /^...[!*]/ }
    /^\t...[!*] .*(METHOD|CONSTRUCTOR|FIELD):/ {
      broken = 0
      member = match($0, /[A-Za-z0-9_$]+\([^+-]/) ? substr($0, RSTART, RLENGTH - 2) : $NF
      print type "." member
    }
    /^\t...[!*] .*(SUPERCLASS|INTERFACE):/ { print type }
    END { end_type() }' "$scratch/current/target/japicmp/default-cli.diff" | require_listed
}
compare target/sluice.jar true
if [ -d "$scratch/released/spark" ]; then
  for tree in released current; do maven_in $tree -f spark/pom.xml -Dmaven.test.skip package; done
  compare spark/target/sluice-spark.jar false
fi
if [ $# = 0 ]; then
  diff "$listing" <(echo "# $released"; "$checkout/scripts/list-api.sh" "$scratch/released") >&2 || fail "$listing is not the listing of $released"
fi
say "the jars work, and keep the API of $released"
