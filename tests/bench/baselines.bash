# shellcheck shell=bash
# What stock OpenOCD does on a virtual probe with SWD at KHZ, and the same jobs by cyccnt. Source it after lib.sh.
# Each rate takes the board's options, and prints one figure.

CASES=$FIRMWARE/cases.elf
CALLS=1000
KHZ=4000

# in_time SIM_OPTION... -- COMMAND...: on a board with the test firmware; repeated if the simulator fell behind.
in_time() {
	local board=()
	while [[ $1 != -- ]]; do
		board+=("$1")
		shift
	done
	for _ in 1 2 3 4 5; do
		cyccnt-sim --truth truth.json "${board[@]}" "$CASES" "$@" >out.txt 2>err.txt || {
			cat err.txt >&2
			return 1
		}
		jq -e '.boards[0].behind' truth.json >/dev/null || return 0
	done
	echo "the simulator could not keep real time" >&2
	return 1
}

# with_openocd TCL SIM_OPTION...: prints what the Tcl puts after "figure ".
with_openocd() {
	local interface=cmsis-dap transport=swd
	[[ $* != *"--probe jlink"* ]] || interface=jlink
	[[ $* != *"--probe stlink"* ]] || interface=stlink-dap transport=dapdirect_swd
	in_time "${@:2}" -- openocd -c 'gdb_port disabled; tcl_port disabled; telnet_port disabled' \
		-f "interface/$interface.cfg" -c "transport select $transport" -f target/stm32f4x.cfg \
		-c "adapter speed $KHZ; init" -c "$1" -c exit
	cat out.txt err.txt | sed -n 's/^figure //p'
}

# Samples a second. Each `profile` ends at 10,000 samples.
openocd_profile_rate() {
	# shellcheck disable=SC2016 # Tcl's variables
	with_openocd 'set start [clock microseconds]
		for {set i 0} {$i < 3} {incr i} { profile 100 gmon.out }
		echo "figure [expr {30000e6 / ([clock microseconds] - $start)}]"' "$@"
}

# Calls a second, by the loop that people write by hand.
openocd_tcl_call_rate() {
	local entry
	entry=0x$(arm-none-eabi-nm "$CASES" | awk '$3 == "fixed" { print $1 }')
	# shellcheck disable=SC2016 # Tcl's variables
	with_openocd "set entry $entry"'
		halt
		set start [clock microseconds]
		for {set i 0} {$i < 30} {incr i} {
			bp $entry 2 hw; resume; wait_halt; rbp $entry
			set before [read_memory 0xe0001004 32 1]
			set back [expr {[dict get [get_reg lr] lr] & ~1}]
			bp $back 2 hw; resume; wait_halt; rbp $back
			set cycles [expr {[read_memory 0xe0001004 32 1] - $before}]
		}
		echo "figure [expr {30e6 / ([clock microseconds] - $start)}]"' "$@"
}

cyccnt_sample_rate() {
	in_time "$@" -- cyccnt sample -e "$CASES" --speed "${KHZ}kHz" -t 2s --format json
	jq '.samples / .seconds' out.txt
}

# WHAT is the function: `fixed` has one caller, and `shared_work` one that is itself called from two depths.
cyccnt_call_rate() {
	in_time "$@" -- cyccnt measure -e "$CASES" --clock 16MHz --speed "${KHZ}kHz" -n $CALLS --format json "${WHAT:-fixed}"
	jq '.timings[0].count / .seconds' out.txt
}

# median COMMAND...: of the figures that three runs print.
median() {
	for _ in 1 2 3; do "$@"; done | sort -g | sed -n 2p
}

# race LABEL THEIRS OURS UNIT SIM_OPTION...: prints both figures, and sets ours and ratio.
# shellcheck disable=SC2034 # for the caller
race() {
	local theirs
	theirs=$(median "$2" "${@:5}")
	ours=$(median "$3" "${@:5}")
	ratio=$(calc "$ours / $theirs")
	figure "$1, OpenOCD" "$theirs" "$4"
	figure "$1, cyccnt" "$ours" "$4"
}

race_sampling() {
	race "$1: sampling" openocd_profile_rate cyccnt_sample_rate samples/s "${@:2}"
}

# Also sets trips: round trips a call, start-up included.
# shellcheck disable=SC2034 # for the caller
race_timing() {
	race "$1: timing" openocd_tcl_call_rate cyccnt_call_rate calls/s "${@:2}"
	trips=$(jq ".boards[0].debugger.round_trips / $CALLS" truth.json)
}
