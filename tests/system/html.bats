#!/usr/bin/env bats
# The HTML report, as Chromium shows it.
load helpers
load report
load browser

setup_file() {
	browser_start
}

teardown_file() {
	browser_stop
}

# show RECORDING [OPTION...]
show() {
	rm -f report.html
	cyccnt report "$@" -o report.html >/dev/null 2>&1 || (($? == 1 || $? == 4))
	visit report.html
	assert_sound_page
}

# The width of each frame of the flame graph, in whole percent.
frames() {
	evaluate 'all(".flame button").map(e => e.textContent + " " + Math.round(100 * e.offsetWidth / e.parentNode.offsetWidth)).join(", ")'
}

@test "html: a timing has its figures, groups, charts, drops, budgets and cost" {
	fake_timing run.cyc
	show run.cyc --label nightly --budget 'crc32:max<=1200' --budget 'crc32:min<=1200'
	assert_equal "$(texts h1)" nightly
	assert_equal "$(texts '#timings tbody tr')" "cycles|100|1,180|1,180|1,183.2|1,260|1,260
time|7.024 µs|7.024 µs|7.043 µs|7.5 µs|7.5 µs
clean|96|1,180|1,180|1,180|1,180|1,180
interrupted|4|1,260|1,260|1,260|1,260|1,260"
	assert_equal "$(tips .bin)" "1,180 cycles (7.024 µs)|96 calls
1,260 cycles (7.5 µs)|4 calls · 4 interrupted"
	assert_equal "$(evaluate '["line.clean", "line.interrupted", "line.bounds"].map(css => all(css).length)')" '[96,4,0]'
	assert_equal "$(texts '#budgets .badge' | paste -s -d ' ')" "over ok"
	assert_contains "$(texts .tiles)" "1 failed"
	assert_contains "$(texts '#timings')" "1 dropped: the target reset"
	assert_contains "$(texts '#run')" "200 halts, 310 ms halted"
}

@test "html: the places that hold interrupts off are listed, longest first" {
	local elf=$FIRMWARE/critical.elf
	cyccnt-sim --clock 1MHz "$elf" -- cyccnt irq --masked -e "$elf" --clock 1MHz -n 2 -t 200ms -o run.cyc flush_log repair >/dev/null
	show run.cyc
	assert_contains "$(texts '#masked tbody tr')" "600|600 µs|600|2"
	assert_contains "$(texts '#masked tbody tr')" "PRIMASK|never ran"
	assert_contains "$(texts .tiles)" "Interrupts off in flush_log"
}

@test "html: watched variables have a table and a plot each" {
	local elf=$FIRMWARE/variables.elf
	cyccnt-sim --clock 1MHz "$elf" -- cyccnt watch -e "$elf" --clock 1MHz -t 200ms -o run.cyc motor.mode motor.energy >/dev/null 2>&1
	show run.cyc
	assert_contains "$(texts '#variables tbody tr')" "motor.mode|MODE_FAULT|MODE_FAULT|"
	assert_contains "$(texts '#variables tbody tr')" "may be torn"
	assert_equal "$(texts '#variables h4' | paste -s -d ' ')" "motor.mode motor.energy"
	assert_contains "$(tips '#variables line.mark')" "0.1|at "
	window_width 360
	assert_nothing_clipped
}

@test "html: bounds are never shown as exact, and a timing without calls has no figure" {
	printf '%s\n' 'timing|polled' 'call|1000|900|1100' slice 'call|2000|1500|2500' 'timing|never' \
		'incomplete|never entered' 'note|mind the gap' | fake run.cyc
	show run.cyc
	assert_equal "$(texts '#timings .badge')" $'bounds up to 1,000 cycles apart\nno call was timed'
	assert_equal "$(texts '#timings tr.faint')" $'at least|900|900|1,200|1,500|1,500\nat most|1,100|1,100|1,800|2,500|2,500'
	assert_equal "$(evaluate 'all("line.bounds").length')" 2
	assert_contains "$(texts .tiles)" "≤ 2,500"
	assert_equal "$(texts 'main > .notice')" $'Incomplete: never entered\nNote: mind the gap'
}

@test "html: one slow call among 100,000 shows in both charts, and the file stays small" {
	printf '%s\n' 'timing|f' 'random|50|0|1000' 'call|777777' 'random|50|0|1000' | fake run.cyc
	show run.cyc
	(($(stat -c %s report.html) < 150000))
	assert_contains "$(tips 'figure:last-child g' | grep 777,777)" "at 50 s"
	assert_contains "$(tips .bin | tail -n 1)" "to 777,777 cycles|1 call"
	assert_equal "$(evaluate 'all(".bin rect.clean").at(-1).getBBox().height >= 2')" true
}

