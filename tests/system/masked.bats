#!/usr/bin/env bats
# cyccnt irq --masked.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

CRITICAL=$FIRMWARE/critical.elf

# masked_on [SIM_OPTION...] ELF -- ARGUMENT...: every figure must be one that its instruction really had.
masked_on() {
	job_on irq --watch-masks --clock 4MHz "$@" --masked --clock 4MHz
	assert_truth '.masked as $true | [$result.masked[] | .raised_at as $at | .calls[] | . as $call
		| any($true[]; .address == $at and .cycles >= $call.low and .cycles <= $call.high)] | length > 0 and all'
	assert_untouched
}

line_of() {
	grep -n "$1" "$TOP/tests/firmware/critical.c" | cut -d : -f 1
}

@test "masked: each place has its true cycles, longest first, and a helper's caller is named" {
	masked_on --breakpoints 8 "$CRITICAL" -- -n 6 -t 1s
	assert_json result.json '[.masked[] | select(.name != "rotate_keys") | [.name, .mask, .helper, .state]] | sort == [
		["erase", "BASEPRI", "enter_critical", "never_ran"],
		["flush_log", "PRIMASK", null, "ran"], ["queue_send", "BASEPRI", "enter_critical", "ran"],
		["rebalance", "BASEPRI", "enter_critical", "ran"], ["repair", "PRIMASK", null, "never_ran"]]'
	assert_json result.json '[.masked[].max // 0] | . == (sort | reverse)'
	assert_json result.json 'all(.masked[]; .dropped == 0 and .exact != false and (.file | endswith("critical.c")))'
	assert_json result.json '[.masked[] | select(.name == ("flush_log", "queue_send")) | .line] == $lines' \
		--argjson lines "[$(line_of 'flush_log locks'), $(line_of 'queue_send locks')]"
}

@test "masked: it is exact without optimisation, on a Cortex-M0+, and where stops cost cycles" {
	masked_on --halt-overhead 5 "$FIRMWARE/critical-O0.elf" -- -n 4 queue_send rebalance
	assert_json result.json '([.masked[].name] | sort == ["queue_send", "rebalance"]) and all(.masked[]; .exact and .dropped == 0)'
	masked_on --halt-refill 2 --halt-jitter 1 "$CRITICAL" -- -n 3 flush_log rebalance
	masked_on --chip stm32g0 "$FIRMWARE/critical-m0.elf" -- -n 8 queue_send rebalance
	assert_json result.json '([.masked[].name] | sort == ["queue_send", "rebalance"]) and all(.masked[]; .exact and .dropped == 0)'
}

@test "masked: a rare caller of a busy helper is found" {
	masked_on "$CRITICAL" -- -n 1 -t 60s rotate_keys queue_send rebalance
	assert_json result.json '.masked[0] | .name == "rotate_keys" and .count == 1 and .max > 2800'
}

@test "masked: a place that had to share its breakpoint is not said to have never run" {
	STATUS=1 masked_on --breakpoints 1 "$CRITICAL" -- -n 2 -t 300ms --budget 'masked:max<=5000' --budget 'flush_log:max<=5000'
	assert_json result.json '.masked[] | select(.name == "repair") | .state == "not_seen"'
	assert_json result.json '[.budgets[].verdict] == ["undecided", "ok"] and any(.notes[]; contains("took turns"))'
}

@test "masked: budgets, text, CSV and JUnit come from a recording too" {
	masked_on "$CRITICAL" -- -n 2 -t 300ms -o run.cyc flush_log repair
	assert_equal "$(cyccnt report run.cyc --format json | jq .masked)" "$(jq .masked result.json)"
	local most
	most=$(jq '.masked[0].max' result.json)
	run -0 cyccnt report run.cyc --budget "masked:max<=$most"
	assert_contains "$output" "PRIMASK  flush_log (critical.c:$(line_of 'flush_log locks'))"
	assert_contains "$output" "Never ran: 1 place"
	run -1 cyccnt report run.cyc --budget "masked:max<=$((most - 1))"
	run -1 cyccnt report run.cyc --budget "flush_log:max<=$((most - 1))"
	run -1 cyccnt report run.cyc --budget "repair:max<=$most"
	assert_equal "$(cyccnt report run.cyc --format csv | cut -d , -f 1,2,4,11 | tail -n +2)" "masked,flush_log,2,$most
never_ran,repair,0,"
	assert_contains "$(cyccnt report run.cyc --format junit)" 'errors="0"'
	assert_json <(cyccnt report run.cyc --format bencher) 'keys == ["flush_log"]'
	jq '.masked[0] |= ((., .clean) |= (.mean *= 2 | .min *= 2 | .max *= 2))' result.json >slower.json
	run -0 cyccnt diff run.cyc result.json
	run -0 cyccnt diff run.cyc slower.json
	assert_contains "$output" "flush_log"
	assert_contains "$output" "+100"
}

@test "masked: sleep is left out, and a wait for an interrupt is not drawn out in a figure" {
	masked_on "$FIRMWARE/critical-stuck.elf" -- -n 3 enter_critical idle
	assert_json result.json '.masked[] | select(.name == "idle") | .count == 3 and .high < 20'
	assert_json result.json '.masked[] | select(.name == "await_tick") | .drops == {interrupted: 1} and .count == 2 and .max < 20000'
}

@test "masked: a stricter mask inside BASEPRI is a stretch of its own" {
	masked_on "$FIRMWARE/critical-stuck.elf" -- -n 2 lock_out_faults
	assert_json result.json '[.masked[] | [.mask, .count, .exact]] == [["BASEPRI", 2, true], ["FAULTMASK", 2, true]]'
}

@test "masked: a reset drops the stretch that it meets" {
	masked_on --reset-at-halt 300 "$FIRMWARE/critical-stuck.elf" -- -n 1 call_hooks lock_out_faults
	assert_json result.json '.resets == 1 and (.masked[] | select(.name == "call_hooks") | .drops == {reset: 1} and .count == 0)'
}

@test "masked: what cannot work is refused before a probe is opened" {
	run -2 cyccnt irq --masked
	assert_contains "$output" "-e"
	run -2 cyccnt irq --masked -e "$CRITICAL" --no-halt
	assert_contains "$output" "needs to halt"
	run -2 cyccnt irq --masked -e "$CRITICAL" --trigger SysTick
	run -2 cyccnt irq --masked -e "$CRITICAL" flush_lgo
	assert_contains "$output" "did you mean flush_log?"
	run -2 cyccnt irq --masked -e "$CRITICAL" checksum
	assert_contains "$output" "no instruction in checksum"
}
