#!/usr/bin/env bash
# Sampling and timing through a J-Link, beside OpenOCD on the same virtual probe.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

for latency in 1ms 125us; do
	board=(--probe jlink --latency "$latency")

	theirs=$(openocd_profile_rate "${board[@]}")
	ours=$(cyccnt_sample_rate "${board[@]}")
	figure "J-Link, $latency: OpenOCD profile" "$theirs" samples/s
	figure "J-Link, $latency: cyccnt sample" "$ours" samples/s
	target "J-Link, $latency: sample against profile" "$(calc "$ours / $theirs")" times '>=' 1.2

	theirs=$(openocd_tcl_call_rate "${board[@]}")
	ours=$(cyccnt_call_rate "${board[@]}")
	figure "J-Link, $latency: OpenOCD Tcl loop" "$theirs" calls/s
	figure "J-Link, $latency: cyccnt measure" "$ours" calls/s
	figure "J-Link, $latency: round trips a call, start-up included" \
		"$(jq '.boards[0].debugger.round_trips / 1000' truth.json)" trips
	target "J-Link, $latency: measure against the Tcl loop" "$(calc "$ours / $theirs")" times '>=' 10
done

# OpenOCD fails its reads here, so there is nothing to compare with.
board=(--probe jlink --latency 125us --wait 25)
figure "J-Link, 125us, 25% WAIT: cyccnt sample" "$(cyccnt_sample_rate "${board[@]}")" samples/s
figure "J-Link, 125us, 25% WAIT: cyccnt measure" "$(cyccnt_call_rate "${board[@]}")" calls/s
