#!/usr/bin/env bats
# A 10 kHz control loop that must not stop: traced on ARMv7-M, sampled without SWO, and never halted unasked.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim
load nohalt

LOOP=$FIRMWARE/control.elf
NESTED=$FIRMWARE/control-nested.elf
MOTOR=$FIRMWARE/control-motor.elf

# assert_held NAME: the bounds of each call hold one of the true ones. It needs the board's --watch NAME.
assert_held() {
	assert_json result.json '([$truth[0].boards[0].calls[] | select(.name == $name) | .cycles] | unique) as $true
		| [.timings[] | select(.name == $name) | .calls[] | [.low, .high]] | unique
		| all(. as [$low, $high] | any($true[]; $low <= . and . <= $high))' --arg name "$1" --slurpfile truth truth.json
}

# assert_sampled EXCEPTION PERIOD: its errors hold the true mean, with the 10 cycles of the return, and the period.
assert_sampled() {
	assert_json result.json '([$truth[0].boards[0].exceptions[] | select(.number == $number) | .cycles + 10] | add / length) as $mean
		| .irqs[] | select(.exception == $number) | .method == "sample" and .count_low < .count and .count < .count_high
		and .duration.mean_low < $mean and $mean < .duration.mean_high and .duration.mean_high - .duration.mean_low < 120
		and .period.mean_low < 1.01 * $period and 0.99 * $period < .period.mean_high and .period.mean_high < 1.3 * $period' \
		--argjson number "$1" --argjson period "$2" --slurpfile truth truth.json
}

# bats test_tags=realtime
@test "control loop: a Cortex-M4 traces a function by its frames, and a max budget stays undecided" {
	STATUS=1 measure_on --watch control_step "$LOOP" -- --swo 8M --clock 16MHz -n 1000 \
		--budget 'control_step:max<=1000' control_step
	assert_held control_step
	assert_json result.json '.timings[0] | .method == "trace" and .count == 1000 and .max > .min + 200
		and all(.calls[]; .high - .low <= 16) and .dropped < 0.4 * .count'
	assert_json result.json '.budgets[0].verdict == "undecided" and any(.notes[]; test("% of its calls were timed"))'
	assert_never_halted
}

# bats test_tags=realtime
@test "control loop: so does an ST-Link V2 at 2 Mbaud, and a Cortex-M7 that reports every word" {
	measure_on --probe stlink-v2 --latency 1ms --watch control_step "$LOOP" -- --swo 2M --clock 16MHz -n 200 control_step
	assert_held control_step
	measure_on --core m7 --data-trace every-word --watch control_step "$LOOP" -- --swo 8M --clock 16MHz -n 200 control_step
	assert_held control_step
	assert_never_halted
}

# bats test_tags=realtime
@test "control loop: what a Cortex-M4 cannot trace is refused, with what works" {
	STATUS=3 measure_on "$LOOP" -- --swo 8M --clock 16MHz read_current
	assert_contains "$stderr" "it has no stack frame"
	assert_contains "$stderr" "Time its caller, control_step"
	STATUS=4 measure_on --data-trace none "$LOOP" -- --swo 8M --clock 16MHz --timeout 300ms control_step
	assert_contains "$stderr" "this core sent no packet"
	assert_never_halted
}

@test "control loop: a handler is timed by the exception trace, with its own time beside" {
	measure_on --watch TIM2_IRQHandler --watch-irqs "$NESTED" -- --swo 24M --clock 16MHz -n 500 TIM2_IRQHandler
	assert_held TIM2_IRQHandler
	assert_json result.json '([$truth[0].boards[0].exceptions[] | select(.number == 44) | .code_cycles + 10] | unique) as $own
		| .timings[0] | .counts == "elapsed" and .interrupted.count > 0 and .own.count == .count
		and all(.own.calls[]; .cycles | IN($own[]))' --slurpfile truth truth.json
	assert_never_halted
}

