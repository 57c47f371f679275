#!/usr/bin/env bats
# The five promises of docs/architecture.md.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

CASES=$FIRMWARE/cases.elf

@test "promise 1: no command writes memory or the counter, resets, or turns the counter off" {
	on_board "$CASES" -- bash -c 'cyccnt info -e "$1" && cyccnt sample -t 100ms &&
		cyccnt measure -e "$1" -n 5 leaf ram_func SysTick_Handler' - "$CASES"
	assert_untouched
	assert_truth '.resets == 0 and .state.dwt_ctrl % 2 == 1 and .state.demcr == 16777216'
}

# bats test_tags=realtime
@test "promise 2: the stated halts are the true ones, and the halted time is near the truth" {
	measure_on --packet-size 64 --latency 1ms "$CASES" -- -n 60 leaf recurse SysTick_Handler ram_func
	assert_truth '$result.disturbance.halts == .debugger.halts'
	assert_truth '$result.disturbance.halted_seconds / .debugger.halted_seconds | . > 0.6 and . < 1.5'
}

@test "promise 2: --no-halt means no halt" {
	STATUS='0|4' measure_on "$FIRMWARE/delay.elf" -- --no-halt --timeout 500ms -n 3 delay_cycles
	assert_json result.json '.timings[0].method == "poll" and .disturbance.halts == 0'
	assert_truth '.debugger.halts == 0'
	assert_untouched
}

@test "promise 3: a figure is exact, or has bounds, or has a statistical error" {
	measure_on "$CASES" -- -n 5 leaf ram_func
	assert_json result.json '.timings | map(.exact) == [true, false] and all(.[1].calls[]; .low < .high)'
	assert_exact leaf 5 5
	on_board "$CASES" -- cyccnt sample -e "$CASES" --format json -t 300ms
	assert_json result.json '(.functions | length) > 10 and all(.functions[]; .error > 0)'
}

@test "promise 3: a call that cannot be trusted is dropped, with its cause" {
	measure_on --reset-at-halt 12 "$FIRMWARE/slow.elf" -- --clock 16MHz -n 10 slow
	assert_json result.json '.timings[0] | .dropped == 1 and .drops == {reset: 1}'
}

@test "promise 4: the target is left as found after each signal" {
	for signal in INT TERM HUP; do
		STATUS=4 on_board "$FIRMWARE/pending.elf" -- "${DURING[@]}" "sim wait halts 140; kill -$signal \$pid" \
			cyccnt measure -e "$FIRMWARE/pending.elf" --format json --clock 16MHz --mask-irq -n 1000000 recurse
		assert_json result.json '.timings[0].count > 0'
		assert_exact recurse "$(jq '.timings[0].count' result.json)" 1
		assert_untouched
	done
}

@test "promise 4: the target is left as found after a time-out, an error and a closed pipe" {
	STATUS=4 measure_on "$CASES" -- --clock 16MHz --timeout 100ms never_called
	assert_untouched
	STATUS=3 measure_on --chip unknown "$CASES" -- --clock 16MHz --freeze timers leaf
	assert_untouched
	on_board "$CASES" -- bash -c 'cyccnt measure -e "$1" --clock 16MHz -n 5 leaf 2>&1 | true' - "$CASES"
	assert_truth '.debugger.halts > 0'
	assert_untouched
}

@test "promise 4: a core found halted runs, is halted again, and the result says so" {
	measure_on --start-halted "$CASES" -- -n 5 --mask-irq leaf
	assert_exact leaf 5
	assert_contains "$stderr" "found halted"
	assert_truth '.state | .halted and (.masked | not) and .breakpoints == 0 and .watchpoints == 0'
}

@test "promise 4: after kill -9 the next command undoes what was left" {
	for halts in 21 100 137; do
		on_board --packet-size 64 --latency 1ms "$CASES" -- "${DURING[@]}" \
			"sim wait halts $halts; kill -KILL \$pid; wait \$pid; sim truth >left.json; exec cyccnt info" \
			cyccnt measure -e "$CASES" --clock 16MHz --mask-irq --freeze timers -n 1000000 recurse
		assert_json left.json '.boards[0].state | .debug_enabled and .watchpoints > 0 and .dbgmcu_freeze > 0'
		assert_contains "$stderr" "killed run"
		assert_untouched
	done
}

@test "promise 4: a killed run's journal leaves alone what another debugger has set since" {
	# OpenOCD can trip over the answers that the killed run left in the probe.
	on_board "$CASES" -- "${DURING[@]}" 'sim wait halts 21; kill -KILL $pid; wait $pid
		until openocd -c "gdb_port disabled; tcl_port disabled; telnet_port disabled" -f interface/cmsis-dap.cfg \
			-f target/stm32f4x.cfg -c "init; halt; mww 0xe0002008 0x48000ff1; exit"; do :; done
		sim truth >left.json; exec cyccnt info' cyccnt measure -e "$CASES" --clock 16MHz -n 1000000 leaf
	assert_json left.json '.boards[0].state.breakpoints == 1'
	assert_truth '.state | .breakpoints == 1 and .fp_ctrl % 2 == 1'
}

@test "promise 5: a failure names its cause and the next step" {
	STATUS=3 measure_on --dwt-lock stuck "$FIRMWARE/cases.elf" -- leaf
	[[ $stderr == "cyccnt: the DWT is locked: "*"; 'cyccnt sample' still works" ]] || fail "$stderr"
	assert_empty "$output"
}
