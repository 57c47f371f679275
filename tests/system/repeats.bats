#!/usr/bin/env bats
# Calls that repeat are timed several at once; the one that is different is neither passed over nor wrong.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

HABITS=$FIRMWARE/habits.elf
PROBES=("--packet-size 64" "--packet-size 64 --packet-count 2" "--probe jlink")

# measure_through PROBE [SIM_OPTION...] ELF -- ARGUMENT...: from the reset vector, so that the calls are known.
measure_through() {
	local probe
	read -ra probe <<<"$1"
	echo "$*"
	measure_on "${probe[@]}" --start-halted "${@:2}" --clock 16MHz
}

@test "repeating calls: another caller, another depth, a long call and a long pause are all timed, in order" {
	for probe in "${PROBES[@]}"; do
		for what in two_callers one_caller; do
			measure_through "$probe" --watch $what "$HABITS" -- -n 120 $what
			assert_exact $what 120
			assert_truth '(.calls | length == 120) and $result.disturbance.halts == .debugger.halts'
			assert_json result.json '.timings[0].dropped == 0'
		done
	done
}

@test "repeating calls: with interrupts masked, and the slowest call comes with its arguments" {
	for probe in "${PROBES[@]}"; do
		measure_through "$probe" "$HABITS" -- --mask-irq -n 20 one_caller
		assert_exact one_caller 20
		assert_json result.json '.timings[0].slowest.arguments == [29, 19, 20, 21]'
		measure_through "$probe" "$HABITS" -- --mask-irq -n 70 two_callers
		assert_exact two_callers 70
		assert_truth '$result.timings[0].interrupted.count == 0 and .exceptions_taken > 0 and (.state.masked | not)'
	done
}

@test "repeating calls: a call takes less than a round trip, and less than three on a J-Link" {
	measure_through "--packet-size 64" "$FIRMWARE/cases.elf" -- -n 500 fixed
	assert_exact fixed 500
	assert_truth '.debugger.round_trips < 500'
	measure_through "--probe jlink" "$FIRMWARE/cases.elf" -- -n 500 fixed
	assert_exact fixed 500
	assert_truth '.debugger.round_trips < 3 * 500'
}

@test "repeating calls: a reset at either end of a call costs that call at most" {
	for probe in "${PROBES[@]}"; do
		# About 66 stops calibrate; then each call has two.
		for reset in "91 none" "92 none" "91 units" "92 all"; do
			measure_through "$probe" --reset-at-halt "${reset% *}" --reset-wipes "${reset#* }" "$HABITS" -- -n 18 one_caller
			assert_exact one_caller 18 1
			assert_json result.json '.resets == 1 and .timings[0].dropped <= 1'
		done
	done
}

@test "repeating calls: a rare call that writes the counter, or turns it off, is dropped" {
	for probe in "${PROBES[@]}"; do
		for elf in zero trace; do
			measure_through "$probe" "$FIRMWARE/habits-$elf.elf" -- -n 40 two_callers
			assert_exact two_callers 40 4
			assert_json result.json '.timings[0].dropped > 0'
		done
	done
}

@test "repeating calls: a stop between two calls is not taken for an entry" {
	for probe in "${PROBES[@]}"; do
		measure_through "$probe" "$FIRMWARE/habits-enable.elf" -- -n 35 one_caller
		assert_exact one_caller 35
	done
}

@test "repeating calls: through garbled answers, each call that was stopped is timed or counted as dropped" {
	for probe in "${PROBES[@]:0:2}"; do
		measure_through "$probe" --garble 1 "$HABITS" -- -n 100 one_caller
		assert_exact one_caller 100 "$(jq '.timings[0].drops.link // 0' result.json)"
	done
}

@test "repeating calls: a BKPT instruction ends the run with its place, and the calls before it stand" {
	for probe in "${PROBES[@]}"; do
		for what in two_callers one_caller; do
			STATUS=3 measure_through "$probe" "$FIRMWARE/habits-bkpt.elf" -- $what
			assert_contains "$stderr" "in two_callers, on a BKPT instruction"
			assert_exact $what 30
		done
	done
}
