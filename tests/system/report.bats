#!/usr/bin/env bats
# Each format is read by the program that it is meant for.
load helpers
load report

HOSTILE=('operator<<' 'a,"b"' '</script>' '=1+1')

# Timings and functions with hostile names, and a task whose name is an escape and broken UTF-8.
fake_hostile() {
	arm-none-eabi-objcopy --redefine-sym "crc32=${HOSTILE[0]}" --redefine-sym "pid_step=${HOSTILE[1]}" \
		--redefine-sym "main=${HOSTILE[2]}" --redefine-sym "comms_poll=${HOSTILE[3]}" "$DEMO" odd.elf
	for name in "${HOSTILE[@]}"; do
		printf 'timing|%s\ncall|10\npc|5|%s\n' "$name" "$name"
	done | cat - <(printf 'task|20|\033[2J\xff\xc2\x9bx\nslice\n') | fake odd.cyc odd.elf
}

@test "JSON has the promised shape and figures" {
	fake_timing run.cyc
	cyccnt report run.cyc --format json --label nightly >run.json
	assert_json run.json '.schema == 1 and .clock_hz == 168000000 and .clock_source == "given" and .seconds == 2
		and .resets == 0 and .disturbance == {halts: 200, halted_seconds: 0.31} and .label == "nightly"
		and .image.name == "demo.elf" and (has("functions") or has("samples") or has("irqs") | not)'
	assert_json run.json '.timings[0] | [.name, .method, .count, .dropped, .min, .median, .mean, .p99, .max]
		== ["crc32", "halt", 100, 1, 1180, 1180, 1183.2, 1260, 1260] and (.stddev * 10 | round) == 157
		and .calls[0] == {cycles: 1180, low: 1180, high: 1180, interrupted: false, waited: false} and .exact
		and .drops == {reset: 1} and .clean.max == 1180 and .interrupted.count == 4'
}

@test "a timing without calls has no figures, and an incomplete result exits with 4" {
	printf '%s\n' 'timing|never' 'incomplete|never entered' | fake run.cyc
	run -4 cyccnt report run.cyc -o run.json
	assert_contains "$output" "Incomplete: never entered"
	assert_json run.json '.incomplete == ["never entered"] and
		(.timings[0] | .count == 0 and (has("min") or has("mean") or has("max") | not))'
}

@test "the text report gives cycles, time, groups, drops and cost in 80 plain columns" {
	fake_timing run.cyc
	run -0 cyccnt report run.cyc
	for part in "100 calls, exact" "1,183.2" "7.024 us" clean interrupted "1 dropped: the target reset"; do
		assert_contains "$output" "$part"
	done
	assert_contains "${lines[-1]}" "200 halts, 310 ms halted"
	assert_lacks "$output" $'\033'
	fake_profile profile.cyc
	cyccnt report profile.cyc >profile.txt
	assert_contains "$(tail -n 1 profile.txt)" "no halts"
	(($(wc -L <<<"$output") <= 80 && $(wc -L <profile.txt) <= 80))
}

@test "colour comes on a terminal only, and NO_COLOR holds" {
	fake_timing run.cyc
	assert_contains "$(TERM=xterm NO_COLOR='' script -qec 'cyccnt report run.cyc' /dev/null)" $'\033[1m'
	assert_lacks "$(TERM=xterm NO_COLOR=1 script -qec 'cyccnt report run.cyc' /dev/null)" $'\033'
}

@test "shares are of all samples, and sleep is charged to no function" {
	fake_profile run.cyc
	cyccnt report run.cyc --format json >run.json
	assert_json run.json '.samples == 10000 and .states.asleep.share == 0.5 and [.functions[] | [.name, .share]]
		== [["crc32", 0.3], ["pid_step", 0.1], ["0x1fff0100", 0.05], ["pwm_update", 0.05]]'
	assert_json run.json '.functions[0].error - 1.96 * (0.3 * 0.7 / 10000 | sqrt) | fabs < 1e-8'
}

