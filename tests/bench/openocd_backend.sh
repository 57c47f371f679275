#!/usr/bin/env bash
# Sampling and timing through OpenOCD, beside its own profile and a loop in its Tcl.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

through=(-f interface/cmsis-dap.cfg -f target/stm32f4x.cfg --speed 4MHz)

for latency in 1ms 125us; do
	board=(--latency "$latency")

	theirs=$(openocd_profile_rate "${board[@]}")
	figure "OpenOCD, $latency: profile" "$theirs" samples/s
	# The second has code in flash and in RAM, which OpenOCD 0.12 cannot count in one go.
	for image in straight cases; do
		elf=$FIRMWARE/$image.elf
		CASES=$elf in_time "${board[@]}" -- cyccnt sample "${through[@]}" -e "$elf" -t 4s --format json
		ours=$(jq '.samples / .seconds' out.txt)
		figure "OpenOCD, $latency: cyccnt sample, $image.elf" "$ours" samples/s
		target "OpenOCD, $latency: sample against profile, $image.elf" "$(calc "$ours / $theirs")" times '>=' 0.7
	done

	figure "OpenOCD, $latency: Tcl loop" "$(openocd_tcl_call_rate "${board[@]}")" calls/s
	in_time "${board[@]}" -- cyccnt measure "${through[@]}" -e "$CASES" --clock 16MHz -n 60 --format json fixed
	figure "OpenOCD, $latency: cyccnt measure" "$(jq '.timings[0].count / .seconds' out.txt)" calls/s
done
