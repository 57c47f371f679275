#!/usr/bin/env bats
# What real boards and real firmware do. Each case gives the true figure, or no figure and its cause.
# CYC_WAY=jlink, stlink or openocd runs them through that back end.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

CASES=$FIRMWARE/cases.elf
PRODUCT=$FIRMWARE/product.elf
SLEEPY=$FIRMWARE/sleepy.elf

not_through_openocd() {
	[[ ${CYC_WAY:-} != openocd ]] || skip "$1"
}

# assert_no_figure CAUSE
assert_no_figure() {
	assert_contains "$stderr" "$1"
	[[ -z $output ]] || assert_json result.json 'any(.timings[]?; .count != 0) | not'
}

@test "field 1: a cold counter is turned on; one that will not move gives no figure" {
	measure_on "$CASES" -- -n 5 leaf
	assert_exact leaf 5
	STATUS=4 measure_on --secure slow "$FIRMWARE/slow.elf" -- --clock 16MHz --timeout 300ms -n 5 slow
	assert_no_figure "counter"
}

@test "field 2: a locked DWT is unlocked, or the lock is named" {
	measure_on --dwt-lock opens "$CASES" -- -n 5 leaf
	assert_exact leaf 5
	STATUS=3 measure_on --dwt-lock stuck "$CASES" -- -n 5 leaf
	assert_no_figure "DWT is locked"
}

@test "field 3: delays that spin on the counter keep ending, during the run and after it" {
	for elf in "$FIRMWARE/delay.elf" "$FIRMWARE/delay-own.elf"; do
		on_board --watch beat "$elf" -- bash -c 'cyccnt measure -e "$1" --format json -n 10 delay_cycles &&
			cyccnt-sim --control "wait calls_returned +10"' - "$elf"
		assert_exact delay_cycles 10
		assert_untouched
	done
}

@test "field 4: a call in which the firmware writes the counter is dropped, with the cause" {
	STATUS=4 measure_on "$FIRMWARE/zeroing.elf" -- -n 12 always_zeroes zeroes_last sometimes_zeroes innocent
	assert_contains "$stderr" "always_zeroes: 10 calls in a row were dropped: the firmware writes"
	assert_json result.json '.timings | map(.count) == [0, 0, 12, 12] and .[2].drops.counter_changed > 0'
	assert_exact sometimes_zeroes 12
	assert_exact innocent 12 1
	assert_untouched
}

@test "field 4: a write at boot costs nothing, and sampling never takes one for a wrap" {
	measure_on "$FIRMWARE/zeroing-boot.elf" -- --reset -n 5 innocent
	assert_exact innocent 5
	sample_until 30000 "$FIRMWARE/zeroing.elf" --
	assert_contains "$stderr" "wrote the cycle counter"
	assert_truth '($result.cycles // 0) <= .cycles and $result.clock_source == "firmware"'
}

@test "field 5: a call of ten thousand million cycles" {
	measure_on --clock 4GHz --sleep-counter runs --start-halted "$FIRMWARE/marathon.elf" -- --clock 4GHz -n 1 marathon
	assert_exact marathon 1
	assert_json result.json '.timings[0].min > 10000000000'
}

# bats test_tags=realtime
@test "field 6: without a counter, measure reads SysTick and sample works where PCSR does" {
	measure_on --no-cyccnt "$CASES" -- -n 10 leaf
	assert_exact leaf 10
	sample_until 30000 --core m0plus "$FIRMWARE/cases-v6m.elf" --
	assert_true_profile 2
	assert_json result.json 'has("cycles") | not'
	STATUS=3 on_board --core m0plus --no-pcsr "$FIRMWARE/cases-v6m.elf" -- cyccnt sample -t 100ms
	assert_no_figure "PCSR reads 0"
}