@test "html: an interrupt has each of its series, and a button for their charts" {
	printf '%s\n' 'irq|44|TIM2_IRQHandler' 'figure|0|41' 'figure|0|41' 'figure|2|16000' 'figure|2|16012' 'irq|15|SysTick' |
		fake run.cyc
	show run.cyc
	assert_contains "$(texts '#irqs')" "IRQ 28"
	assert_contains "$(texts '#irqs')" "Jitter is 12 cycles"
	assert_equal "$(texts '#irqs .badge')" $'exact\nnever timed'
	assert_equal "$(tips .bin)" "41 cycles|2 activations"
	click '#irqs [aria-pressed]:last-child'
	assert_equal "$(tips .bin)" $'16,000 cycles|1 activation\n16,012 cycles|1 activation'
}

@test "html: functions are searched and opened, and sleep is no load" {
	fake_profile run.cyc
	show run.cyc
	assert_contains "$(texts .tiles)" "Load|50%"
	assert_equal "$(tips '#load .hover' | cut -d '|' -f 1 | uniq)" "50% running"
	assert_equal "$(texts '#functions tbody tr' | cut -d '|' -f 1,2 | paste -s -d ' ')" \
		"[asleep]|50.00% crc32|30.00% pid_step|10.00% 0x1fff0100|5.00% pwm_update|5.00%"
	assert_equal "$(frames)" "awake 100, crc32 60, pid_step 20, 0x1fff0100 10, pwm_update 10"

	local place text
	place=$(arm-none-eabi-addr2line -s -e "$DEMO" "$(printf %x $(($(address_of crc32) + 32)))" | cut -d ' ' -f 1)
	text=$(sed -n "${place#*:}s/^\t*//p" "$TOP/demo/crc32.c")
	assert_contains "$(texts '#lines tbody tr:first-child')" "$place|$text|crc32|20.00%"
	type_into '#search' CRC
	assert_equal "$(texts '#functions .name')" crc32
	assert_equal "$(texts '#functions [role=status]')" "1 found, with 30.00%"
	click '#functions button.link'
	assert_contains "$(texts '.opened tbody tr')" "$place|$text|66.67%|2,000"
	type_into '#search' '(['
	assert_contains "$(texts '#functions')" "No function"
	assert_sound_page
}

@test "html: stacks make a flame graph that zooms, and tasks a table" {
	{
		repeat 6 'stack|crc32|control_step|TIM2_IRQHandler'
		repeat 2 'stack|crc32|pwm_update|TIM2_IRQHandler'
		repeat 2 'stack|pid_step'
		printf '%s\n' 'task|75|control' 'task|25|net' slice
	} | fake run.cyc "$DEMO"
	show run.cyc
	assert_equal "$(frames)" "all 100, TIM2_IRQHandler 80, control_step 60, crc32 60, pwm_update 20, crc32 20, pid_step 20"
	click '.flame [data-tip^=TIM2]'
	assert_equal "$(frames)" "all 100, TIM2_IRQHandler 100, control_step 75, crc32 75, pwm_update 25, crc32 25"
	assert_contains "$(texts '#callers tbody tr')" "crc32|control_step|60.00%"
	assert_equal "$(texts '#tasks tbody tr' | cut -d '|' -f 1,2)" $'control|75.00%\nnet|25.00%'
}

@test "html: names, labels, notes and source lines stay text" {
	local names=('operator<<' 'a,"b"' '</script><script>document.title=1</script>' '<!--<script>' '<img src=x>&amp;' __proto__)
	local symbols=(crc32 pid_step pwm_update TIM2_IRQHandler control_step SysTick_Handler) renames=() i
	for i in "${!names[@]}"; do
		renames+=(--redefine-sym "${symbols[i]}=${names[i]}")
	done
	arm-none-eabi-objcopy "${renames[@]}" "$DEMO" '<b>.elf'
	for name in "${names[@]}"; do
		printf 'timing|%s\ncall|10\npc|5|%s\nnote|%s\nstack|%s\n' "$name" "$name" "$name" "$name"
	done | cat - <(printf 'task|20|\033[2J\xff\xc2\x9bx\nirq|16|</pre><hr>\nslice\n') | fake run.cyc '<b>.elf'
	show run.cyc --label '</title><hr>&lt;'
	iconv -f UTF-8 -t UTF-8 report.html >/dev/null
	assert_lacks "$(<report.html)" $'\033'
	assert_equal "$(texts h1)" '</title><hr>&lt;'
	for place in '#timings h3' '#functions td.name' '.flame button:not(.above)' 'main > .notice span'; do
		assert_equal "$(texts "$place" | sort)" "$(printf '%s\n' "${names[@]}" | sort)"
	done
	assert_equal "$(texts '#tasks td.name')" '?[2J???x'
	assert_equal "$(evaluate '[all("script").length, all("img, hr").length]')" '[3,0]'

	printf 'int f(void) { return 1; } /* </script><hr> \033[2J\xff */\r\n' >f.c
	arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -g -nostdlib -e f -o f.elf f.c
	printf '%s\n' 'pc|5|f' slice | fake run.cyc f.elf
	show run.cyc
	assert_equal "$(texts '#lines code')" 'int f(void) { return 1; } /* </script><hr> ?[2J? */'
}

