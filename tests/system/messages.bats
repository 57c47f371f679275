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

# advised PATTERN: the part of the last output that matches, as words in $advice.
advised() {
	[[ $output =~ $1 ]] || fail "no advice like '$1' in: $output" || return
	read -ra advice <<<"${BASH_REMATCH[1]}"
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

@test "advice works: the commands and options that a refusal names give what was asked for" {
	rack --clock 2MHz "$DEMO"
	cp "$DEMO" firmware.elf
	run -2 cyccnt measure -e firmware.elf
	advised "as in '([^']*)'"
	at_rack "${advice[@]}" -n 2 --clock 2MHz -o run.json
	assert_json run.json '.timings[0].count == 2'

	run -2 cyccnt irq --trigger
	advised "as in '([^']*)'"
	at_rack "${advice[@]}" -n 2 --clock 2MHz -o run.json
	assert_json run.json '.irqs[0].latency.count == 2'

	run -2 cyccnt mesure
	advised "did you mean '([a-z]*)'"
	run -2 cyccnt "${advice[@]}" --time-out 1s
	advised 'did you mean (--[a-z-]*)'
	run -2 at_rack cyccnt measure "${advice[@]}" 100s -e firmware.elf crc23
	advised "did you mean '?([a-z0-9_]*)"
	run -2 at_rack cyccnt measure -e firmware.elf "${advice[@]}" --method trace
	advised 'and add (--swo [0-9A-Z]*)'
	at_rack cyccnt measure -e firmware.elf TIM2_IRQHandler --method trace "${advice[@]}" -n 2 --clock 2MHz -o run.cyc

	run -2 cyccnt report run.cyc --by stack
	advised "'(cyccnt [^']*)' takes them"
	at_rack "${advice[@]}" -e firmware.elf -t 500ms --clock 2MHz -o run.cyc
	cyccnt report run.cyc --by stack
}

@test "advice works: a function that runs only at boot, or waits for an interrupt, gets timed" {
	rack --clock 2MHz "$FIRMWARE/product.elf"
	measure=(at_rack cyccnt measure -e "$FIRMWARE/product.elf" --clock 2MHz)
	run -4 "${measure[@]}" clock_init --timeout 200ms
	advised 'only at boot, try (--reset -n 1)'
	"${measure[@]}" clock_init "${advice[@]}" -o run.json
	assert_json run.json '.timings[0].count == 1'

	run -3 "${measure[@]}" board_init -n 1 --reset --swo 2M
	advised 'add (--method [a-z]*) if'
	"${measure[@]}" board_init -n 1 --reset --swo 2M "${advice[@]}" -o run.json
	assert_json run.json '.timings[0].count == 1'

	run -4 "${measure[@]}" delay_ticks -n 2 --mask-irq
	assert_contains "$output" "leave out --mask-irq"
	"${measure[@]}" delay_ticks -n 2 -o run.json
	assert_json run.json '.timings[0].count == 2'
}

@test "advice works: a handler under SLEEPONEXIT is timed without halts" {
	elf=$FIRMWARE/detours-sleeponexit.elf
	rack --clock 2MHz "$elf"
	run -3 at_rack cyccnt measure -e "$elf" --clock 2MHz -n 2 TIM2_IRQHandler
	advised 'or use (--[a-z]*) BAUD'
	at_rack cyccnt measure -e "$elf" --clock 2MHz -n 2 TIM2_IRQHandler "${advice[@]}" 2M -o run.json
	assert_json run.json '.timings[0].count >= 2'
}

@test "advice works: a daemon's configuration is accepted once it is followed" {
	printf '[daemon]\nlisten = 127.0.0.1:0\ntoken_file = token\n[board a]\nmethod = halt\n' >lab.conf
	echo short >token
	run -2 cyccntd -c lab.conf --check
	advised "needs '(allow_halt[^']*)'"
	echo "${advice[*]}" >>lab.conf
	run -2 cyccntd -c lab.conf --check
	advised "'(head [^']*)' makes one"
	sh -c "${advice[*]}" >token
	cyccntd -c lab.conf --check
}

@test "advice works: a Cortex-M0+ is offered only what it has" {
	local elf=$FIRMWARE/control-m0.elf
	rack --chip stm32g0 --clock 4MHz "$elf"
	run -0 at_rack cyccnt irq -e "$elf" --clock 4MHz -n 3 28
	advised "no periods; (--[a-z-]*) "
	at_rack cyccnt irq -e "$elf" --clock 4MHz -t 200ms "${advice[@]}" 28 -o run.json
	assert_json run.json '.irqs[0].period.mean > 0'

	run -3 at_rack cyccnt measure -e "$elf" --clock 4MHz --no-halt filter
	assert_contains "$output" "timed with SysTick, by halts only"
	run -0 at_rack cyccnt info --clock 4MHz --format json
	assert_contains "$output" "if the firmware has turned the debug block's clock on"
}

@test "advice works: a higher --speed is advised only where the probe has one" {
	local elf=$FIRMWARE/control.elf probe
	for probe in stlink-v3 stlink-v2; do
		# A busy host gets other advice.
		for _ in 1 2 3 4 5 6 7 8; do
			run -4 cyccnt-sim --probe $probe "$elf" -- cyccnt measure -e "$elf" --clock 16MHz --method poll -n 3 control_step
			[[ $output == *"gaps in the polling"* ]] || break
		done
		assert_contains "$output" "or --method halt"
		[[ $output != *"raise --speed"* ]] || echo $probe >>advised.txt
	done
	assert_equal "$(<advised.txt)" stlink-v3
}
