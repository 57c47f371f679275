#!/usr/bin/env bats
# Calls that sleep, miss their end, or whose counter is meddled with, never pass for exact ones.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

DETOURS=$FIRMWARE/detours.elf
CASES=$FIRMWARE/cases.elf

@test "detours: a call that sleeps is exact on a known chip, and has bounds that hold its sleep on others" {
	measure_on "$DETOURS" -- --clock 16MHz -n 3 naps
	assert_exact naps 3
	assert_truth 'all(.calls[]; .sleep_cycles > 100000)'
	assert_untouched
	measure_on --chip unknown "$DETOURS" -- --clock 16MHz -n 3 naps
	assert_bounded naps 3 0
	assert_contains "$stderr" "counter stops in sleep"
}

@test "detours: a pass that returns before the region's end is dropped" {
	local region
	region=$(address_of "$DETOURS" early_from)..$(address_of "$DETOURS" early_to)
	measure_on --region "$region" "$DETOURS" -- --clock 16MHz --mask-irq -n 5 "$region"
	# The simulator's regions run on to the next end; the shortest is a pass that went straight there.
	assert_truth '(.calls | map(select(.name == "region").cycles) | min) as $true
		| $result.timings[0] | .min == $true and .max == $true and .drops.not_returned >= 12'
}

@test "detours: a call that leaves by longjmp is dropped" {
	measure_on "$DETOURS" -- --clock 16MHz --mask-irq -n 5 throws
	assert_truth '(.calls | map(.cycles) | min) as $true
		| $result.timings[0] | .min == $true and .max == $true and .drops.not_returned >= 4'
}

@test "detours: a call that pauses the counter is dropped; one that only turns it on is exact" {
	STATUS=4 measure_on "$DETOURS" -- --clock 16MHz -n 5 pauses_counter enables_counter
	assert_json result.json '.timings[0] | .count == 0 and .drops.counter_changed > 0'
	assert_exact enables_counter 5
}

@test "detours: without a watchpoint for the guard, firmware that writes the counter gets no figure" {
	STATUS=3 measure_on --watchpoints 0 "$FIRMWARE/nohalt.elf" -- --clock 16MHz --timeout 100ms advancer
	assert_contains "$stderr" "advancer may write the cycle counter"
	STATUS=3 measure_on --watchpoints 0 "$FIRMWARE/zeroing.elf" -- --clock 16MHz always_zeroes
	assert_contains "$stderr" "writes the cycle counter"
}

# bats test_tags=realtime
@test "detours: Secure code does not bend the clock, and is named" {
	measure_on --core m33 --secure qsort "$FIRMWARE/cases-m33.elf" -- -n 3 leaf sort_some
	assert_exact leaf 3
	assert_bounded sort_some 3 0
	assert_truth '$result.clock_hz / .clock_hz - 1 | fabs < 0.01'
	assert_contains "$stderr" "sort_some may call Secure code"
}

@test "detours: a handler under SLEEPONEXIT is refused at once" {
	STATUS=3 measure_on "$FIRMWARE/detours-sleeponexit.elf" -- --clock 16MHz --timeout 0 TIM2_IRQHandler
	assert_contains "$stderr" SLEEPONEXIT
	assert_untouched
}

@test "detours: two bare addresses do not starve each other" {
	on_board "$CASES" -- cyccnt measure --format json --clock 16MHz -n 5 "$(address_of "$CASES" leaf)" "$(address_of "$CASES" qsort)"
	assert_exact "$(jq -r '.timings[0].name' result.json)" 5 10 leaf
	assert_exact "$(jq -r '.timings[1].name' result.json)" 5 10 qsort
}

@test "detours: a chip that begins to sleep, and to hide, in a run is still left as it was found" {
	for behaviour in zero wait "zero --chip unknown" "wait --chip unknown"; do
		echo "$behaviour"
		# shellcheck disable=SC2086 # several words
		STATUS=4 on_board --sleep-bus $behaviour "$FIRMWARE/dozes.elf" -- bash -c 'sim() { cyccnt-sim --control "$*"; }
			rm -f log; cyccnt measure -e "$1" --format json --clock 16MHz --timeout 0 on_button 2>log & pid=$!
			until grep -qs armed log; do kill -0 $pid || exit; sleep 0.02; done
			sim raise 6; sim wait packets +12; kill -TERM $pid; wait $pid; status=$?
			sim raise 6; sim wait cycles +10000; exit $status' - "$FIRMWARE/dozes.elf"
		assert_json result.json '.resets == 0'
		assert_truth '.state.dwt_ctrl % 2 == 1'
		assert_untouched
	done
}

@test "detours: Ctrl-Z does not leave the core halted" {
	STATUS=4 on_board "$CASES" -- "${DURING[@]}" 'sim wait halts 20; kill -TSTP $pid; sim wait halts +50; kill -INT $pid' \
		cyccnt measure -e "$CASES" --clock 16MHz -n 1000000 leaf
	assert_untouched
}

@test "field 12: a stale function in RAM is refused too" {
	local section at
	section=$(arm-none-eabi-objdump -t "$CASES" | awk '$NF == "ram_func" { print $(NF - 2) }')
	at=$(($(address_of "$CASES" ram_func) - 0x$(arm-none-eabi-objdump -h "$CASES" | awk -v s="$section" '$2 == s { print $4 }')))
	arm-none-eabi-objcopy -O binary -j "$section" "$CASES" ram.bin
	printf '\x00\xbf' | dd of=ram.bin bs=1 conv=notrunc status=none seek=$at
	arm-none-eabi-objcopy --update-section "$section=ram.bin" "$CASES" stale.elf
	STATUS=2 on_board "$CASES" -- cyccnt measure -e stale.elf ram_func
	assert_contains "$stderr" "(in ram_func)"
}
