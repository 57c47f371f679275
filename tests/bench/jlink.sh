#!/usr/bin/env bash
# Sampling and timing through a J-Link, beside OpenOCD on the same virtual probe.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

for latency in 1ms 125us; do
	board=(--probe jlink --latency "$latency")

	race_sampling "J-Link, $latency" "${board[@]}"
	target "J-Link, $latency: sample against profile" "$ratio" times '>=' 1.2

	race_timing "J-Link, $latency" "${board[@]}"
	target "J-Link, $latency: measure against the Tcl loop" "$ratio" times '>=' 10
	figure "J-Link, $latency: round trips a call, start-up included" "$trips" trips
	figure "J-Link, $latency: timing of calls that do not repeat, cyccnt" \
		"$(WHAT=shared_work cyccnt_call_rate "${board[@]}")" calls/s
done

# OpenOCD fails its reads here, so there is nothing to compare with.
board=(--probe jlink --latency 125us --wait 25)
figure "J-Link, 125us, 25% WAIT: cyccnt sample" "$(cyccnt_sample_rate "${board[@]}")" samples/s
figure "J-Link, 125us, 25% WAIT: cyccnt measure" "$(cyccnt_call_rate "${board[@]}")" calls/s
