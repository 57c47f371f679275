#!/usr/bin/env bats
# cyccnt selftest: each finding follows the simulator's option for that behaviour.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

# Busy in code without branches; and the same with long sleeps. A slow clock costs the host little.
BUSY=(--clock 2MHz "$FIRMWARE/straight.elf")
SLEEPY=(--clock 1MHz "$FIRMWARE/straight-sleep.elf")

# selftest_on STATUS [SIM_OPTION...] ELF -- ARGUMENT...: as JSON; the board must be left as it was.
selftest_on() {
	local expected=$1 board=()
	shift
	while [[ $1 != -- ]]; do
		board+=("$1")
		shift
	done
	STATUS=$expected on_board "${board[@]}" -- cyccnt selftest --format json "${@:2}"
	assert_untouched
}

# assert_check NAME VERDICT [FILTER]: FILTER is true of what the check saw.
assert_check() {
	assert_json result.json ".checks.$1 | .verdict == \"$2\" and (.seen | ${3:-true})"
}

@test "a plain board passes without an ELF, is left as found, and the cost is the true one" {
	selftest_on 0 "${SLEEPY[@]}" --
	assert_json result.json '.complete and (.has_image | not) and .chip == "STM32F4" and .core == "Cortex-M4"'
	assert_json result.json '[.checks | .round_trip, .link_speed, .dwt_lock, .pcsr, .freeze, .halt_counter] | all(.verdict == "ok")'
	assert_check matched ok '.hot.matches > 0 and .hot.matches == .hot.looks and .unused.matches == 0'
	assert_check matched_fallback ok '.hot.matches > 0 and .unused.looks > 0'
	assert_check sleep_bus ok '.reads == "work"'
	assert_check sleep_pcsr ok '.reads == "none"'
	assert_check sleep_counter ok '.runs == false'
	assert_check sleep_clock ok '.runs'
	assert_check halt_overhead ok '.cycles | .min == 3 and .max == 3'
	assert_check halt_error ok '.cycles == 0'
	assert_check watchpoint_delay ok '.instructions | .min == 2 and .max == 2'
	assert_json result.json '[.checks | to_entries[] | select(.value.verdict == "skip") | .key] - ["vectactive"]
		== ["probe_lists", "secure", "swo", "timestamps", "data_trace", "swo_overrun", "countflag", "reset", "reset_pin", "standby"]'
	assert_truth '.resets == 0 and $result.disturbance.halts == .debugger.halts and $result.disturbance.halted_seconds > 0'
}

@test "an ST-Link's lists, and the selection of a register while the core runs" {
	selftest_on 0 --probe stlink "${SLEEPY[@]}" -- probe_lists register_select
	assert_check probe_lists ok
	assert_check register_select ok '.acts == false'
	selftest_on 0 --probe stlink --list-resets-csw --live-registers "${SLEEPY[@]}" -- probe_lists register_select
	assert_check probe_lists limit
	assert_check register_select limit .acts
}

@test "the text names the probe's version and nothing private, and --no-halt says what it skips" {
	cp "$FIRMWARE/straight.elf" secret.elf
	on_board --serial PRIVATE77 --clock 2MHz secret.elf -- cyccnt selftest -e "$PWD/secret.elf" --no-halt \
		pcsr halt_counter halt_overhead halt_error watchpoint_delay reset
	assert_contains "$output" "$(cyccnt --version) selftest, with an ELF"
	assert_contains "$output" "CMSIS-DAP 2.1.1"
	assert_contains "$output" "Cost: no halts."
	assert_equal "$(grep -c '^skip .*--no-halt forbids' <<<"$output")" 5
	for word in PRIVATE77 secret "$PWD" straight; do
		assert_lacks "$output" "$word"
	done
	assert_truth '.debugger.halts == 0'
	assert_untouched
}

@test "the link's figures follow its latency and speed, and a J-Link's WAITs are counted" {
	selftest_on 0 --latency 1ms --packet-size 64 --packet-count 2 "${BUSY[@]}" -- --speed 200kHz round_trip link_speed
	assert_check round_trip ok '.seconds.min >= 0.001 + 46 / 200000'
	assert_check link_speed ok '.reads_per_second > 0 and .reads_per_second <= 200000 / 46
		and .reads_per_packet == 15 and .packets_in_flight == 2 and .waits == null'
	selftest_on 0 --probe jlink --wait 10 "${BUSY[@]}" -- link_speed halt_overhead
	assert_truth '$result.checks.link_speed.seen.waits as $seen | $seen > 0 and $seen <= .debugger.waits'
	assert_json result.json '.probe == "jlink" and .probe_firmware == "Virtual J-Link of cyccnt-sim"'
	assert_check halt_overhead ok '.cycles.max == 3'
	selftest_on 0 --fault 0.5 "${BUSY[@]}" -- link_speed
	assert_check link_speed limit '.failed_packets > 0'
}

