#!/usr/bin/env bash
# Timing a function of 300 us in firmware with a 1 kHz tick, beside OpenOCD on the same virtual probe.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

CASES=$FIRMWARE/ticking.elf

race_timing "300 us, 64 B, 1 ms" --packet-size 64 --packet-count 4 --latency 1ms
target "300 us, 64 B, 1 ms: round trips a call, start-up included" "$trips" trips '<=' 1.4

race_timing "300 us, J-Link, 1 ms" --probe jlink --latency 1ms
target "300 us, J-Link, 1 ms: measure against the Tcl loop" "$ratio" times '>=' 10
