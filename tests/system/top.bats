#!/usr/bin/env bats
# cyccnt top, in a tmux of its own and through a pipe.
# shellcheck disable=SC2016 # expanded by inner shells
load helpers

terminal() {
	tmux -u -f /dev/null -S tmux.socket "$@"
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || screen
	terminal kill-server 2>/dev/null || true
	assert_no_sanitizer_report
}

# start_top ELF [OPTION...]: leaves pid and env.txt at the start; status, truth.json, and the terminal's modes
# before and after, at the end.
start_top() {
	cat >steps.sh <<-'END'
		trap : INT
		stty -g >before
		cyccnt-sim --truth truth.json "$1" -- sh -c 'env -0 >env.txt; echo $$ >pid; exec cyccnt top -e "$@"' sh "$@"
		echo $? >status.part
		stty -g >after
		mv status.part status
		exec sleep infinity
	END
	rm -f status
	terminal kill-session 2>/dev/null && wait_until eval '! terminal has-session 2>/dev/null'
	LC_ALL=${TOP_LOCALE:-C.UTF-8} terminal new-session -d -x 100 -y 30 bash steps.sh "$@" 3>&-
	await '^> +[0-9.]+%'
}

screen() {
	terminal capture-pane -p "$@"
}

shows() {
	screen | grep -E -- "$1" >/dev/null
}

# await PATTERN: gives up when cyccnt has ended.
await() {
	until shows "$1"; do
		[[ ! -e status ]] || fail "top ended before it showed: $1" || return
		sleep 0.05
	done
}

press() {
	terminal send-keys "$@"
}

sim() {
	local board_env
	mapfile -d '' board_env <env.txt
	env "${board_env[@]}" cyccnt-sim --control "$*"
}

# assert_ended STATUS: and left the terminal as it found it.
assert_ended() {
	wait_until test -e status
	assert_equal "$(<status)" "$1"
	assert_equal "$(<after)" "$(<before)"
	wait_until eval '[[ $(terminal display -p "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}") == "0 1 0" ]]'
}

# assert_near_truth PERCENT FILTER: within 3 points of that share of the sampled cycles.
assert_near_truth() {
	assert_json truth.json ".boards[0].sampled | (100 * ($2) / .cycles - $1 | fabs) < 3"
}

CRC32_CYCLES='.functions[] | select(.name == "crc32").cycles'

# bats test_tags=realtime
@test "top: shows the true load and shares, opens a function's lines, and ends with the report" {
	start_top "$DEMO" -o run.json
	sim wait pcsr_reads 30000
	press w
	await 'shares of the whole run'
	local seen
	seen=$(screen)
	[[ $seen =~ MHz,\ [0-9,]+\ samples/s,\ no\ halts ]]
	assert_contains "$seen" "demo.elf  STM32F4  Cortex-M4"
	press Enter
	await '^> .*crc32\.c:[0-9]+ .*(bit < 8|0xEDB88320)'
	press Tab
	await '^> .* 0800[0-9a-f]{4} +[a-z]'
	press Escape
	await '^> .* crc32$'
	press / P i d Enter
	await '^> .* pid_step$'
	assert_lacks "$(screen)" crc32
	press Escape
	await ' crc32$'
	press Tab
	await '^> .* crc32\.c:[0-9]+ '
	press q
	assert_ended 0
	assert_contains "$(screen)" "Cost: no halts"
	assert_json run.json '.samples >= 30000'
	assert_near_truth "$(sed -n 's/^ load *\([0-9.]*\)%.*/\1/p' <<<"$seen")" '.cycles - .sleep_cycles'
	assert_near_truth "$(sed -n 's/^> *\([0-9.]*\)%.* crc32$/\1/p' <<<"$seen")" "$CRC32_CYCLES"
	assert_json truth.json '.boards[0].debugger | .halts == 0 and .memory_writes == 0'
}

@test "top: survives resizes and a reset, and shows the present while the whole run is kept" {
	start_top "$DEMO"
	terminal resize-window -x 40 -y 10
	await '^   share  function'
	terminal resize-window -x 2 -y 2
	press Down End Enter NPage Escape
	sim wait pcsr_reads +1000
	terminal resize-window -x 150 -y 50
	wait_until eval '[[ $(screen | sed -n 50p) == *quit* && $(screen | sed -n 1p | wc -L) == 149 ]]'
	sim reset
	await '1 reset'
	sim power off
	await 'no sample for'
	await '^ load +- '
	assert_lacks "$(screen)" crc32
	sim power on
	await '^ load +[0-9]'
	await ' crc32$'
	press C-c
	assert_ended 0
}

@test "top: restores the terminal after a signal and after losing the probe, and saves what it had" {
	start_top "$DEMO"
	kill -TERM "$(<pid)"
	assert_ended 0
	assert_json truth.json '.boards[0].state | (.halted or .debug_enabled) | not'
	start_top "$DEMO" -o run.json
	sim unplug
	assert_ended 3
	wait_until shows '^cyccnt: .*probe'
	assert_json run.json '.samples > 0'
}

@test "top: odd names stay text, also without colour and UTF-8" {
	arm-none-eabi-objcopy --redefine-sym $'crc32=operator<<%s%n\033[2J\xff\xc3\xa9' "$DEMO" odd.elf
	NO_COLOR=1 TOP_LOCALE=C start_top odd.elf
	await '#  +operator<<%s%n\?\[2J\?\?\?$'
	assert_empty "$(screen | tr -d '\n -~')"
	assert_lacks "$(screen -e)" '[36m'
	press q
	assert_ended 0
}

@test "top: takes sample's --tasks and --stacks, and counts the halts" {
	start_top "$FIRMWARE/rtos.elf" --tasks --stacks
	await ' halts, '
	press Tab
	await ' motor$'
	await ' copy\?\[31m\?</b>=1$'
	press Tab
	await 'memcpy +from copy_large'
	press q
	assert_ended 0
}

# bats test_tags=realtime
@test "top: prints plain lines through a pipe, and ends when the reader does" {
	cyccnt-sim --truth truth.json "$DEMO" -- \
		bash -o pipefail -c 'cyccnt top -e "$DEMO" --limit 2 -o run.json | head -n 4 >lines.txt'
	mapfile -t lines <lines.txt
	[[ ${lines[0]} =~ ^[0-9]+\ s:\ load\ ([0-9.]+)%,\ .*\ samples/s,\ no\ halts$ ]]
	assert_near_truth "${BASH_REMATCH[1]}" '.cycles - .sleep_cycles'
	[[ ${lines[1]} =~ ^\ +[0-9.]+%\ \ \[asleep\]$ && ${lines[2]} =~ ^\ +([0-9.]+)%\ \ crc32$ && -z ${lines[3]} ]]
	assert_near_truth "${BASH_REMATCH[1]}" "$CRC32_CYCLES"
	assert_json run.json '.samples > 0'
}

@test "top: a program gets its format alone, and a terminal that cannot draw gets plain lines" {
	cyccnt-sim "$DEMO" -- cyccnt top -e "$DEMO" -t 1.2s --format json >run.json
	assert_json run.json '.samples > 0'
	TERM=dumb script -qec 'cyccnt-sim "$DEMO" -- cyccnt top -e "$DEMO" -t 1.5s' /dev/null >screen.txt
	assert_contains "$(<screen.txt)" " s: load "
	assert_lacks "$(<screen.txt)" $'\033'
}

@test "top: a daemon's board is refused, with what to use" {
	run -2 cyccnt top --remote http://127.0.0.1:1
	assert_contains "$output" "status page"
}
