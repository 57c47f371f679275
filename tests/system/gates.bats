#!/usr/bin/env bats
load helpers
load report

TOO_SHORT=6 # the one cause of a drop that leaves a maximum decided

# verdict FILE BUDGET: prints the exit status and the verdict.
verdict() {
	local status=0
	cyccnt report "$1" --budget "$2" --format json >verdict.json 2>/dev/null || status=$?
	echo "$status $(jq -r '.budgets[0].verdict' verdict.json)"
}

# spread FILE LOW HIGH COUNT: calls of f that alternate between two figures.
spread() {
	{
		echo 'timing|f'
		repeat $(($4 / 2)) "call|$2\ncall|$3"
	} | fake "$1"
}

@test "a budget holds up to its limit, in cycles and in time" {
	fake_timing run.cyc $TOO_SHORT
	for budget in 'max<=1260' 'max<=7.5us' 'p96<=1180' 'mean<=1,184 cycles' 'clean.max<=1180' ' MEDIAN <= 1180'; do
		assert_equal "$budget $(verdict run.cyc "crc32:$budget")" "$budget 0 ok"
	done
	for budget in 'max<=1259' 'max<=7499ns' 'p97<=1180' 'mean<=1183' 'min<=1179'; do
		assert_equal "$budget $(verdict run.cyc "crc32:$budget")" "$budget 1 over"
	done
}

@test "what was not measured, or cannot be decided, fails" {
	printf '%s\n' 'timing|A::operator<=' 'call|500|400|600' 'timing|never' 'timing|stuck' 'call|5' 'drop|4' \
		'incomplete|timed out' | fake run.cyc
	assert_equal "$(verdict run.cyc 'A::operator<=:max<=600')" "4 ok"
	assert_equal "$(verdict run.cyc 'A::operator<=:max<=599')" "1 undecided"
	assert_equal "$(verdict run.cyc 'A::operator<=:max<=399')" "1 over"
	assert_equal "$(verdict run.cyc 'A::operator<=:max<=1s')" "1 undecided"
	assert_equal "$(verdict run.cyc 'never:max<=1000')" "1 unmeasured"
	assert_equal "$(verdict run.cyc 'other:max<=1000')" "1 unmeasured"
	assert_equal "$(verdict run.cyc 'stuck:max<=1000')" "1 undecided"
}

@test "budgets cover interrupts and shares" {
	printf '%s\n' 'irq|15|tick' 'figure|0|40' 'figure|3|12' | fake irq.cyc
	assert_equal "$(verdict irq.cyc 'tick:latency.max<=12'), $(verdict irq.cyc 'tick:max<=12')" "0 ok, 1 over"
	fake_profile run.cyc
	assert_equal "$(verdict run.cyc 'crc32:share<=32%')" "0 ok"
	assert_equal "$(verdict run.cyc 'crc32:share<=30.5%')" "1 undecided"
	assert_equal "$(verdict run.cyc 'crc32:share<=28%')" "1 over"
}

@test "a budget that is not understood is a usage error" {
	fake_timing run.cyc
	for budget in crc32 'crc32<=5' 'crc32:max<5' 'crc32:worst<=5' 'crc32:max<=' ':max<=5' 'crc32:max<=5M' \
		'crc32:max<=1.200' 'crc32:max<=-1' 'crc32:p0<=5' 'crc32:share<=5' 'crc32:max<=1,5ms'; do
		run -2 cyccnt report run.cyc --budget "$budget"
		assert_contains "$output" "'$budget'"
	done
}

@test "a budget file works as Windows saves it, and its verdicts reach JUnit" {
	fake_timing run.cyc $TOO_SHORT
	printf '# limits\r\n\r\ncrc32:max <= 10 µs # why\r\n"crc32:p99<=1,200"\r\n' | iconv -f UTF-8 -t UTF-16 >budgets
	run -1 cyccnt report run.cyc --budget-file budgets -o run.xml
	assert_equal "$(xmllint --xpath 'concat(//testsuite/@tests, " ", count(//testcase), " ", //failure/../@name)' run.xml)" \
		"4 4 crc32:p99<=1,200"
	printf 'crc32:max<=5\n\ncrc32 5\n' >budgets
	run -2 cyccnt report run.cyc --budget-file budgets
	assert_contains "$output" "budgets: line 3"
	echo '# none' >budgets
	run -2 cyccnt report run.cyc --budget-file budgets
}

@test "diff tells change from noise" {
	spread old.cyc 1000 1000 10
	spread edge.cyc 1050 1050 10
	spread slow.cyc 1051 1051 10
	run -0 cyccnt diff old.cyc edge.cyc --max-regression 5%
	run -1 cyccnt diff old.cyc slow.cyc --max-regression 5%
	run -0 cyccnt diff slow.cyc old.cyc --max-regression 0%
	assert_contains "$output" "1 faster"
	run -0 cyccnt diff old.cyc slow.cyc
	spread few.cyc 600 1600 10
	run -0 cyccnt diff old.cyc few.cyc --max-regression 5%
	assert_contains "$output" unclear
	spread many.cyc 600 1600 2000
	run -1 cyccnt diff old.cyc many.cyc --max-regression 5%
}

