#!/usr/bin/env bats
# A standby that wipes the debug units while a job is being set up, or again and again.
# shellcheck disable=SC2154 # set by run
load helpers
load sim

CASES=$FIRMWARE/cases.elf

@test "a standby at any moment of attaching costs no figure" {
	for transfer in {80..480..37}; do
		echo "at $transfer"
		measure_on --wipe-at "$transfer" "$CASES" -- --clock 16MHz -n 3 leaf
		assert_exact leaf 3 1
		assert_untouched
	done
	for transfer in 250 600; do
		job_on irq --wipe-at $transfer "$FIRMWARE/interrupts.elf" -- --swo 8M --clock 16MHz -n 5 SysTick
		assert_json result.json '.irqs[0] | .method == "trace" and .duration.count >= 5'
	done
}

@test "a standby that wipes the DWT all the time is named" {
	for job in sample "measure main"; do
		# shellcheck disable=SC2086 # a command and its argument
		STATUS=3 on_board --deep-sleep wipes --latency 1ms "$FIRMWARE/straight-deep.elf" -- cyccnt $job -e "$FIRMWARE/straight-deep.elf" --clock 16MHz
		assert_contains "$stderr" "by standby"
	done
}

@test "samples of a DWT that is off are not taken for sleep or for code" {
	for board in m4:cases m0plus:needs-m0; do
		sample_until 20000 --core "${board%:*}" --wipe-at 3000 "$FIRMWARE/${board#*:}.elf" --
		assert_contains "$stderr" "set up again"
		assert_json result.json '.samples > 5000 and ([.states[].samples] | add) == 0 and all(.functions[]; .name | test("^\\w+$"))'
	done
}
