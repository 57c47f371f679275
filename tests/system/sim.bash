# Running commands on a virtual board, and judging them by its truth. Load it after helpers.

# on_board [SIM_OPTION...] ELF -- COMMAND...: fails unless COMMAND ends with $STATUS, or with 0 if that is unset.
# Sets status, output and stderr, and leaves the output in result.json and the truth in truth.json.
# CYC_WAY=jlink, stlink or openocd makes the command reach the board through that back end.
on_board() {
	local way=() path=$PATH
	[[ ${CYC_WAY:-} != @(jlink|stlink) ]] || way=(--probe "$CYC_WAY")
	if [[ ${CYC_WAY:-} == openocd ]]; then
		mkdir -p way
		printf '#!/bin/bash\nexec %q "$@" -f interface/cmsis-dap.cfg -f %q\n' "$BUILD/cyccnt" "$TOP/tests/system/any-core.cfg" >way/cyccnt
		chmod +x way/cyccnt
		path=$PWD/way:$PATH
	fi
	rm -f truth.json result.json
	PATH=$path run_checked --separate-stderr cyccnt-sim --truth truth.json "${way[@]}" "$@" || return
	# shellcheck disable=SC2154 # set by run
	printf '%s\n' "$output" >result.json
}

# on_board_in_time ARGUMENT...: the same, repeated while the simulator fell behind the host's clock.
# Every run must end with the right status.
on_board_in_time() {
	for _ in 1 2 3 4 5 6 7 8; do
		on_board "$@" || return
		! json_holds truth.json '.boards[0].behind == false' || return 0
	done
	fail "the simulator could not keep real time in 8 runs"
}

# job_on COMMAND [SIM_OPTION...] ELF -- ARGUMENT...: cyccnt COMMAND with that ELF, as JSON.
job_on() {
	local job=$1 board=()
	shift
	while [[ $1 != -- ]]; do
		board+=("$1")
		shift
	done
	on_board "${board[@]}" -- cyccnt "$job" -e "${board[-1]}" --format json "${@:2}"
}

measure_on() {
	job_on measure "$@"
}

# during ACTION COMMAND...: for use as a board's command. Runs the shell code ACTION beside COMMAND, whose
# process is $pid there, and ends with COMMAND's status. In ACTION, `sim VERB...` controls the board.
# The status is 120 if a verb fails, or if COMMAND ends before the event that `sim wait` waits for.
# shellcheck disable=SC2016,SC2034 # expanded by the inner shell; used by the tests
DURING=(bash -c 'sim() {
		local verb first=$pid
		cyccnt-sim --control "$*" &
		verb=$!
		if [[ $1 != wait ]]; then
			wait $verb && return
		elif kill -0 $pid 2>/dev/null; then
			wait -n -p first $verb $pid && [[ $first == "$verb" ]] && return
		fi
		echo "sim $*: it failed, or the command ended first" >&2
		kill $verb $pid 2>/dev/null
		wait
		exit 120
	}
	set -m; "${@:2}" & pid=$!; set +m; eval "$1"; wait $pid' during)

# sample_until COUNT [SIM_OPTION...] ELF -- OPTION...: samples until the board has been read COUNT times.
sample_until() {
	local count=$1 board=()
	shift
	while [[ $1 != -- ]]; do
		board+=("$1")
		shift
	done
	on_board_in_time "${board[@]}" -- "${DURING[@]}" "sim wait pcsr_reads $count; kill -INT \$pid" \
		cyccnt sample -e "${board[-1]}" --format json "${@:2}"
}

# assert_truth FILTER: true of the first board's truth, with the result as $result.
# shellcheck disable=SC2016 # jq's variables
assert_truth() {
	local filter=".boards[0] | $1" options=()
	if [[ $1 == *'$result'* ]]; then
		filter='($results[0] // error("there is no result")) as $result | '$filter
		options=(--slurpfile results result.json)
	fi
	json_holds truth.json "$filter" "${options[@]}" ||
		fail "not true of the board: $1" "$(jq -c '.boards[0] | del(.calls, .functions, .sampled, .exceptions)' truth.json)" \
			"$(jq -c 'del(.timings[]?.calls, (.irqs[]?[] | objects | .calls))' result.json 2>/dev/null | cut -c 1-3000)"
}

# Promises 1 and 4: the firmware is untouched, and the core runs on as it was found.
assert_untouched() {
	assert_left_as_found '.debugger | .memory_writes == 0 and .cyccnt_writes == 0 and .counter_disables == 0 and .oversized == 0'
}