@test "the views by line and by inlined function agree with addr2line" {
	local start address
	start=$(address_of control_step)
	for ((address = start; address < start + 200; address += 2)); do
		printf '0x%x\n' $address
	done >addresses
	sed 's/^/pc|1|/; $a slice' addresses | fake run.cyc "$DEMO"
	assert_equal "$(cyccnt report run.cyc --by line --format json | jq -r '.lines[] | "\(.samples) \(.name)"' | sort)" \
		"$(arm-none-eabi-addr2line -s -e "$DEMO" <addresses | awk '{ n[$1]++ } END { for (k in n) print n[k], k }' | sort)"
	assert_equal "$(cyccnt report run.cyc --by inlined --format json | jq -r '.inlined[] | "\(.samples) \(.name)"' | sort)" \
		"$(arm-none-eabi-addr2line -f -e "$DEMO" <addresses | awk 'NR % 2 { n[$1]++ } END { for (k in n) print n[k], k }' | sort)"
}

@test "--annotate lists the instructions that objdump does, with their samples" {
	fake_profile run.cyc
	cyccnt report run.cyc --annotate crc32 >listing
	assert_equal "$(grep -o ' 080[0-9a-f]\{5\} ' listing | tr -d ' ' | sed 's/^0//')" \
		"$(arm-none-eabi-objdump --disassemble=crc32 "$DEMO" | sed -n 's/^ *\([0-9a-f]*\):\t.*/\1/p')"
	grep -E "33.33% +1,000 +$(printf %08x "$(address_of crc32)")" listing
	grep -F 'crc ^= bytes[i];' listing
	run -2 cyccnt report run.cyc --annotate crc23
	assert_contains "$output" "did you mean 'crc32'"
}

@test "stacks split a function by its caller" {
	printf '%s\n' 'stack|memcpy|comms_poll|main' 'stack|memcpy|comms_poll|main' 'stack|memcpy|telemetry_send|main' \
		'stack|main' slice | fake run.cyc "$DEMO"
	cyccnt report run.cyc -o run.json -o run.folded -o run.pprof
	assert_json run.json '[.callers[] | select(.name == "memcpy") | [.caller, .share]]
		== [["comms_poll", 0.5], ["telemetry_send", 0.25]]'
	assert_equal "$(<run.folded)" $'main 1\nmain;comms_poll;memcpy 2\nmain;telemetry_send;memcpy 1'
	go tool pprof -top -noinlines -sample_index=samples run.pprof | grep -E '^ +1 +25.00% +[0-9.]+% +4 +100% +main$'
}

@test "a view that the result lacks is refused with the cure" {
	fake_profile run.cyc
	run -2 cyccnt report run.cyc --by task
	assert_contains "$output" "--tasks"
	printf 'pc|1|0x100\nslice\n' | fake bare.cyc
	run -2 cyccnt report bare.cyc --by line
	assert_contains "$output" "-e FILE"
}

@test "pprof reads the shares, the lines and the time" {
	fake_profile run.cyc
	cyccnt report run.cyc -o run.pb.gz
	go tool pprof -top -noinlines -unit=s run.pb.gz >top.txt
	grep -E '^ +3s +30.00% .* crc32$' top.txt
	grep -E '^ +5s +50.00% .* \[asleep\]$' top.txt
	go tool pprof -top -lines run.pb.gz | grep -E 'crc32 .*crc32.c:[0-9]+'
}

@test "gprof's shares match ours with hot code in flash and RAM, and nothing is clipped" {
	printf '%s\n' 'pc|200000|crc32|8' 'pc|10000|crc32|10' 'pc|70000|pwm_update|4' 'pc|20000|pid_step' slice |
		fake run.cyc "$DEMO"
	cyccnt report run.cyc -o gmon.out
	(($(stat -c %s gmon.out) < 1000))
	assert_equal "$(arm-none-eabi-gprof -b -p "$DEMO" gmon.out | awk '$1 + 0 > 0 { print $1, $NF }')" \
		$'70.00 crc32\n23.33 pwm_update\n6.67 pid_step'
}