# bats test_tags=realtime
@test "field 7: sleep is its own row, and the clock is still right" {
	for behaviour in "--sleep-counter stops" "--sleep-counter runs" "--sleep-pcsr wfi" "--sleep-bus wait" \
		"--sleep-bus zero" "--sleep-bus zero-memory" "--sleep-bus zero --chip unknown"; do
		echo "$behaviour"
		# shellcheck disable=SC2086 # several words
		sample_until 60000 --clock 12MHz $behaviour "$SLEEPY" --
		assert_true_profile 1.5
		assert_truth '$result.states.asleep.share > 0.8 and $result.clock_source == "measured"
			and ($result.clock_hz / .clock_hz - 1 | fabs) < ([0.01, 2 * $result.clock_error] | max) and $result.clock_error < 0.1'
		assert_untouched
	done
}

@test "field 7: calls are exact on a sleeping chip, and sampling is refused where it would mislead" {
	for behaviour in "zero" "wait" "zero --chip unknown" "wait --chip unknown"; do
		not_through_openocd "OpenOCD cannot attach to a core that reads as 0"
		echo "$behaviour"
		# shellcheck disable=SC2086 # several words
		measure_on --sleep-bus $behaviour "$SLEEPY" -- --clock 16MHz -n 20 filter
		assert_exact filter 20
		assert_json result.json '.resets == 0'
		assert_untouched
	done
	STATUS=3 on_board --sleep-bus wait --chip unknown "$SLEEPY" -- cyccnt sample -t 100ms
	assert_no_figure "answers WAIT while it sleeps"
}

@test "field 8: a reset while stops are calibrated, or in a later call, costs that call, and everything is armed again" {
	# After the first stop, 64 calibrate (16 through OpenOCD) and one steps; then each call has two.
	local early=17 late=72
	[[ ${CYC_WAY:-} != openocd ]] || early=7 late=24
	for reset in "$early none" "$early all" "$late none" "$late units" "$late all"; do
		measure_on --reset-at-halt "${reset% *}" --reset-wipes "${reset#* }" "$FIRMWARE/slow.elf" -- --clock 16MHz -n 10 slow
		# Where the host does the waiting, it may add a stop to a call. The reset then comes at the other end: at an
		# entry, before that call is known, it costs nothing.
		assert_exact slow 10 1
		assert_json result.json '.resets == 1 and (.timings[0].drops | . == {reset: 1} or . == {} and $may_shift)' \
			--argjson may_shift "$([[ ${CYC_WAY:-} && ${reset% *} == "$late" ]] && echo true || echo false)"
		assert_untouched
	done
}

@test "field 9: an unknown watchdog is named, and a known one is frozen" {
	STATUS=3 measure_on --chip unknown --watchdog 300us --latency 1ms "$PRODUCT" -- --clock 16MHz compute
	assert_no_figure "watchdog"
	assert_contains "$stderr" "--no-halt"
	assert_untouched
	measure_on --latency 4ms "$FIRMWARE/product-watchdog.elf" -- --clock 16MHz -n 20 compute
	assert_exact compute 20
	assert_truth '.resets == 0'
	assert_untouched
}

@test "field 10: three functions take turns on one comparator, and the foreign one is left alone" {
	not_through_openocd "OpenOCD clears all comparators when it attaches"
	STATUS=4 measure_on --breakpoints 2 --foreign-breakpoints 1 --foreign-watchpoints 1 "$CASES" -- --timeout 1s -n 10 never_called leaf qsort
	assert_exact leaf 10 1
	assert_exact qsort 10 1
	assert_truth '.state | .foreign_intact and .breakpoints == 1 and .watchpoints == 1'
}

# assert_late_bounds NAME COUNT: an interrupt can come between the entry and the late stop, which hides the call's
# start. No other call may be left out, and each that is counts as dropped.
assert_late_bounds() {
	local dropped
	dropped=$(jq '.timings[0].dropped' result.json)
	assert_truth "[.calls[] | select(.interrupted and .inner_halts > 0)] | length >= $dropped"
	assert_bounded "$1" "$2" "$dropped"
}

