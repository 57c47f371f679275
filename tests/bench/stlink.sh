#!/usr/bin/env bash
# Sampling and timing through an ST-Link, beside OpenOCD's stlink-dap driver on the same virtual probe.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

CALLS=300

# The mean length of a halt in the latest run, by the simulator.
stop_ms() {
	jq '.boards[0].debugger | 1000 * .halted_seconds / .halts' truth.json
}

name="V2, 1 ms, 4 MHz" board=(--probe stlink --latency 1ms)
race_sampling "$name" "${board[@]}"
target "$name: sample against profile" "$ratio" times '>=' 1.25
race_timing "$name" "${board[@]}"
target "$name: measure against the Tcl loop" "$ratio" times '>=' 20
target "$name: a stop" "$(stop_ms)" ms '<=' 5
figure "$name: round trips a call, start-up included" "$trips" trips

name="V3, 125 us, 24 MHz" board=(--probe stlink-v3 --latency 125us) KHZ=24000
race_sampling "$name" "${board[@]}"
target "$name: sample against profile" "$ratio" times '>=' 1.2
race_timing "$name" "${board[@]}"
target "$name: measure against the Tcl loop" "$ratio" times '>=' 7
figure "$name: a stop" "$(stop_ms)" ms