@test "the timeline has each call and interrupt, in microseconds" {
	printf '%s\n' 'clock|2000000' 'timing|f' 'call|100' slice 'call|300' 'irq|15|tick' 'figure|0|40' | fake run.cyc
	cyccnt report run.cyc -o run.trace.json -o run.json
	assert_json run.trace.json '[.traceEvents[] | select(.ph == "X") | [.name, .ts, .dur, .tid]]
		== [["f", 0, 50, 1], ["f", 1000000, 150, 1], ["tick", 1000000, 20, 2]]'
	assert_json run.json '.irqs[0] | .irq == -1 and .count == 1 and .duration.max == 40 and (has("latency") | not)'
}

@test "bencher gets cycles and nanoseconds" {
	fake_timing run.cyc
	cyccnt report run.cyc --format bencher >run.json
	assert_json run.json '.crc32 | .cycles == {value: 1183.2, lower_value: 1180, upper_value: 1260}
		and .latency.upper_value == 7500'
}

@test "hostile names stay text in the formats for programs" {
	fake_hostile
	cyccnt report odd.cyc -o odd.json -o odd.trace.json -o odd.bmf.json -o odd.xml -o odd.pprof -o odd.folded
	go tool pprof -top -noinlines odd.pprof >top.txt
	for name in "${HOSTILE[@]}"; do
		# shellcheck disable=SC2016 # jq's variable
		{
			assert_json odd.json 'any(.timings[]; .name == $n) and any(.functions[]; .name == $n)' --arg n "$name"
			assert_json odd.trace.json 'any(.traceEvents[]; .name == $n)' --arg n "$name"
			assert_json odd.bmf.json 'has($n)' --arg n "$name"
		}
		assert_equal "$(xmllint --xpath "count(//testcase[@name='$name'])" odd.xml)" 1
		grep -F " $name" top.txt
		grep -Fx "$name 5" odd.folded
	done
	assert_json odd.json '.tasks[0].name == "?[2J???x"'
}

@test "hostile names stay text in the formats for people" {
	fake_hostile
	cyccnt report odd.cyc -o odd.csv -o odd.md >odd.txt
	assert_equal "$(sqlite3 :memory: '.import --csv odd.csv t' "SELECT name, max FROM t WHERE kind = 'timing'")" \
		$'operator<<|10\na,"b"|10\n</script>|10\n\'=1+1|10'
	assert_equal "$(sqlite3 :memory: '.import --csv odd.csv t' 'SELECT DISTINCT share, halts FROM t WHERE samples = 5')" \
		'0.250000000|0'
	cmark-gfm --unsafe -e table odd.md >odd.html
	for cell in 'operator&lt;&lt;' 'a,&quot;b&quot;' '&lt;/script&gt;' '=1+1'; do
		grep -F ">$cell</td>" odd.html
	done
	assert_lacks "$(<odd.txt)" $'\033'
	iconv -f UTF-8 -t UTF-8 odd.txt >/dev/null
}

@test "a file that cannot be made leaves the old one, and the others are still written" {
	fake_timing run.cyc
	echo old >run.gmon
	run -2 cyccnt report run.cyc -o run.gmon -o run.json
	assert_contains "$output" "this result has none"
	assert_equal "$(<run.gmon)" old
	assert_json run.json '.timings[0].count == 100'
	run -2 cyccnt report run.cyc -o missing/run.json
	assert_contains "$output" "cannot write missing/run.json"
	run -2 cyccnt report run.cyc --last 1s -o ./run.cyc
	assert_contains "$output" "would overwrite the input"
	run -2 cyccnt report run.cyc -o run.doc
	assert_contains "$output" ".json"
	run -2 bash -c 'cyccnt report run.cyc >/dev/full'
	assert_contains "$output" "No space left"
	assert_equal "$(echo run.*)" "run.cyc run.gmon run.json"
}