@test "field 11: a function in RAM gets bounds from a watchpoint, however late that stops" {
	for delay in 0 1 6; do
		measure_on --watchpoint-delay $delay --watch ram_func "$CASES" -- --clock 16MHz -n 20 ram_func
		assert_late_bounds ram_func 20
		assert_contains "$stderr" "bounds"
		assert_untouched
	done
}

@test "field 11: a function that returns into RAM is exact; with no breakpoint at all it gets bounds" {
	measure_on "$CASES" -- --clock 16MHz -n 20 called_from_ram
	assert_exact called_from_ram 20
	measure_on --breakpoints 0 --watch leaf "$CASES" -- --clock 16MHz -n 20 leaf
	assert_late_bounds leaf 20
	STATUS=3 measure_on --breakpoints 0 "$CASES" -- recurse
	assert_no_figure "recursive"
}

@test "field 12: a stale ELF is refused at its first difference, unless forced" {
	local at
	at=$(($(address_of "$CASES" qsort) + 16))
	arm-none-eabi-objcopy -O binary -j .text "$CASES" text.bin
	printf '\x00\xbf' | dd of=text.bin bs=1 conv=notrunc status=none \
		seek=$((at - 0x$(arm-none-eabi-objdump -h "$CASES" | awk '$2 == ".text" { print $4 }')))
	arm-none-eabi-objcopy --update-section .text=text.bin "$CASES" stale.elf
	STATUS=2 on_board "$CASES" -- cyccnt measure -e stale.elf leaf
	assert_no_figure "$(printf 'first differs at 0x%08x (in qsort)' $at)"
	STATUS=2 on_board "$CASES" -- cyccnt info -e stale.elf --format json
	assert_json result.json '.image.matches == false'
	on_board "$CASES" -- cyccnt measure -e stale.elf --force --format json -n 3 leaf
	assert_exact leaf 3
	assert_contains "$stderr" "names may be wrong"
}

@test "field 12: --offset makes a moved image work" {
	STATUS=2 measure_on --load-offset 0x8000 "$CASES" -- leaf
	assert_no_figure "--offset"
	measure_on --load-offset 0x8000 "$CASES" -- --offset 0x8000 -n 10 leaf
	assert_exact leaf 10
}

@test "field 12: flash that was patched outside the code is no difference" {
	# A signing step fills a reserved word of the vector table.
	local section
	section=$(arm-none-eabi-objdump -h "$CASES" | awk '$4 == "08000000" { print $2; exit }')
	arm-none-eabi-objcopy -O binary -j "$section" "$CASES" first.bin
	printf 'SIGN' | dd of=first.bin bs=1 seek=28 conv=notrunc status=none
	arm-none-eabi-objcopy --update-section "$section=first.bin" "$CASES" signed.elf
	on_board signed.elf -- cyccnt measure -e "$CASES" --format json -n 3 leaf
	assert_exact leaf 3
}

@test "field 15: the fourth call never returns" {
	STATUS=4 measure_on --start-halted "$FIRMWARE/product-hangs.elf" -- --timeout 500ms -n 10 fourth_hangs
	assert_exact fourth_hangs 3
	assert_contains "$stderr" "entered, not returned"
}

@test "field 16: a path with spaces" {
	mkdir "my build" && cp "$CASES" "my build/fw v2.elf"
	measure_on "my build/fw v2.elf" -- -n 3 leaf
	assert_exact leaf 3
}

@test "field 17: a held probe, no permission, no power and a locked chip each get one line with the cure" {
	not_through_openocd "OpenOCD opens the probe, and its own messages are shown"
	while IFS='|' read -r options cure; do
		# shellcheck disable=SC2086 # several words
		STATUS=3 on_board $options "$CASES" -- cyccnt info
		assert_no_figure "$cure"
		assert_equal "${#stderr_lines[@]}" 1
	done <<-'EOF2'
		--access held|--probe openocd
		--access denied|udev rule
		--no-power|power
		--locked|locked
		--locked --chip nrf52|locked
	EOF2
}

