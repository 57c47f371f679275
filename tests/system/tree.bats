#!/usr/bin/env bats
# cyccnt tree, against the instructions that the simulator ran.
load helpers
load sim
load tree

# follow IMAGE [SIM_OPTION...]: four calls of decode, one of which is slow, are the truth.
follow() {
	tree_on --clock 1MHz --instructions "${@:2}" "$FIRMWARE/$1.elf" -- --clock 1MHz -n 4 decode
	assert_true_tree "$FIRMWARE/$1.elf"
	assert_json result.json '.trees[0] | .count == 4 and .slowest.cycles > .typical.cycles'
}

# assert_path NAME...: the slowest call has such a chain of callees.
# shellcheck disable=SC2016 # jq's variables
assert_path() {
	assert_json result.json 'reduce ($path | split(" "))[] as $name (.trees[0].slowest; first(.children[] | select(.name == $name)) // null)
		| .cycles > 0' --arg path "$*"
}

@test "tree: calls, tail calls, pointers, recursion, inlined code, the C library and an SVC are exact" {
	follow callees
	assert_path dispatch ends_in_leaf leaf
	assert_path fibonacci fibonacci fibonacci
	assert_path scale clamp
	assert_path memcpy
	assert_path SVC_Handler leaf
	assert_json result.json '.trees[0].slowest.children[] | select(.name == "scale") | .inlined and .calls == 1'
	assert_json result.json '.trees[0] | .difference.name == "rebuild_table" and
		(.mean.children[] | select(.name == "rebuild_table") | .calls == 0.25)'
	assert_truth '.state | .breakpoints == 0 and (.halted or .masked | not)'
}

@test "tree: exact at -O0, and on a Cortex-M0+ at -Os with LTO" {
	follow callees-O0
	follow callees-m0 --core m0plus
}

@test "tree: exact for clang's code" {
	[[ -e $FIRMWARE/callees-clang.elf ]] || skip "no clang"
	follow callees-clang
}

@test "tree: exact for C++, on a Cortex-M4 and an M33" {
	follow objects
	assert_json result.json '.trees[0].difference.name | contains("Filter<9")'
	follow objects-m33 --core m33
}

@test "tree: a longjmp leaves its callees, and a handler has a tree" {
	tree_on --clock 1MHz --instructions "$FIRMWARE/callees.elf" -- --clock 1MHz -n 2 jumps
	assert_true_tree "$FIRMWARE/callees.elf"
	assert_path give_up longjmp
	assert_path leaf
	tree_on --clock 4MHz --instructions "$FIRMWARE/control.elf" -- --clock 4MHz -n 16 TIM2_IRQHandler
	assert_true_tree "$FIRMWARE/control.elf"
	assert_json result.json '.trees[0].difference | .name == "spin" and .cycles == 60 * 4'
}

@test "tree: an inlined function can be the root" {
	tree_on --clock 1MHz "$FIRMWARE/callees-O0.elf" -- --clock 1MHz -n 4 scale
	assert_json result.json '.trees[0].slowest | .name == "scale" and .inlined and
		(.children | map([.name, .calls]) | sort == [["clamp", 2], ["leaf", 1]])'
}

@test "tree: --depth keeps the totals, with fewer halts" {
	follow callees
	mv result.json whole.json
	tree_on --clock 1MHz "$FIRMWARE/callees.elf" -- --clock 1MHz -n 4 --depth 1 decode
	# shellcheck disable=SC2016 # jq's variables
	assert_json result.json 'def top: .trees[0].slowest | [.cycles, .self, (.children[] | .name, .cycles, .calls)];
		top == ($whole[0] | top) and all(.trees[0].slowest.children[]; .children == []) and .disturbance.halts < $whole[0].disturbance.halts' \
		--slurpfile whole whole.json
}

@test "tree: a function with too many calls is folded, and what follows it is not" {
	tree_on --clock 1MHz --watch churn "$FIRMWARE/callees.elf" -- --clock 1MHz -n 2 --max-stops 120 busy
	# shellcheck disable=SC2016 # jq's variables
	assert_truth '[.calls[] | select(.name == "churn" and .entry_halts > 0).own_cycles][0] as $churn |
		$result.trees[0].slowest.children[0] | .name == "churn" and .folded and .self == $churn and .children == []'
	assert_path ends_in_leaf leaf
	assert_json result.json '.disturbance.halts < 400 and any(.notes[]; contains("churn makes too many calls"))'
}

@test "tree: a wait is one node with the rest of its function, and says so" {
	tree_on --clock 4MHz "$FIRMWARE/callees.elf" -- --clock 4MHz -n 2 waits
	assert_path leaf
	assert_json result.json '.trees[0].slowest.cycles == .timings[0].max and .timings[0].calls[0].waited and
		any(.notes[]; contains("are one node")) and
		all(.trees[0] | .typical, .slowest; .self < 50 and .children[0].name == "[wait in waits, and the rest]")'
}