# assert_left_as_found [FILTER]: FILTER is true of the board too.
assert_left_as_found() {
	local debug_off='(.debug_enabled | not) and .fp_ctrl % 2 == 0'
	# OpenOCD turns these two on when it attaches.
	[[ ${CYC_WAY:-} != openocd ]] || debug_off=true
	assert_truth "(${1:-true})"' and .faults == 0 and (.state | (.halted or .masked | not) and .demcr % 2 == 0
		and .breakpoints == 0 and .watchpoints == 0 and (.dwt_ctrl / 262144 | floor) % 2 == 0
		and .dbgmcu == 0 and .dbgmcu_freeze == 0 and .dbgmcu_freeze2 == 0 and '"$debug_off)"
}

# true_calls NAME: the calls at whose both ends the debugger stopped the core.
true_calls() {
	jq -c --arg name "$1" '[.boards[0].calls[] | select(.name == $name and .entry_halts > 0 and .return_halts > 0)]' truth.json
}

# assert_calls NAME COUNT TRUE_CALLS SPARE MATCH: the result has COUNT calls of NAME, and each fits (the jq
# filter MATCH, of $call and $true) one of TRUE_CALLS, in order, of which at most SPARE are left over.
assert_calls() {
	(($2 > 0)) || fail "no call of $1 is expected, so no figure would be checked" || return
	printf '%s\n' "$3" >true-calls.json
	# shellcheck disable=SC2016 # jq's variables
	assert_json result.json '[.timings[] | select(.name == $name) | .counts as $counts | .calls[]? | .own = ($counts == "own" and (.waited | not))] as $calls
		| (reduce $all[0][] as $true (0; . as $i | $calls[$i] as $call | if $call and ('"$5"') then $i + 1 else $i end)) as $met
		| ($calls | length) == $count and $met == $count and ($all[0] | length) <= $count + $spare' \
		--arg name "$1" --argjson count "$2" --slurpfile all true-calls.json --argjson spare "$4" ||
		fail "the truth: $(jq -c 'map(.cycles)' true-calls.json | cut -c 1-2000)"
}

# assert_exact NAME COUNT [SPARE [TRUE_NAME]]: every figure is exact and true, as own or as elapsed time, and so is its
# interrupted flag.
assert_exact() {
	# shellcheck disable=SC2016 # jq's variables
	assert_calls "$1" "$2" "$(true_calls "${4:-$1}")" "${3:-0}" \
		'($true | if $call.own then .own_cycles else .cycles end) as $cycles | ($call | {cycles, low, high, interrupted})
			== {cycles: $cycles, low: $cycles, high: $cycles, interrupted: ($call.waited or ($true.interrupted and ($call.own | not)))}'
}

# assert_same_calls NAME COUNT: the same for calls that overlap, and so end in another order than they start.
assert_same_calls() {
	true_calls "$1" >true-calls.json
	# shellcheck disable=SC2016 # jq's variables
	assert_json result.json '.timings[] | select(.name == $name) | .exact and .count == $count
		and (.counts as $counts | reduce .calls[] as $call ($all[0];
			(map(if $counts == "own" and ($call.waited | not) then .own_cycles else .cycles end) | index($call.cycles)) as $i
			| if $i then del(.[$i]) else [null] + . end) | length == 0)' \
		--arg name "$1" --argjson count "$2" --slurpfile all true-calls.json
}

# assert_bounded NAME COUNT SPARE: the bounds of every figure hold a true call; needs the board's --watch NAME.
assert_bounded() {
	# shellcheck disable=SC2016 # jq's variables
	assert_calls "$1" "$2" "$(jq -c --arg name "$1" '[.boards[0].calls[]
		| select(.name == $name and .entry_halts + .inner_halts > 0)]' truth.json)" "$3" \
		'($true | if $call.own then .own_cycles else .cycles end) as $cycles | $call.low <= $cycles and $cycles <= $call.high'
}

# assert_true_profile POINTS: each function's share, and that of sleep, is within POINTS of the truth.
# shellcheck disable=SC2016 # jq's variables
assert_true_profile() {
	json_holds truth.json '.boards[0].sampled as $truth
		| [($truth.functions[] | . as $function | {name, true: (.cycles / $truth.cycles),
			got: ([$result[0].functions[] | select(.name | IN($function.name, $function.aliases[])) | .share] | add // 0)}),
		   {name: "asleep", true: ($truth.sleep_cycles / $truth.cycles), got: ($result[0].states.asleep.share // 0)}]
		| all((.true - .got | fabs) * 100 <= $points or (debug | false))' --slurpfile result result.json --argjson points "$1" ||
		fail "a share is more than $1 points from the truth"
}

# address_of ELF SYMBOL: from binutils, in hex.
address_of() {
	local address
	address=$(arm-none-eabi-nm "$1" | awk -v name="$2" '$3 == name { print $1 }')
	[[ $address ]] || fail "$1 has no symbol $2" || return
	printf '0x%08x\n' $((0x$address & ~1))
}