@test "field 18: three probes are listed, and each selector that is offered works" {
	not_through_openocd "OpenOCD's files select the probe"
	on_board --serial 111 "$CASES" --serial 222 "$DEMO" --no-serial "$SLEEPY" -- bash -c '
		cyccnt probes --format json >probes.json
		cyccnt info 2>refusal.txt
		echo $? >status.txt
		for elf in "$@"; do
			read -r option value _ && cyccnt info "$option" "$value" -e "$elf" >/dev/null || exit
		done < <(tail -n 3 refusal.txt)' - "$CASES" "$DEMO" "$SLEEPY"
	assert_equal "$(cat status.txt)" 2
	assert_json probes.json '.probes | map(.serial) == ["111", "222", ""]'
}

@test "field 19: when the probe is pulled, a command keeps what it has and fails" {
	STATUS=3 on_board "$CASES" -- "${DURING[@]}" 'sim wait pcsr_reads 20000; sim unplug' cyccnt sample -e "$CASES" --format json -t 1h
	assert_contains "$stderr" "unplugged"
	assert_truth '$result.samples > 15000 and $result.samples <= .debugger.pcsr_reads'
}

@test "field 19: what a pulled probe left on the target is undone by the next command" {
	on_board "$CASES" -- "${DURING[@]}" 'sim wait halts 60; sim unplug; wait $pid; echo $? >status.txt; sim plug; cyccnt info >&2; exit' \
		cyccnt measure -e "$CASES" --format json --clock 16MHz -n 1000000 leaf
	assert_equal "$(cat status.txt)" 3
	assert_exact leaf "$(jq '.timings[0].count' result.json)" 2
	assert_untouched
}

@test "field 20: --reset catches functions that run once, at boot, in cycles only" {
	for wipes in none units; do
		measure_on --reset-wipes $wipes "$PRODUCT" -- --reset -n 1 clock_init board_init
		assert_exact clock_init 1
		assert_exact board_init 1
		assert_json result.json 'has("clock_hz") | not'
		assert_untouched
	done
}

@test "field 20: --wait-reset arms and waits for the user" {
	on_board "$PRODUCT" -- bash -c 'cyccnt measure -e "$1" --format json --wait-reset -n 1 board_init 2>log & pid=$!
		until grep -q armed log; do kill -0 $pid || exit; sleep 0.02; done; cyccnt-sim --control reset; wait $pid' - "$PRODUCT"
	assert_exact board_init 1
	assert_truth '.debugger.resets == 0'
}

@test "field 21: it says that it is armed, and shows each press of a button as it comes" {
	on_board "$PRODUCT" -- bash -c 'cyccnt measure -e "$1" --format json --timeout 0 -n 2 on_button 2>log & pid=$!
		until grep -q armed log; do kill -0 $pid || exit; sleep 0.02; done; cyccnt-sim --control "raise 6"
		until grep -q "on_button.*cycles" log; do kill -0 $pid || exit; sleep 0.02; done; cyccnt-sim --control "raise 6"; wait $pid' - "$PRODUCT"
	assert_exact on_button 2
}

@test "field 21: a core that is stopped at the entry has that very call timed" {
	not_through_openocd "the test needs the probe for an OpenOCD of its own"
	# OpenOCD leaves the core halted only if it is killed.
	on_board "$PRODUCT" -- bash -c 'openocd -c "gdb_port disabled; tcl_port disabled; telnet_port disabled" \
		-f "interface/${CYC_WAY:-cmsis-dap}.cfg" -c "catch {transport select swd}" -f target/stm32f4x.cfg \
		-c "init; reset halt; bp $2 2 hw; resume; wait_halt; rbp all; exec kill -KILL [pid]" 2>/dev/null
		cyccnt measure -e "$1" --format json -n 1 board_init' - "$PRODUCT" "$(address_of "$PRODUCT" board_init)"
	assert_exact board_init 1
	assert_truth .state.halted
}

