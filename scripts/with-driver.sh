#!/usr/bin/env bash
# Runs a command on one of the test drivers: scripts/with-driver.sh emulator ./sluice devices
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
source "$root/scripts/setup.sh"
source "$root/scripts/drivers.sh"
use_driver "$1"
exec "${@:2}"