@test "the cost of a halt: its size, its spread, and what calibration misses" {
	selftest_on 0 --halt-overhead 11 --halt-refill 2 "${BUSY[@]}" -- halt_overhead halt_error
	assert_check halt_overhead ok '.cycles | .min == 11 and .max == 11'
	assert_check halt_error limit '.cycles == 2'
	selftest_on 0 --halt-overhead 5 --halt-jitter 12 "${BUSY[@]}" -- halt_overhead
	assert_check halt_overhead limit '.varies and .cycles.min >= 5 and .cycles.max <= 17'
	selftest_on 0 --halt-hiccup 13 "${BUSY[@]}" -- halt_overhead
	assert_check halt_overhead limit '.cycles | .min == 3 and .max == 4'
	selftest_on 1 --halt-hiccup 101 "${BUSY[@]}" -- halt_overhead
	assert_check halt_overhead fail '.cycles | .min == 3 and .max == 4'
}

@test "the watchpoint's delay is counted, also on a Cortex-M0+ without PC samples, and too long a one fails" {
	selftest_on 0 --core m33 --watchpoint-delay 6 "${BUSY[@]}" -- -e "$FIRMWARE/straight.elf" watchpoint_delay
	assert_check watchpoint_delay ok '(.instructions | .min == 7 and .max == 7) and .cycles.min >= 7 + 3'
	selftest_on 0 --core m0plus --no-pcsr --watchpoint-delay 0 "${BUSY[@]}" -- counter pcsr halt_overhead watchpoint_delay
	assert_check watchpoint_delay ok '.instructions.max == 1 and .cycles == null'
	assert_json result.json '.checks | map(.verdict)[:3] == ["limit", "limit", "skip"]'
	selftest_on 1 --watchpoint-delay 70 "${BUSY[@]}" -- watchpoint_delay
	assert_check watchpoint_delay fail '.instructions == null and .instructions_at_least <= 71 and .cycles.min > 70'
}

@test "MATCHED: only by halting comparators, never, always, and now and then" {
	selftest_on 0 --matched events-only "${BUSY[@]}" -- --no-halt matched matched_fallback
	assert_check matched limit '.hot | .looks > 0 and .matches == 0'
	assert_check matched_fallback ok
	assert_truth '.debugger.halts == 0'
	selftest_on 0 --core m0plus --matched never "${BUSY[@]}" -- matched matched_fallback
	assert_check matched skip
	assert_check matched_fallback limit '.hot.matches == 0'
	selftest_on 0 --matched always "${BUSY[@]}" -- matched
	assert_check matched limit '.unused | .looks > 0 and .matches == .looks'
	selftest_on 0 --matched sometimes "${BUSY[@]}" -- matched
	assert_check matched limit '.hot | .matches > 0 and .matches < .looks'
}

@test "sleep: the counter, PCSR and the bus" {
	selftest_on 0 --chip unknown --sleep-counter runs --sleep-pcsr wfi --sleep-bus zero-memory "${SLEEPY[@]}" -- \
		-e "$FIRMWARE/straight-sleep.elf" sleep_bus sleep_pcsr sleep_counter
	assert_check sleep_counter ok .runs
	assert_check sleep_pcsr ok '.reads == "wfi"'
	assert_check sleep_bus limit '.reads == "zero_memory"'
	selftest_on 0 --chip unknown --sleep-bus junk-memory "${SLEEPY[@]}" -- sleep_bus sleep_counter
	assert_check sleep_bus limit '.reads == "junk_memory"'
	assert_check sleep_counter limit '.runs == false'
	selftest_on 0 --sleep-pcsr wfi --clock 1MHz "$FIRMWARE/straight-onexit.elf" -- sleep_pcsr
	assert_check sleep_pcsr ok '.reads == "elsewhere"'
	selftest_on 0 --sleep-bus zero "${SLEEPY[@]}" -- sleep_bus
	assert_check sleep_bus limit '.reads == "zero" and .clock_kept'
	selftest_on 0 --sleep-bus wait "${SLEEPY[@]}" -- sleep_bus
	assert_check sleep_bus limit '.reads == "wait" and .clock_kept'
}

@test "the DWT's lock, a counter that runs in a halt, and one that stands in Secure code" {
	selftest_on 1 --dwt-lock opens --halt-counter runs "${BUSY[@]}" -- dwt_lock halt_counter
	assert_check dwt_lock ok .stops_debugger
	assert_check halt_counter fail .runs
	selftest_on 0 --dwt-lock software --core m33 --secure straight --clock 200kHz "$FIRMWARE/straight.elf" -- dwt_lock secure
	assert_check dwt_lock ok '.stops_debugger == false'
	assert_check secure limit '.counter_runs == false'
	selftest_on 0 --dwt-lock stuck "${BUSY[@]}" -- dwt_lock
	assert_check dwt_lock limit
}

