#!/usr/bin/env bash
# Runs a command that sees only the named test drivers: scripts/with-driver.sh pocl+emulator ./sluice bench emulator
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
source "$root/scripts/setup.sh"
source "$root/scripts/drivers.sh"
use_driver "$1"
exec "${@:2}"
