#!/usr/bin/env bash
# Runs a command that sees only the named test drivers: scripts/with-driver.sh pocl+emulator ./sluice bench emulator
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
source "$root/scripts/setup.sh"
source "$root/scripts/drivers.sh"
for name in ${1//+/ }; do
  use_driver "$name"
  if [ "$name" != "$1" ]; then
    mkdir -p "$drivers/$1"
    cp "$OCL_ICD_VENDORS/driver.icd" "$drivers/$1/$name.icd"
    export OCL_ICD_VENDORS=$drivers/$1
  fi
done
exec "${@:2}"
