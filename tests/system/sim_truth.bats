#!/usr/bin/env bats
# The simulator's truth against cycles counted by hand, in tests/firmware/counted.c.
# shellcheck disable=SC2016 # $ belongs to jq
load sim_helpers

# assert_calls NAME CYCLES: it was called often, and each call took so long.
assert_calls() {
	assert_truth "[.calls[] | select(.name == \"$1\").cycles] | length > 20 and unique == [$2]"
}

@test "calls take the cycles counted by hand, on each core" {
	for core in m4 m7 m33; do
		truth_of --core "$core" --watch leaf --watch tail --watch loop --watch caller --watch service \
			--watch SVC_Handler --watch conditional "$COUNTED"
		assert_calls leaf 22
		assert_calls tail 26
		assert_calls loop 17
		assert_calls caller 31
		assert_calls conditional 19
		assert_calls service 28
		assert_calls SVC_Handler 12
		assert_truth '.faults == 0 and all(.calls[]; .interrupted == (.name == "service"))'
		assert_truth 'all(.calls[] | select(.name == "caller"); .last_instruction == 26)'
	done
}

@test "a Cortex-M0+ enters exceptions later, and faults on Thumb-2" {
	truth_of --core m0plus --watch service --watch caller "$FIRMWARE/counted-m0.elf"
	assert_calls service 31
	assert_calls caller 31
	assert_truth '.faults == 0'
	truth_of --core m0plus "$COUNTED"
	assert_truth '.faults == 1'
}

@test "every cycle belongs to one function or to sleep" {
	truth_of --watch leaf "$COUNTED"
	assert_truth '.cycles == .sleep_cycles + ([.functions[].cycles] | add)'
	assert_truth '(.functions[] | select(.name == "leaf").cycles) - 22 * (.calls | length) | . >= 0 and . < 22'
}

@test "interrupts are held off, nest and chain, with and without floating-point frames" {
	for image in counted counted-fpu; do
		truth_of --watch-irqs "$FIRMWARE/$image.elf"
		assert_truth '.faults == 0 and [.exceptions[:6][] | [.number, .latency, .cycles, .own_cycles, .code_cycles, .chained]] ==
			[[15, 12, 1, 1, 1, false], [11, 12, 2, 2, 2, false], [22, 28, 31, 29, 7, false],
			 [45, 12, 2, 2, 2, false], [44, 31, 3, 3, 3, true], [44, 15, 3, 3, 3, false]]'
		assert_truth '[.exceptions[] | select(.number == 15).start] | [.[1:], .[:-1]] | transpose |
			map(.[0] - .[1]) | unique == [16000]'
	done
}

@test "two unprivileged tasks in one function are kept apart" {
	cyccnt-sim --truth truth.json --watch task_work --task-var current_task "$FIRMWARE/counted-tasks.elf" -- \
		cyccnt-sim --control 'wait cycles 3200000'
	assert_truth '.faults == 0 and ([.calls[] | select(.interrupted | not).cycles] | unique == [12002])'
	assert_truth '[.calls[].cycles] | max > 48000 and min == 12002'
	assert_truth '(.tasks | INDEX(.symbol // "none")) | .first_task.cycles / .second_task.cycles | . > 2.9 and . < 3.1'
	assert_truth '.cycles == .handler_cycles + ([.tasks[].cycles] | add)'
}

@test "a region runs from one address to the next arrival at another" {
	truth_of --watch leaf+2..leaf+6 --region leaf..leaf+6 "$COUNTED"
	assert_truth '[.calls[:5][].cycles] == [18, 14, 10, 6, 2]'
}

@test "an image runs at an offset, and a debugger sees it only there" {
	bare_on 'run_for 480000; show [mrw 0x08000004] [expr {[mrw 0x08010004] & ~1}]' \
		--load-offset 0x10000 --watch caller "$COUNTED"
	assert_shown "ffffffff $(printf %x "$(address "$COUNTED" Reset_Handler)")"
	assert_calls caller 31
}

@test "a debugger's stops add overhead to CYCCNT and not to the truth" {
	entry=$(address "$COUNTED" caller)
	TARGET=stm32f4x openocd_on "mww 0xe0001000 1; halt; bp $entry 2 hw; resume; wait_halt; rbp $entry
		set start [mrw 0xe0001004]; bp [expr {[dict get [get_reg lr] lr] & ~1}] 2 hw
		mww 0xe000edf0 0xa05f000b; mww 0xe000edf0 0xa05f0009; wait_halt
		show [expr {([mrw 0xe0001004] - \$start) & 0xffffffff}]" --halt-overhead 5 --start-halted "$COUNTED"
	assert_shown "$(printf %x 36)"
	assert_truth '.calls | map([.name, .cycles, .entry_halts, .inner_halts, .return_halts]) == [["caller", 31, 1, 0, 1]]'
}

@test "a stop at a loop head is a call only the first time round" {
	entry=$(address "$COUNTED" loop)
	TARGET=stm32f4x openocd_on "halt; bp $entry 2 hw; cortex_m maskisr steponly
		for {set i 0} {\$i < 9} {incr i} { resume; wait_halt }" --start-halted "$COUNTED"
	assert_truth '[.calls[] | select(.name == "loop") | [.cycles, .entry_halts]] == [[17, 1], [17, 1]]'
}

@test "a sleep of ten billion cycles costs no time" {
	# With SysTick off, nothing wakes the core.
	bare_on 'mww 0xe000e010 0; run_for 10000000000' --clock 20GHz --sleep-counter runs "$FIRMWARE/counted-m0.elf"
	assert_truth '.sleep_cycles > 9e9'
}

@test "a core that cannot be emulated in real time is reported as behind" {
	cyccnt-sim --truth truth.json --clock 100GHz "$FIRMWARE/cases.elf" -- cyccnt-sim --control 'wait cycles 20000000'
	assert_truth '.behind'
}

@test "watching data and sampling change nothing in the truth" {
	truth_of --watch qsort --watch recurse "$FIRMWARE/cases.elf"
	mv truth.json quiet.json
	TARGET=stm32f4x openocd_on 'profile 10 gmon.out' --watch qsort --watch recurse --task-var ticks "$FIRMWARE/cases.elf"
	assert_json truth.json '.boards[0].calls[:100] | length == 100 and . == $quiet[0].boards[0].calls[:100]' \
		--slurpfile quiet quiet.json
}
