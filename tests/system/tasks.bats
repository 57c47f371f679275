#!/usr/bin/env bats
# Load by task, call stacks, and timing under a preemptive kernel.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

RTOS=$FIRMWARE/rtos.elf

# The truth's tasks, in order of their value, are these rows of the result, each within 2 points.
assert_true_tasks() {
	assert_truth '.sampled as $truth | ($truth.tasks | sort_by(.value) | map(.cycles / $truth.cycles)) as $true
		| ['"$1"' as $name | $result.tasks[] | select((.name | startswith($name)) and (.handler | not)) | .share] as $got
		| ($got | length) == 3 and all(range(3); ($got[.] - $true[.] | fabs) < 0.02)
		and (([$result.tasks[] | select(.handler) | .share] | add) - $truth.handler_cycles / $truth.cycles | fabs) < 0.02'
	assert_truth '.debugger.halts == 0'
	assert_untouched
}

# bats test_tags=realtime
@test "tasks: FreeRTOS's tasks by name, with handlers apart and no halt" {
	sample_until 140000 --clock 8MHz --task-var pxCurrentTCB "$RTOS" -- --tasks
	assert_true_tasks '("motor", "radio", "copy")'
	assert_json result.json 'any(.tasks[]; .name == "SysTick_Handler" and .handler)'
	assert_true_profile 2
}

# bats test_tags=realtime
@test "tasks: any kernel's, by a variable that the user names, through a small probe" {
	sample_until 90000 --clock 8MHz --packet-size 64 --latency 1ms --task-var pxCurrentTCB "$RTOS" -- --task-var current_index
	assert_true_tasks '("task 0", "task 1", "task 2")'
}

# bats test_tags=realtime
@test "tasks: one that a handler wakes for a short time keeps its whole share" {
	sample_until 50000 --task-var current_task "$FIRMWARE/woken.elf" -- --task-var current_task
	assert_truth '(.sampled | (.tasks[] | select(.value == 1) | .cycles) / .cycles)
		- ($result.tasks[] | select(.name == "task 1") | .share) | fabs < 0.025'
}

@test "tasks: a name of escapes and broken UTF-8 stays text" {
	on_board "$RTOS" -- cyccnt sample -e "$RTOS" --tasks -t 200ms -o tasks.json
	assert_contains "$output" 'copy?[31m?</b>=1'
	assert_lacks "$output" $'\033'
	assert_json tasks.json 'any(.tasks[]; .name == "copy?[31m?</b>=1")'
}

@test "tasks: a firmware without the variable is refused, with the option to use" {
	run -2 --separate-stderr cyccnt sample -e "$DEMO" --tasks
	assert_contains "$stderr" "--task-var"
}

@test "measure keeps two tasks in one function apart" {
	measure_on "$RTOS" -- --clock 16MHz --with-irq -n 60 crunch
	assert_same_calls crunch 60
	# Some calls were switched out, and the other task's calls came and went meanwhile.
	assert_truth 'any(.calls[]; .inner_halts > 0 and .cycles > 16000)'
}

@test "measure times a context switch, which never returns to where it came from" {
	measure_on "$RTOS" -- --clock 16MHz -n 10 PendSV_Handler
	assert_exact PendSV_Handler 10
	assert_untouched
}

# bats test_tags=realtime
@test "field 29: --stacks splits memcpy by caller, and states what the halts cost" {
	on_board "$RTOS" -- "${DURING[@]}" 'sim wait halts 250; kill -INT $pid' \
		cyccnt sample -e "$RTOS" --stacks --format json -o stacks.folded
	# The firmware copies 384 bytes from one caller and 128 from the other; four standard errors either way.
	assert_json result.json '[.callers[] | select(.name == "memcpy")] | (map(.samples) | add) as $all
		| (map(.caller) | sort) == ["copy_large", "copy_small"]
		and (.[0].samples / $all - 0.75 | fabs) < 4 * (0.1875 / $all | sqrt) and .[0].caller == "copy_large"'
	assert_truth '$result.disturbance.halts == .debugger.halts
		and ($result.disturbance.halted_seconds / .debugger.halted_seconds | . > 0.6 and . < 1.6)'
	# From a handler on the main stack, through its exception frame, into a task on the process stack.
	grep -Eq '^(worker|copier);.*SysTick_Handler' stacks.folded
	assert_untouched
}

@test "stacks: refused with --no-halt, and without frame information" {
	run -2 --separate-stderr cyccnt sample -e "$RTOS" --stacks --no-halt
	run -2 --separate-stderr cyccnt sample -e "$FIRMWARE/cases-nodebug.elf" --stacks
	assert_contains "$stderr" "-g"
}

# bats test_tags=realtime
@test "tasks: namesakes stay apart, and ThreadX is idle inside PendSV" {
	local elf=$FIRMWARE/kernels-threadx.elf
	sample_until 30000 --clock 8MHz --task-var _tx_thread_current_ptr "$elf" -- --tasks
	assert_json result.json '[.tasks[].name] | sort == ["[idle]", "worker@\($first)", "worker@\($second)"]' \
		--arg first "$(address_of "$elf" tasks)" --arg second "$(printf 0x%08x $(($(address_of "$elf" tasks) + 12)))"
	assert_truth '(.sampled | .handler_cycles / .cycles) - ($result.tasks[] | select(.name == "[idle]") | .share) | fabs < 0.04'
}

# bats test_tags=realtime
@test "tasks: --task-var follows a pointer that stays, and refuses one that moves" {
	sample_until 30000 --clock 8MHz "$FIRMWARE/kernels.elf" -- --task-var 'own_kernel->running'
	assert_json result.json '[.tasks[] | select(.name | startswith("worker@")) | .share]
		| length == 2 and (.[0] - 0.5 | fabs) < 0.05 and (.[1] - 0.25 | fabs) < 0.05'
	STATUS=2 on_board "$FIRMWARE/variables.elf" -- cyccnt sample -e "$FIRMWARE/variables.elf" --task-var 'roaming->value'
	assert_contains "$stderr" "name that pointer alone"
}

@test "stacks: sleep is a frame of its own, under the function that sleeps" {
	on_board "$FIRMWARE/sleepy.elf" -- "${DURING[@]}" 'sim wait halts 30; kill -INT $pid' \
		cyccnt sample -e "$FIRMWARE/sleepy.elf" --stacks --format json
	assert_json result.json '.callers[0] | .name == "[asleep]" and .caller == "main" and .share > 0.5'
}