@test "diff fails what only bounds hide, and never passes an incomplete run" {
	printf '%s\n' 'timing|f' 'call|1000|800|1200' 'call|1000|800|1200' | fake old.cyc
	printf '%s\n' 'timing|f' 'call|1110|910|1310' 'call|1110|910|1310' | fake new.cyc
	run -1 cyccnt diff old.cyc new.cyc --max-regression 5%
	run -0 cyccnt diff old.cyc old.cyc --max-regression 5%
	printf '%s\n' 'timing|f' 'call|1000|800|1200' 'incomplete|timed out' | fake short.cyc
	run -4 cyccnt diff old.cyc short.cyc --max-regression 5%
}

@test "a maximum is undecided when trace data was lost" {
	printf '%s\n' 'timing|f' 'call|500' 'drop|7' | fake run.cyc
	assert_equal "$(verdict run.cyc 'f:max<=1000')" "1 undecided"
	assert_equal "$(verdict run.cyc 'f:mean<=1000')" "0 ok"
}

@test "the text says that a maximum is the largest of the calls seen" {
	fake_timing run.cyc
	run -0 cyccnt report run.cyc
	assert_contains "$output" "max is the largest of 100 calls seen"
}

@test "a maximum of latency is undecided when tries found the interrupt pending" {
	# Its own request is pending for half of the time.
	run -1 cyccnt-sim "$FIRMWARE/interrupts-pending.elf" -- cyccnt irq -e "$FIRMWARE/interrupts-pending.elf" \
		--trigger -n 40 --budget 'EXTI0_IRQHandler:latency.max<=100000' -o run.json EXTI0_IRQHandler
	assert_json run.json '.irqs[0].drops.already_pending > 0 and .budgets[0].verdict == "undecided"'
}

@test "diff passes neither an unfinished recording nor a name that was not timed" {
	spread old.cyc 1000 1000 10
	cp old.cyc killed.cyc
	sqlite3 killed.cyc 'UPDATE runs SET finished = 0'
	run -4 cyccnt diff old.cyc killed.cyc --max-regression 5%
	printf '%s\n' 'timing|f' 'call|1000' 'timing|save_log' | fake new.cyc
	run -1 cyccnt diff old.cyc new.cyc --max-regression 5% -o diff.json
	assert_json diff.json '.changes[1] == {name: "save_log", figure: "mean", verdict: "untimed", fails: true}'
}

@test "diff takes JSON, leaves interrupted calls out, and writes Markdown" {
	fake_timing old.cyc
	cyccnt report old.cyc -o old.json
	{ echo 'timing|crc32' && repeat 10 'call|1298\ninterrupted|9000'; } | fake new.cyc
	run -1 cyccnt diff old.json new.cyc --max-regression 5% -o diff.md -o diff.json
	assert_json diff.json '.changes == [{name: "crc32", figure: "clean.mean", old: 1180, new: 1298, change: 0.1,
		noise: 0, verdict: "slower", fails: true}]'
	cmark-gfm -e table diff.md | grep -F '<td align="right"><strong>+10.00%</strong></td>'
}

@test "diff fails a timing that is gone, and refuses what it cannot compare" {
	fake_timing old.cyc
	printf 'timing|crc32\n' | fake none.cyc
	run -1 cyccnt diff old.cyc none.cyc --max-regression 5%
	assert_contains "$output" "gone, fails"
	assert_contains "$output" "Failed: 1 figure no longer measured."
	fake_profile profile.cyc
	run -2 cyccnt diff profile.cyc old.cyc
	assert_contains "$output" "nothing in common"
	echo '{"a": 1}' >other.json
	run -2 cyccnt diff old.cyc other.json
	assert_contains "$output" "other.json is JSON, but not a result"
}

@test "diff sees a profile grow" {
	fake_profile old.cyc
	repeat 10 'pc|400|crc32\npc|100|pid_step\npc|50|pwm_update\npc|50|0x1fff0100\nasleep|400\nslice' | fake new.cyc "$DEMO"
	run -0 cyccnt diff old.cyc old.cyc --max-regression 1%
	run -1 cyccnt diff old.cyc new.cyc --max-regression 5% -o diff.json
	assert_json diff.json '[.changes[] | [.name, .verdict]] == [["[load]", "slower"], ["crc32", "slower"]]'
}

@test "firmware that is 10% slower fails, and the same firmware passes 20 times out of 20" {
	# shellcheck disable=SC2016 # for the inner shell
	cyccnt-sim "$FIRMWARE/gate.elf" -- bash -ec 'for i in {0..20}; do
		cyccnt measure -e "$FIRMWARE/gate.elf" steady varying -n 100 -o "same-$i.cyc"; done' >/dev/null
	cyccnt-sim "$FIRMWARE/gate-slow.elf" -- cyccnt measure -e "$FIRMWARE/gate-slow.elf" steady varying -o slow.json
	for i in {1..20}; do
		cyccnt diff same-0.cyc "same-$i.cyc" --max-regression 5% >/dev/null
	done
	run -1 cyccnt diff same-0.cyc slow.json --max-regression 5% -o diff.json
	assert_json diff.json '.changes[0] | .name == "steady" and .fails and .change > 0.09 and .change < 0.11'
}
