#!/usr/bin/env bats
# The J-Link back end, on the virtual J-Link behind the real libjaylink.
# shellcheck disable=SC2016,SC2154 # jq's and the inner shell's variables; those that run sets
load helpers
load sim

CASES=$FIRMWARE/cases.elf
JLINK=(--probe jlink)

@test "calls are exact when a quarter of all requests get WAIT, and nothing is lost to it" {
	measure_on "${JLINK[@]}" --clock 4MHz --wait 25 "$CASES" -- --clock 4MHz -n 20 recurse SysTick_Handler
	assert_exact recurse 20
	assert_exact SysTick_Handler 20
	assert_json result.json 'all(.timings[]; .dropped == 0)'
	assert_lacks "$stderr" "link errors"
	assert_truth '.debugger.waits > 1000 and $result.disturbance.halts == .debugger.halts'
	assert_untouched
}

# bats test_tags=realtime
@test "the profile is true, with and without WAIT, and no sample is read twice" {
	for wait in 0 25; do
		on_board "${JLINK[@]}" --clock 4MHz --wait "$wait" "$CASES" -- "${DURING[@]}" 'sim wait pcsr_reads 30000; kill -INT $pid' \
			cyccnt sample -e "$CASES" --format json
		assert_true_profile 2
		assert_truth '.debugger | .halts == 0 and .pcsr_reads - $result.samples < 20 and .packets < $result.samples / 10'
		assert_untouched
	done
}

@test "a short call takes three round trips" {
	measure_on "${JLINK[@]}" --latency 1ms "$CASES" -- --clock 16MHz -n 20 fixed
	few=$(jq '.boards[0].debugger.round_trips' truth.json)
	measure_on "${JLINK[@]}" --latency 1ms "$CASES" -- --clock 16MHz -n 120 fixed
	assert_exact fixed 120
	assert_truth ".debugger.round_trips - $few <= 100 * 3.6"
}

@test "bus errors and failed shifts cost calls, never a wrong figure" {
	measure_on "${JLINK[@]}" --fault 0.3 --garble 0.3 --wait 5 --seed 2 "$CASES" -- --clock 16MHz -n 60 leaf
	assert_exact leaf 60 40
	assert_truth '.debugger | .bus_errors > 0 and .garbled > 0'
	assert_untouched
}

@test "a link that fails every few calls is not given up while calls still come" {
	measure_on "${JLINK[@]}" --latency 250us --fault 1 --seed 2 "$CASES" -- --clock 16MHz -n 150 leaf
	assert_exact leaf 150 1000
	assert_untouched
}

@test "multi-drop and ADIv6 ports are woken, even while they answer WAIT" {
	on_board "${JLINK[@]}" --clock 1MHz --wait 40 --chip rp2040 --firmware-core 1 "$FIRMWARE/cases-v6m.elf" -- cyccnt info --core 1
	assert_contains "$output" "Cortex-M0+"
	on_board "${JLINK[@]}" --clock 1MHz --wait 40 --chip rp2350 "$CASES" -- cyccnt info
	assert_contains "$output" "AP 0x2000"
}

@test "one of two J-Links is chosen by the serial on its label, or by its socket" {
	on_board "${JLINK[@]}" --clock 1MHz "$CASES" --core m7 "$CASES" -- cyccnt info -p jlink:900000002
	assert_contains "$output" "Cortex-M7"
	on_board "${JLINK[@]}" --clock 1MHz "$CASES" --core m7 "$CASES" -- cyccnt info --usb-path 1-1
	assert_contains "$output" "Cortex-M4"
}

@test "no power, a held probe and a denied one each name their cause" {
	STATUS=3 on_board "${JLINK[@]}" --no-power "$CASES" -- cyccnt info
	assert_contains "$stderr" "no power: the J-Link measures 0.00 V"
	STATUS=3 on_board "${JLINK[@]}" --access held "$CASES" -- cyccnt info
	assert_contains "$stderr" "--probe openocd"
	STATUS=3 on_board "${JLINK[@]}" --access denied "$CASES" -- cyccnt info
	assert_contains "$stderr" 'ATTRS{idVendor}=="1366"'
}

@test "a pulled J-Link ends the run with what it has" {
	STATUS=3 on_board "${JLINK[@]}" --clock 4MHz "$CASES" -- "${DURING[@]}" 'sim wait pcsr_reads 30000; sim unplug' \
		cyccnt sample -e "$CASES" --format json
	assert_contains "$stderr" "unplugged"
	assert_json result.json '.samples > 0'
}

@test "a dropped link is connected again" {
	on_board "${JLINK[@]}" --clock 4MHz --wait 10 "$CASES" -- "${DURING[@]}" 'sim wait pcsr_reads 3000; sim drop-link;
		sim wait pcsr_reads +3000; kill -INT $pid' cyccnt sample -e "$CASES" --format json
	assert_json result.json '.samples > 4000'
}

@test "after kill -9 the next command finds the probe in step, and undoes what was left" {
	on_board "${JLINK[@]}" --clock 4MHz --latency 1ms "$CASES" -- "${DURING[@]}" \
		'sim wait halts 21; kill -KILL $pid; wait $pid; exec cyccnt info' \
		cyccnt measure -e "$CASES" --clock 4MHz -n 100000 leaf
	assert_contains "$stderr" "a killed run"
	assert_untouched
	for reads in 2000 5000; do
		on_board "${JLINK[@]}" --clock 4MHz --latency 1ms "$CASES" -- "${DURING[@]}" \
			"sim wait pcsr_reads $reads; kill -KILL \$pid; wait \$pid; exec cyccnt info" cyccnt sample
	done
}

@test "stock OpenOCD attaches after cyccnt has used the probe" {
	on_board "${JLINK[@]}" --clock 4MHz "$CASES" -- bash -c 'cyccnt info && openocd -f interface/jlink.cfg -c "transport select swd" \
		-c "gdb_port disabled; tcl_port disabled; telnet_port disabled" -f target/stm32f4x.cfg -c "init; exit"'
	assert_contains "$output" "Cortex-M4"
	assert_contains "$stderr" "Cortex-M4 r0p1 processor detected"
}

@test "SWO times calls without a halt, and a J-Link without it says so" {
	measure_on "${JLINK[@]}" --core m33 --watch pid_step "$DEMO" -- --clock 16MHz --swo 2M --method trace -n 10 pid_step
	assert_calls pid_step 10 "$(jq -c '.boards[0].calls' truth.json)" 100000 \
		'$call.low == $true.last_instruction and $true.cycles <= $call.high'
	assert_truth '.debugger.halts == 0'
	STATUS=3 measure_on "${JLINK[@]}" --core m33 --swo none "$DEMO" -- --clock 16MHz --swo 2M --method trace pid_step
	assert_contains "$stderr" "cannot capture SWO"
}