@test "field 22: a tick that runs on in halt stays out of own time, and is in each elapsed call unless it is frozen" {
	# On so slow a wire, every stop outlasts the tick, however many packets are in flight.
	measure_on --latency 2ms "$PRODUCT" -- --speed 500kHz --clock 16MHz -n 8 compute
	assert_exact compute 8
	assert_json result.json '.timings[0] | .counts == "own" and .clean.count == 8'
	measure_on --latency 2ms "$PRODUCT" -- --speed 500kHz --clock 16MHz --with-irq -n 20 compute
	assert_exact compute 20
	assert_json result.json '.timings[0] | .interrupted.count == 20 and .clean.count == 0'
	assert_contains "$stderr" "--freeze timers"
	measure_on --latency 2ms "$PRODUCT" -- --clock 16MHz --freeze timers -n 20 compute
	assert_exact compute 20
	assert_json result.json '.timings[0].clean.count >= 15'
	assert_untouched
}

@test "field 22: --mask-irq on a tick-based delay lets the tick in, drops the calls, and says why" {
	STATUS=4 measure_on "$PRODUCT" -- --clock 16MHz --mask-irq delay_ticks
	assert_no_figure "waits for an interrupt"
	assert_untouched
}

@test "field 23: after a standby that wipes the DWT or drops the link, it arms again and says so" {
	for behaviour in wipes drops-link; do
		echo "$behaviour"
		measure_on --deep-sleep $behaviour "$FIRMWARE/sleepy-deep.elf" -- --clock 16MHz -n 400 report
		assert_exact report 400 40
		assert_json result.json '.resets > 0 or any(.notes[]?; test("set up again"))'
		sample_until 50000 --deep-sleep $behaviour "$FIRMWARE/sleepy-deep.elf" --
		assert_contains "$stderr" "set up again"
		assert_truth '$result.cycles <= .cycles'
	done
}

@test "a Cortex-M7 with its lock, FPU frames and errata is exact, in RAM too" {
	measure_on --core m7 --breakpoint-erratum "$FIRMWARE/cases-m7.elf" -- -n 25 SysTick_Handler recurse ram_func
	for name in SysTick_Handler recurse ram_func; do
		assert_exact $name 25 2
	done
	assert_untouched
}

@test "a Cortex-M33 is exact, on an STM32L5 and on either core of an RP2350" {
	for board in "--core m33|0" "--chip rp2350|0" "--chip rp2350 --firmware-core 1|1"; do
		[[ ${CYC_WAY:-}/$board != stlink/*rp2350* ]] || continue # no ST-Link reaches it
		# shellcheck disable=SC2086 # several words
		measure_on ${board%|*} "$FIRMWARE/cases-m33.elf" -- --core "${board#*|}" -n 10 SysTick_Handler on_psp
		assert_exact SysTick_Handler 10 1
		assert_exact on_psp 10 1
		assert_untouched
	done
}

# bats test_tags=realtime
@test "either core of an RP2040 is woken, selected and sampled" {
	[[ ${CYC_WAY:-} != stlink ]] || skip "an ST-Link cannot select one debug port of several"
	for core in 0 1; do
		on_board --chip rp2040 --firmware-core $core "$FIRMWARE/cases-v6m.elf" -- bash -c \
			'cyccnt info --core $2 >&2 && cyccnt sample -e "$1" --core $2 --format json -t 400ms' - "$FIRMWARE/cases-v6m.elf" $core
		assert_contains "$stderr" RP2040
		assert_true_profile 3
	done
}

@test "a CMSIS-DAP v1 probe is exact" {
	measure_on --probe cmsis-dap-v1 --latency 1ms "$CASES" -- -n 20 recurse
	assert_exact recurse 20
	assert_untouched
}

@test "images as users build them are exact" {
	for variant in O0 Os lto hardfloat clang dwarf4z nodebug gc at0; do
		echo "$variant"
		measure_on "$FIRMWARE/cases-$variant.elf" -- --clock 16MHz -n 6 recurse SysTick_Handler tail_caller
		for name in recurse SysTick_Handler tail_caller; do
			assert_exact $name 6 1
		done
	done
}