@test "html: light and dark follow the system and the button, and nothing is fetched" {
	local brightness='+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] > 128'
	fake_profile run.cyc
	prefer dark
	show run.cyc
	assert_equal "$(evaluate "$brightness")" false
	click '#theme'
	assert_equal "$(evaluate "$brightness")" true
	prefer light
	visit report.html
	assert_equal "$(evaluate "$brightness")" true
	assert_equal "$(evaluate 'performance.getEntriesByType("resource").length')" 0
}

@test "html: where scripts do not run, the page shows the text report" {
	fake_timing run.cyc
	cyccnt report run.cyc --format html | sed "s/script-src '[^']*'/script-src 'none'/" >report.html
	visit report.html
	assert_contains "$(texts body)" "1,183.2"
}

@test "html: a result without an image, lines or any figure says so" {
	printf '%s\n' 'pc|5|0x100' slice | fake run.cyc
	show run.cyc
	assert_contains "$(texts '#lines')" "need the firmware image"
	printf '%s\n' 'asleep|5' slice 'asleep|5' slice | fake run.cyc "$DEMO"
	show run.cyc
	assert_contains "$(texts .tiles)" "Load|0%"
	echo 'note|empty' | fake run.cyc
	show run.cyc
	assert_contains "$(texts main)" "Nothing was measured"
}

@test "html: a run on a board shows the calls that really happened" {
	cyccnt-sim --truth truth.json "$DEMO" -- cyccnt measure -e "$DEMO" -n 20 pid_step -o report.html
	visit report.html
	assert_sound_page
	assert_equal "$(tips 'figure:last-child g' | tr -d , | cut -d ' ' -f 1 | sort -n)" \
		"$(jq '[.boards[0].calls[] | select(.name == "pid_step" and .return_halts > 0).cycles][:20][]' truth.json | sort -n)"
	assert_contains "$(texts '#timings')" "The slowest call came from control_step"
}

@test "html: Ascend readings show each core" {
	printf '%s\n' core,label,before,after 0,add,1000000,1001500 1,add,1000020,1003020 >run.csv
	cyccnt ascend --soc 'Atlas A2' run.csv -o report.html
	visit report.html
	assert_sound_page
	assert_equal "$(texts '#timings .shares tbody tr')" $'0|1,500|30 µs|+0|1\n1|3,000|60 µs|+20|1'
	assert_contains "$(texts '#timings dl')" "Slowest core|1|Spread|1,500 cycles"
}

# 40 places with 10 to 49 samples, and crc32 with 1,000.
fake_many() {
	{
		for i in {10..49}; do echo "pc|$i|0x1fff01$i"; done
		printf '%s\n' 'pc|900|crc32|32' 'pc|100|crc32|0' slice
	} | fake "$1" "$DEMO"
}

@test "html: tables sort by any column, over all their rows, and open rows stay open" {
	names() { texts '#functions tbody > tr:not(.opened) > td.wide' | paste -s -d ' '; }
	fake_many run.cyc
	show run.cyc
	click '#functions button.link'
	click '#functions .more'
	assert_equal "$(evaluate '[all("#functions td.wide").length, all(".opened").length]')" '[41,1]'
	visit report.html
	click '#functions th:nth-child(3) button'
	click '#functions button.link'
	# The smallest were not among the rows that were shown.
	click '#functions th:nth-child(5) button'
	press Enter
	assert_equal "$(names | cut -d ' ' -f 1-2) $(texts '#functions [aria-sort=ascending]')" "0x1fff0110 0x1fff0111 Samples"
	click '#functions th:first-child button'
	press Enter
	assert_equal "$(names | cut -d ' ' -f 1-2)" "crc32 0x1fff0149"
	assert_equal "$(evaluate 'all("#functions tbody > tr")[1].className')" opened

	printf '%s\n' 'clock|1000000' 'irq|16|uart' 'figure|0|900' 'figure|2|16000' 'figure|3|12' | fake irq.cyc
	show irq.cyc
	click '#irqs th:last-child button'
	assert_equal "$(texts '#irqs tbody tr' | cut -d '|' -f 1 | paste -s -d ' ')" "period time duration time latency time"
	assert_sound_page
}

