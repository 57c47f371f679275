#!/usr/bin/env bash
# Sampling and timing through OpenOCD's Tcl port, beside loops inside the same OpenOCD.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

through=(-f interface/cmsis-dap.cfg -f target/stm32f4x.cfg --speed 4MHz)

# read_memory_rate POLLING SIM_OPTION...: samples a second, counted by address as a profile needs.
read_memory_rate() {
	# shellcheck disable=SC2016 # Tcl's variables
	with_openocd "poll $1"'
		set start [clock microseconds]
		for {set i 0} {$i < 1000} {incr i} { dict incr counts [read_memory 0xe000101c 32 1] }
		echo "figure [expr {1000e6 / ([clock microseconds] - $start)}]"' "${@:2}"
}

for latency in 1ms 125us; do
	board=(--latency "$latency")

	theirs=$(read_memory_rate on "${board[@]}")
	in_time "${board[@]}" -- cyccnt sample "${through[@]}" -e "$CASES" -t 2s --format json
	ours=$(jq '.samples / .seconds' out.txt)
	figure "OpenOCD, $latency: read_memory loop" "$theirs" samples/s
	figure "OpenOCD, $latency: the same after 'poll off'" "$(read_memory_rate off "${board[@]}")" samples/s
	figure "OpenOCD, $latency: cyccnt sample" "$ours" samples/s
	target "OpenOCD, $latency: sample against the read_memory loop" "$(calc "$ours / $theirs")" times '>=' 1

	figure "OpenOCD, $latency: Tcl loop" "$(openocd_tcl_call_rate "${board[@]}")" calls/s
	in_time "${board[@]}" -- cyccnt measure "${through[@]}" -e "$CASES" --clock 16MHz -n 60 --format json fixed
	figure "OpenOCD, $latency: cyccnt measure" "$(jq '.timings[0].count / .seconds' out.txt)" calls/s
done
