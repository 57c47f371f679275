#!/usr/bin/env bash
# Sampling and timing through OpenOCD, beside its own profile and a loop in its Tcl.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

through=(-f interface/cmsis-dap.cfg -f target/stm32f4x.cfg --speed 4MHz)

# race_profile LABEL INTERFACE SIM_OPTION...: the rate does not depend on the core's clock, so a slow one spares the host.
race_profile() {
	local board=(--clock 2MHz "${@:3}") theirs ours image elf
	theirs=$(openocd_profile_rate "${board[@]}")
	figure "OpenOCD, $1: profile" "$theirs" samples/s
	# The second has code in flash and in RAM, which OpenOCD 0.12 cannot count in one go.
	for image in straight cases; do
		elf=$FIRMWARE/$image.elf
		CASES=$elf in_time "${board[@]}" -- cyccnt sample -f "interface/$2.cfg" -f target/stm32f4x.cfg --speed 4MHz \
			-e "$elf" -t 4s --format json
		ours=$(jq '.samples / .seconds' out.txt)
		figure "OpenOCD, $1: cyccnt sample, $image.elf" "$ours" samples/s
		target "OpenOCD, $1: sample against profile, $image.elf" "$(calc "$ours / $theirs")" times '>=' 0.7
	done
}

race_profile "ST-Link, 1ms" stlink-dap --probe stlink --latency 1ms
race_profile "CMSIS-DAP, 125us" cmsis-dap --latency 125us

for latency in 1ms 125us; do
	board=(--latency "$latency")

	figure "OpenOCD, $latency: Tcl loop" "$(openocd_tcl_call_rate "${board[@]}")" calls/s
	in_time "${board[@]}" -- cyccnt measure "${through[@]}" -e "$CASES" --clock 16MHz -n 60 --format json fixed
	figure "OpenOCD, $latency: cyccnt measure" "$(jq '.timings[0].count / .seconds' out.txt)" calls/s
done