@test "html: the flame graph works by keyboard" {
	{
		repeat 6 'stack|crc32|control_step|TIM2_IRQHandler'
		repeat 2 'stack|crc32|pwm_update|TIM2_IRQHandler'
		repeat 2 'stack|pid_step'
	} | fake run.cyc "$DEMO"
	show run.cyc
	click '#highlight'
	press Tab Down Down Right
	assert_equal "$(texts '#frame')" "pwm_update: 20.00% · 2 stacks, 0 in itself"
	press Enter
	assert_equal "$(frames), $(focused)" "all 100, TIM2_IRQHandler 100, pwm_update 100, crc32 100, pwm_update"
	press Escape Up Right
	assert_equal "$(frames | cut -d , -f 2), $(focused)" " TIM2_IRQHandler 80, pid_step"
	# The graph is one stop.
	press Left Tab
	assert_equal "$(evaluate 'document.activeElement.closest("section").id')" callers
	assert_sound_page
}

@test "html: the load has a gap where nothing was sampled" {
	# Ten minutes, so that the short gap is about one step of the chart.
	{
		repeat 300 'pc|10|0x10\nslice'
		echo 'pause|3'
		repeat 100 'pc|10|0x10\nslice'
		printf '%s\n' 'pause|100' 'pc|10|0x10' slice 'pause|100' 'pc|10|0x10' slice
	} | fake run.cyc
	show run.cyc
	tips '#load rect.gap' | awk '{ print $4 }' | jq -s . >gaps.json
	assert_json gaps.json 'length == 3 and (add - 203 | fabs) < 3 and (.[0] - 3 | fabs) < 2.2'
	assert_contains "$(texts '#load figcaption')" "not sampled"
	repeat 600 'pc|10|0x10\nslice' | fake run.cyc
	show run.cyc
	assert_equal "$(evaluate 'all("rect.gap").length')" 0
}

@test "html: every part is readable in light and dark, and whole at 360 and 700 pixels" {
	local long=ns::a_very_long_name_of_a_function_that_has_no_place_to_break_a_line
	arm-none-eabi-objcopy --redefine-sym "pid_step=$long" "$DEMO" long.elf
	{
		printf '%s\n' 'clock|168000000' "timing|$long" 'call|1234567|1234000|1235000' 'interrupted|2345678' 'drop|5' \
			'irq|44|TIM2_IRQHandler' 'figure|0|41' 'figure|2|168000' 'figure|2|168012' "stack|crc32|$long" 'task|75|control'
		repeat 12 "pc|200|crc32|32\npc|300|$long\nasleep|500\nslice"
	} | fake run.cyc long.elf
	show run.cyc --budget "$long:max<=1ms" --budget 'crc32:share<=90%'
	click '#functions button.link'
	for width in 360 700; do
		window_width $width
		assert_nothing_clipped
		# A line of source has the width of its card.
		assert_equal "$(evaluate "all('#lines td.long').every(e => e.offsetWidth > 0.75 * $width)")" true
		# The five figures of a row stay under their titles.
		assert_equal "$(evaluate 'all(".statistics tr").every(row => row.cells[2].offsetTop === row.cells[6].offsetTop)')" true
	done
	window_width 0
	assert_readable
	click '#theme'
	assert_readable
	assert_sound_page
}

@test "html: variables stay under their titles at 360 pixels" {
	cyccnt-sim "$DEMO" -- cyccnt watch -e "$DEMO" -t 50ms motor.duty SystemCoreClock -o report.html
	visit report.html
	window_width 360
	assert_nothing_clipped
	assert_equal "$(evaluate 'new Set(all("#variables tr").map(row =>
		[...row.querySelectorAll(".number")].map(cell => Math.round(cell.getBoundingClientRect().right)).join())).size')" 1
	window_width 0
	assert_readable
	assert_sound_page
}

@test "html: a call tree leads with the difference, opens and closes, and has a flame graph" {
	cyccnt-sim --clock 1MHz "$FIRMWARE/callees.elf" -- cyccnt tree -e "$FIRMWARE/callees.elf" --clock 1MHz -n 4 decode \
		-o run.cyc --format json >result.json
	slow=$(jq '.trees[0].difference.cycles' result.json)
	show run.cyc
	assert_contains "$(texts '#trees p')" "decode: the slowest call spent $slow more cycles in rebuild_table"
	assert_contains "$(texts '#trees tbody tr:not([hidden])')" "rebuild_table|-|$slow|$slow|1|+$slow"
	assert_contains "$(frames)" rebuild_table
	rows=$(evaluate 'all("#trees tbody tr:not([hidden])").length')
	click '#trees button.link[aria-expanded=false]'
	assert_equal "$(evaluate 'all("#trees tbody tr:not([hidden])").length')" $((rows + 1))
	click '#trees button.link'
	assert_equal "$(evaluate 'all("#trees tbody tr").filter(row => row.offsetHeight).length')" 1
	click '#trees button.link'
	assert_readable
	window_width 360
	assert_nothing_clipped
	window_width 0
}
