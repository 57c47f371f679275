#!/usr/bin/env bats
# What the commands say beside their figures: once, and with the cause.
# shellcheck disable=SC2016,SC2154 # for inner shells; those that the helpers set
load helpers
load daemon

SERVO=$FIRMWARE/servo.elf

# at_terminal COMMAND: its screen, in screen.txt.
at_terminal() {
	at_rack env TERM=xterm NO_COLOR=1 script -qec "$1" /dev/null >screen.txt
}

@test "a note stands on a terminal once, and reaches standard error when the report goes elsewhere" {
	rack "$SERVO"
	irq="cyccnt irq -e '$SERVO' --clock 1MHz -n 3 28"
	for command in "$irq" "$irq --format json >/dev/null" "$irq >report.txt"; do
		at_terminal "$command"
		assert_equal "$(grep -c 'without SWO' screen.txt)" 1
	done
	grep -q '^Note: without SWO' report.txt

	serve -e "$SERVO" --allow-halt
	for command in "$irq --remote $url" "$irq --remote $url --format json >/dev/null"; do
		at_terminal "$command"
		assert_equal "$(grep -c 'without SWO' screen.txt)" 1
	done
	stop
}

@test "a run that fails says why once, and its recording keeps the cause" {
	rack "$SERVO"
	background cyccnt sample -e "$SERVO" -o run.cyc >report.txt 2>errors.txt
	wait_until test -e run.cyc
	sim 0 unplug
	status=0
	wait "$pid" || status=$?
	assert_equal $status 3
	assert_equal "$(grep -c unplugged errors.txt)" 1
	assert_lacks "$(cat errors.txt)" "ended early"
	run -4 cyccnt report run.cyc
	assert_contains "$output" "Incomplete: ended early: the probe was unplugged"
}

@test "measure times what the budgets name, if it is given no name" {
	rack "$SERVO"
	printf '%s\n' 'filter:max<=10000' 'filter:min<=10' 'read_sensors:min<=10000' >budgets.txt
	run -1 at_rack cyccnt measure -e "$SERVO" --clock 1MHz -n 2 --mask-irq --budget-file budgets.txt -o run.json
	assert_json run.json '[.timings[].name] == ["filter", "read_sensors"] and [.budgets[].verdict] == ["ok", "over", "ok"]'
	run -2 cyccnt measure -e "$SERVO" --budget 'fliter:max<=1'
	assert_contains "$output" "filter"
	run -2 cyccnt measure -e "$SERVO" --budget 'filter:share<=1%'
	assert_contains "$output" "name a function"
}

@test "-o overwrites neither a budget file nor a capture, and decode checks its options as measure does" {
	echo 'filter:max<=1' >budgets.txt
	cp budgets.txt swo.txt
	run -2 cyccnt measure -e "$SERVO" filter --budget-file budgets.txt -o ./budgets.txt
	assert_contains "$output" "would overwrite"
	run -2 cyccnt decode swo.txt -o swo.txt
	assert_contains "$output" "would overwrite"
	run -2 cyccnt decode swo.txt --clock 168
	assert_contains "$output" "168MHz"
	run -2 cyccnt decode swo.txt --offset 0x1000
	assert_contains "$output" "name it with -e"
}

@test "the longest latency names the code that held the request up" {
	rack --clock 16MHz "$SERVO"
	# log_flush masks interrupts for a twentieth of the time, and nothing else does.
	at_rack cyccnt irq -e "$SERVO" --clock 16MHz --trigger -n 400 28 -o run.json
	assert_json run.json '.notes | map(select(test("waited longest came in log_flush \\(servo.c:[0-9]+\\)"))) | length == 1'
}

@test "boards says so while polling drops every call of a function" {
	rack --clock 16MHz "$DEMO"
	serve -e "$DEMO" --speed 1MHz --method poll --measure SysTick_Handler
	wait_until board_is default '.timings[0] | .dropped > 0 or .error'
	run -0 cyccnt boards --remote "$url"
	[[ $output =~ SysTick_Handler\ (has\ no\ figure\ yet.*too\ short|is\ not\ timed) ]] || fail "$output"
	stop
}
