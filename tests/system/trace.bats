#!/usr/bin/env bats
# cyccnt measure --method trace.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim
load nohalt

FAST=$FIRMWARE/nohalt-fast.elf
TRACE=(--swo 8M --clock 16MHz --timeout 0)

@test "trace: 2,000 calls a second at 8 Mbaud are true to the cycle, and auto picks it" {
	measure_on --core m33 --watch work "$FAST" -- --swo 8M -n 2000 work
	assert_traced work 2000
	assert_json result.json '.timings[0] | .method == "trace" and .dropped < 20'
	assert_never_halted
}

@test "trace: it follows recursion, and functions take turns" {
	measure_on --chip rp2350 --watch work --watch recurse "$FAST" -- "${TRACE[@]}" -n 300 recurse work
	assert_traced recurse 300
	assert_traced work 300
	assert_never_halted
}

@test "trace: an interrupted call has its own time beside" {
	measure_on --core m33 --watch-irqs "$FIRMWARE/nohalt-sleep.elf" -- "${TRACE[@]}" -n 10 nap
	assert_json result.json '.timings[0]
		| .interrupted.count == 10 and .own.count > 0 and ([.own.calls[].cycles + $handler + 22] - [.calls[].cycles] == [])' \
		--argjson handler "$(jq '.boards[0].exceptions[0].cycles' truth.json)"
}

@test "trace: a tail call is timed to its caller, and each of two exits to its own end" {
	measure_on --core m33 --watch tail_caller --watch two_exits "$FIRMWARE/nohalt.elf" -- "${TRACE[@]}" -n 10 \
		tail_caller two_exits
	assert_watched tail_caller 10 '[$call | .low, .high] == [$true.cycles, $true.cycles]'
	assert_traced two_exits 10
}

@test "trace: other probes, trace clocks and timestamps give the same figures" {
	for board in '--probe jlink' '--probe cmsis-dap-v1' '--trace-clock 8MHz' --exact-timestamps '--garble 0.3'; do
		# shellcheck disable=SC2086 # several options
		measure_on --core m33 $board --watch work "$FAST" -- "${TRACE[@]}" -n 100 work
		assert_traced work 100
		assert_never_halted
	done
}

@test "trace: through OpenOCD" {
	CYC_WAY=openocd measure_on --core m33 --watch work "$FAST" -- "${TRACE[@]}" -n 100 work
	assert_traced work 100
	assert_truth '.debugger.halts == 0 and .state.watchpoints == 0'
}

@test "trace: an overloaded link drops figures, and none is wrong" {
	measure_on --core m33 --watch work "$FIRMWARE/nohalt-flood.elf" -- --swo 4M --clock 16MHz --timeout 0 -n 30 work
	assert_traced work 30
	assert_json result.json '.timings[0].drops.overflow > 0'
	assert_contains "$stderr" "trace buffer overflowed"
}

@test "trace: bytes lost without notice drop figures, and none is wrong" {
	measure_on --core m33 --swo-loss 20 --watch work "$FAST" -- "${TRACE[@]}" -n 1000 work
	assert_traced work 1000
	assert_json result.json '.timings[0].drops.overflow > 0'
	assert_contains "$stderr" "lost or damaged without notice"
}

@test "trace: sleep, and firmware that writes the counter, do not matter" {
	measure_on --core m33 --watch nap "$FIRMWARE/nohalt-sleep.elf" -- "${TRACE[@]}" -n 20 nap
	assert_traced nap 20
	measure_on --core m33 --watch advancer "$FIRMWARE/nohalt-meddle.elf" -- "${TRACE[@]}" -n 50 advancer
	assert_traced advancer 50
}

@test "trace: a call in which tasks are switched is dropped" {
	measure_on --core m33 --watch work "$FIRMWARE/nohalt-tasks.elf" -- "${TRACE[@]}" -n 10 work
	assert_traced work 10
	assert_json result.json '.timings[0].drops.unpaired > 0'
}

@test "trace: it goes on after a reset and a wipe" {
	STATUS=4 on_board --core m33 --reset-wipes units --watch work "$FAST" -- "${DURING[@]}" '
		for act in reset wipe; do sim wait trace_packets +600; sim $act; done
		sim wait trace_packets +1500; kill -INT $pid' \
		cyccnt measure -e "$FAST" --format json "${TRACE[@]}" -n 100000 work
	assert_json result.json '.resets == 1 and .timings[0].count > 0'
	assert_traced work "$(calls_of work)"
	assert_never_halted
}

@test "trace: the next command undoes what a killed run left" {
	on_board --core m33 "$FAST" -- "${DURING[@]}" 'sim wait trace_packets 200; kill -KILL $pid; wait $pid
		cyccnt info --clock 16MHz; exit' cyccnt measure -e "$FAST" "${TRACE[@]}" -n 100000 work
	assert_untouched
	assert_truth '.state | .itm_tcr == 0 and .dwt_ctrl % 268435456 == 1'
}

@test "trace: what is missing is named" {
	STATUS=3 measure_on "$FAST" -- "${TRACE[@]}" --method trace work
	assert_contains "$stderr" "it has no stack frame"
	STATUS=3 measure_on --core m33 --timestamp-error 2 "$FAST" -- "${TRACE[@]}" work
	assert_contains "$stderr" "timestamps do not add up"
	STATUS=2 measure_on --core m33 "$FAST" -- --method trace work
	assert_contains "$stderr" "add --swo"
	STATUS=3 measure_on --core m33 --swo none "$FAST" -- "${TRACE[@]}" work
	assert_contains "$stderr" "cannot capture SWO"
	STATUS=3 measure_on --core m33 --trace-clock 13MHz "$FAST" -- "${TRACE[@]}" work
	assert_contains "$stderr" "arrives as garbage"
	assert_untouched
}