@test "a standby that wipes the DWT is counted, and voids the check that it fell into" {
	selftest_on 0 --deep-sleep wipes --clock 4MHz "$FIRMWARE/straight-deep.elf" -- round_trip standby
	assert_check standby limit '.losses > 0'
	assert_json result.json '.checks.round_trip.verdict == "skip" or .checks.standby.seen.losses < 3'
}

@test "timestamps: one short, whole, and wrong" {
	selftest_on 0 --trace-clock 4MHz --clock 8MHz "$FIRMWARE/straight.elf" -- --clock 8MHz --swo 1M swo timestamps
	assert_check swo ok '.trace_hz == 4000000'
	assert_check timestamps ok '.short_by == 1'
	selftest_on 0 --exact-timestamps "${BUSY[@]}" -- --clock 2106kHz --swo 1M timestamps # a clock that is 5% off
	assert_check timestamps ok '.short_by == 0'
	selftest_on 1 --timestamp-error 5 "${BUSY[@]}" -- --clock 2MHz --swo 1M timestamps
	assert_check timestamps fail
	assert_truth '.state.itm_tcr == 0'
}

@test "--reset: what survives it, and whether a read takes SysTick's flag" {
	selftest_on 0 "${SLEEPY[@]}" -- --reset countflag reset
	assert_check countflag ok '.is_stolen == false'
	assert_check reset ok 'length == 7 and all'
	assert_truth '.resets == 1 and $result.resets == 1 and $result.disturbance.halts == .debugger.halts'
	selftest_on 0 --steal-countflag --reset-wipes units "${SLEEPY[@]}" -- --reset countflag reset
	assert_check countflag limit .is_stolen
	assert_check reset ok '.C_DEBUGEN and .is_caught and (.TRCENA or .FPB or .watchpoint | not)'
	selftest_on 0 --reset-wipes all "${BUSY[@]}" -- --reset reset
	assert_check reset limit 'any | not'
	assert_truth '.state.dwt_ctrl % 2 == 1'
}

@test "a chip that resets in a halt is not halted again, and no finding comes of it" {
	selftest_on 0 --reset-at-halt 5 "${BUSY[@]}" -- halt_overhead watchpoint_delay
	assert_check halt_overhead skip 'length == 0'
	assert_check watchpoint_delay skip
	# The reset shows after the next batch of four, each of which ends in a halt; one more lets interrupts in again.
	assert_truth '.resets == 1 and .debugger.halts <= 5 + 4 + 1 and $result.resets == 1'
}

@test "a halted core, and another debugger's comparators, are left alone" {
	on_board --start-halted "${BUSY[@]}" -- cyccnt selftest --format json --reset pcsr halt_overhead reset
	assert_json result.json '.checks | map(.detail) | unique == ["the core is halted; resume it"]'
	assert_truth '.state.halted and .cycles == 0'
	on_board --foreign-breakpoints 5 --foreign-watchpoints 3 "${BUSY[@]}" -- cyccnt selftest --format json watchpoint_delay
	assert_check watchpoint_delay ok '.instructions.max == 2'
	assert_truth '.state | .foreign_intact and .breakpoints == 5 and .watchpoints == 3 and (.halted | not)'
}

@test "a signal among the halts leaves the target as found, and the report so far" {
	STATUS=4 on_board --latency 5ms "${BUSY[@]}" -- "${DURING[@]}" 'sim wait halts 6; kill -TERM $pid' \
		cyccnt selftest --format json freeze halt_overhead halt_error watchpoint_delay
	assert_json result.json '(.complete | not) and .checks.freeze.verdict == "ok"'
	assert_truth '$result.disturbance.halts == .debugger.halts'
	assert_untouched
}

@test "through OpenOCD" {
	CYC_WAY=openocd selftest_on 0 --halt-overhead 7 "${BUSY[@]}" -- matched_fallback halt_overhead
	assert_json result.json '.probe == "openocd" and (.probe_firmware | test("Debugger .*, adapter cmsis-dap$"))'
	assert_check matched_fallback skip
	assert_check halt_overhead ok '.cycles | .min == 7 and .max == 7'
	assert_lacks "$output" any-core
}

@test "bad usage, and an ELF that is not the firmware, are refused" {
	run -2 cyccnt selftest pscr
	assert_contains "$output" "the checks are round_trip, "
	run -2 cyccnt selftest --reset --no-halt
	run -2 cyccnt selftest --reset countflag
	STATUS=2 on_board "${BUSY[@]}" -- cyccnt selftest -e "$DEMO"
	assert_contains "$stderr" "also works without -e"
}