@test "tree: a call is followed on after a delay and after a task switch" {
	tree_on --clock 4MHz --watch pauses --watch delay --watch rebuild_table "$FIRMWARE/callees.elf" -- --clock 4MHz -n 3 pauses
	# shellcheck disable=SC2016 # jq's variables
	assert_truth 'def true_cycles($name): [.calls[] | select(.name == $name and .entry_halts > 0).cycles];
		def node($name): $result.trees[0].slowest.children[] | select(.name == $name);
		true_cycles("pauses") == [$result.timings[0].calls[].cycles] and $result.trees[0].slowest.cycles == (true_cycles("pauses") | max)
		and any(true_cycles("delay")[]; . == node("delay").cycles)
		and (true_cycles("rebuild_table") | unique) == [node("rebuild_table").cycles]
		and node("delay").children[0].name == "[wait in delay, and the rest]"
		and (node("send").children | map([.name, .calls])) == [["yield", 1], ["leaf", 1]]
		and node("send").children[0].children[0].name == "[wait in yield, and the rest]"'
	assert_untouched
}

@test "tree: a recording gives the same tree in every format" {
	local slow
	tree_on --clock 1MHz "$FIRMWARE/callees.elf" -- --clock 1MHz -n 4 decode -o run.cyc
	slow=$(jq '.trees[0].slowest.children[] | select(.name == "rebuild_table").cycles' result.json)
	assert_equal "$(cyccnt report run.cyc --format json | jq -c .trees)" "$(jq -c .trees result.json)"
	assert_contains "$(cyccnt report run.cyc)" "decode: the slowest call spent $slow more cycles in rebuild_table (callees.c:"

	cyccnt report run.cyc -o run.folded -o run.pprof -o run.trace.json -o run.csv >/dev/null
	assert_contains "$(cut -d , -f 1-4,9 run.csv)" "tree_slowest,rebuild_table,decode,1,$slow"
	assert_contains "$(<run.csv)" 'tree_typical,leaf,"decode;dispatch;ends_in_leaf",2,'
	assert_equal "$(awk -F , '{ print NF }' run.csv | sort -u)" 21
	assert_contains "$(<run.folded)" "decode;rebuild_table $slow"
	assert_equal "$(awk '{ sum += $NF } END { print sum }' run.folded)" "$(jq '[.timings[0].calls[].cycles] | add' result.json)"
	assert_contains "$(go tool pprof -sample_index=cycles -traces run.pprof | tr -s ' \n' ' ')" " $slow rebuild_table decode "
	# shellcheck disable=SC2016 # jq's variables
	assert_json run.trace.json '.traceEvents | (.[] | select(.args.name == "decode: slowest call").tid) as $track |
		map(select(.ph == "X" and .tid == $track)) | . as $slices |
		.[0].dur == $result[0].timings[0].max and any(.name == "rebuild_table" and .dur == $slow) and
		(map(select(.name == "dispatch")) | length == 8) and
		all(. as $one | $slices | all(.ts + .dur <= $one.ts or .ts >= $one.ts + $one.dur or
			(.ts - $one.ts) * (.ts + .dur - $one.ts - $one.dur) <= 0))' --slurpfile result result.json --argjson slow "$slow"
}

@test "tree: diff names the callee that got slower" {
	tree_on --clock 1MHz "$FIRMWARE/callees.elf" -- --clock 1MHz -n 4 --depth 1 decode
	mv result.json old.json
	tree_on --clock 1MHz "$FIRMWARE/callees-slow.elf" -- --clock 1MHz -n 4 --depth 1 decode -o new.cyc
	cyccnt diff old.json new.cyc --format json >diff.json
	assert_json diff.json '.changes[0] | .callee == "rebuild_table" and .callee_cycles == .new - .old'
	assert_contains "$(cyccnt diff old.json new.cyc)" "more cycles in rebuild_table"
}

# bats test_tags=realtime
@test "tree: without a halt, a handler's functions are within their errors, and shared ones are marked" {
	on_board_in_time --clock 16MHz --watch large_step "$FIRMWARE/shares.elf" -- \
		cyccnt tree -e "$FIRMWARE/shares.elf" --clock 16MHz --no-halt -t 1s --format json -o run.cyc TIM2_IRQHandler
	# shellcheck disable=SC2016 # jq's variables
	assert_truth '.debugger.halts == 0 and (.calls[0].own_cycles as $true | $result.trees[0] |
		has("typical") == false and (.mean.children[0] | .name == "large_step" and .shared == false and
			.children[0].name == "spin" and .error < 0.15 * $true and (.cycles - $true | fabs) < 2 * .error))'
	# The handler spends 40 turns of 4 cycles there, and the main loop far more.
	assert_json result.json '.trees[0].mean.children[] | select(.name == "common") | .shared and (.cycles - 160 | fabs) < 2 * .error and .error < 80'
	assert_equal "$(cyccnt diff run.cyc run.cyc)" "$(cyccnt diff result.json result.json)"
}

@test "tree: what it cannot follow is refused, with the cause" {
	STATUS=2 run_checked cyccnt tree -e "$FIRMWARE/callees.elf" decode leaf
	assert_contains "$output" "name one function"
	STATUS=2 run_checked cyccnt tree 0x08000100
	assert_contains "$output" "give it with -e"
	STATUS=3 tree_on --clock 1MHz "$FIRMWARE/callees.elf" -- --no-halt decode
	# shellcheck disable=SC2154 # set by run
	assert_contains "$stderr" "decode is not in the vector table"
}