@test "control loop: handlers are sampled without SWO, also those shorter than a sample, and a recording keeps that" {
	on_board --watch-irqs "$NESTED" -- cyccnt irq -e "$NESTED" --no-halt --clock 16MHz -n 500 --format json -o run.cyc 28 29
	assert_sampled 44 1600
	assert_sampled 45 5161
	assert_never_halted
	assert_equal "$(cyccnt report run.cyc --format json | jq -c .irqs)" "$(jq -c .irqs result.json)"
	STATUS=3 on_board --no-vectactive "$LOOP" -- cyccnt irq -e "$LOOP" --no-halt --clock 16MHz
	assert_contains "$stderr" "ICSR does not show the handler"
}

@test "control loop: a Cortex-M0+ is sampled too, with its SysTick borrowed" {
	on_board --core m0plus --watch-irqs "$FIRMWARE/control-m0.elf" -- cyccnt irq --no-halt --clock 16MHz --format json 28
	assert_sampled 44 1600
	assert_truth '.debugger.halts == 0'
}

@test "control loop: with live PWM outputs nothing halts, unless --method halt insists" {
	measure_on "$MOTOR" -- --clock 16MHz TIM2_IRQHandler
	assert_json result.json '.timings[0] | .method == "sample" and .mean_low < .mean and .mean < .mean_high'
	assert_contains "$stderr" "a motor-control timer has live outputs"
	assert_never_halted
	for command in 'sample --stacks -t 50ms' 'irq --trigger 28' 'measure --mask-irq work'; do
		# shellcheck disable=SC2086 # a command and its options
		STATUS=3 on_board "$MOTOR" -- cyccnt $command -e "$MOTOR" --clock 16MHz
		assert_contains "$stderr" "add --method halt"
		assert_truth '.debugger.halts == 0'
	done
	on_board "$MOTOR" -- cyccnt selftest -e "$MOTOR" --clock 16MHz --swo 8M --format json halt_counter vectactive data_trace
	assert_json result.json '.checks | .halt_counter.verdict == "skip" and .vectactive.verdict == "ok" and .data_trace.verdict == "ok"'
	assert_truth '.debugger.halts == 0'
	on_board "$MOTOR" -- cyccnt sample --stacks --method halt -t 200ms -e "$MOTOR" --clock 16MHz
	assert_truth '.debugger.halts > 0'
}

@test "control loop: a comparator that the firmware takes in mid-run stays the firmware's" {
	local elf=$FIRMWARE/control-guard.elf
	STATUS=4 on_board --watch control_step "$elf" -- "${DURING[@]}" 'sim wait trace_packets 12000; sim raise 6
		sim wait trace_packets +12000; kill -INT $pid' cyccnt measure -e "$elf" --format json --swo 8M --clock 16MHz \
		-n 1000000 control_step
	assert_held control_step
	assert_contains "$stderr" "the firmware took a DWT comparator for itself"
	assert_truth '.state.watchpoints == 1'
}

# bats test_tags=realtime
@test "control loop: sleep after a handler is not charged to it, and junk in sleep is not taken for the code" {
	sample_until 20000 --sleep-pcsr wfi "$FIRMWARE/control-asleep.elf" -- --clock 16MHz
	assert_true_profile 3
	# At this speed no sleep is long enough to be proved by reading DHCSR on both sides of a sample.
	sample_until 20000 --sleep-pcsr wfi "$FIRMWARE/control-asleep.elf" -- --clock 16MHz --speed 2MHz
	assert_true_profile 3
	on_board --sleep-bus junk-memory "$FIRMWARE/control-asleep.elf" -- cyccnt sample -e "$FIRMWARE/control-asleep.elf" -t 50ms
	STATUS=3 on_board --chip unknown --sleep-bus junk-memory "$FIRMWARE/sleepy.elf" -- cyccnt sample -e "$FIRMWARE/sleepy.elf" -t 50ms
	assert_contains "$stderr" "memory cannot be read while the core sleeps"
}
