#!/usr/bin/env bats
load helpers

ONES=18446744073709551615

# words NUMBER...: little-endian 64-bit words.
words() {
	local word byte
	for word; do
		for byte in 0 1 2 3 4 5 6 7; do
			printf '%b' "\\x$(printf %02x $((word >> 8 * byte & 255)))"
		done
	done
}

plain_csv() {
	printf '%s\n' core,label,before,after 0,add,1000000,1001500 1,add,1000020,1003020 2,add,1000100,1002100
}

@test "the example's two lines are one reading, inside any log" {
	printf '%s\r\n' 'Observed: nothing odd' "[INFO] 12:00 Observed: 5000 5150 150 $ONES $ONES $ONES $ONES $ONES ..." \
		$'\033[32mObserved hex: 0x1388 0x141e 0x96 0xffffffffffffffff\033[0m' '[Success] passed.' >run.log
	run -0 cyccnt ascend --soc 'Atlas A2' - <run.log
	assert_contains "$output" "150 cycles (3 us) in 1 reading"
	run -0 cyccnt ascend --soc Ascend950PR_9599 <(grep hex run.log)
	assert_contains "$output" "150 cycles (150 ns)"
}

@test "PrintTimeStamp's lines give a timing from each stamp to the next" {
	for core in 0 1; do
		echo "opType=AddCustom, DumpHead: AIV-$core, CoreType=AIV, block dim=2"
		printf 'descId is %d, rsv is 0, timeStamp is %d, pcPtr is 20619064414544.\r\n' 48 900 65577 1000 65578 $((1500 + core * 100))
	done >run.log
	run -0 cyccnt ascend --soc A2 run.log
	assert_contains "$output" "65577 to 65578: 2 readings"
	assert_contains "$output" "Slowest core: AIV-1, 600 cycles (12 us)"
}

@test "it gives each core's time, the spread, the slowest core and the start skew" {
	plain_csv >run.csv
	run -0 cyccnt ascend --soc A3 run.csv -o run.json
	assert_contains "$output" "Slowest core: 1, 3,000 cycles (60 us)"
	assert_json run.json '.clock_hz == 50000000 and (.timings[0] | .name == "add" and .slowest_core == "1" and
		.spread == 1500 and .start_skew == 100 and .span == 3020 and
		[.cores[] | [.start, .cycles]] == [[0, 1500], [20, 3000], [100, 2000]])'
}

@test "counts above 2^53 stay exact, through a recording too" {
	printf '%s\n' 0,a,18446744073709551001,18446744073709551004 1,b,2,9007199254740995 >run.csv
	cyccnt ascend run.csv -o run.cyc
	run -0 cyccnt report run.cyc --format json
	assert_contains "$output" '"first_reading": "18446744073709551001"'
	assert_contains "$output" '"max": 3,'
	assert_contains "$output" '"max": 9007199254740993,'
	run -1 cyccnt report run.cyc --budget 'b:max<=9007199254740992'
	assert_contains "$output" "9,007,199,254,740,993 cycles"
}

@test "raw dumps: all ones means not written, and a wrong stride is refused" {
	words 100 350 250 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 >one.bin
	cyccnt ascend one.bin -o one.json
	assert_json one.json '.timings[0] | .count == 1 and .max == 250'
	words 100 350 -1 -1 120 -1 130 140 500 400 >pairs.bin
	cyccnt ascend --stride 2 pairs.bin -o pairs.json
	assert_json pairs.json '.timings[0] | [.cores[] | [.core, .cycles]] == [["0", 250], ["3", 10]]
		and .drops == {not_returned: 1, bad_reading: 1}'
	run -2 cyccnt ascend pairs.bin
	assert_contains "$output" --stride
	run -2 cyccnt ascend --stride 4 pairs.bin
	words -1 -1 >unwritten.bin
	run -2 cyccnt ascend unwritten.bin
	assert_contains "$output" "ever written"
}

@test "the CSV gives the same result however a spreadsheet saved it" {
	plain_csv | cyccnt ascend - --format json >expected.json
	assert_json expected.json '[.timings[0].cores[].cycles] == [1500, 3000, 2000]'
	printf '\xef\xbb\xbfRun 7;;;\r\n;;;\r\nCore;Label;Before (cycles);After (cycles)\r\n0;add;1.000.000;1.001.500\r\n' >a.csv
	printf ';;;\r\n1;"add";1 000 020;1\xc2\xa0003\xc2\xa0020\r\n2;add;1000100,00;1002100\r\nTotal;;3000120;3006620\r\n' >>a.csv
	printf '%s\n' sep=, after,before,core,label '"1,001,500","1,000,000",0,add' '1003020,="1000020",1, add' \
		'0xf4a74,1000100,2.0,Add,' >b.csv
	plain_csv | tr , '\t' | iconv -t UTF-16 >c.csv
	plain_csv | tail -n +2 | tr '\n' '\r' >d.csv
	for file in a b c d; do
		cyccnt ascend $file.csv --format json | diff expected.json -
	done
}

@test "a CSV that lost digits, or is not one, gets a message with the cause" {
	refused() {
		printf 'core,label,before,after\n%b\n' "$1" >bad.csv
		run -2 cyccnt ascend bad.csv
		assert_contains "$output" "$2"
	}
	refused '0,a,1.23457E+15,1.23457E+15' "line 2: '1.23457E+15' is in scientific notation"
	refused '0,a,123456789012345000,123456789012346000' "spreadsheet has rounded"
	refused '0,a,1,2\n1,a,1,000,2,000' "line 3: it has 6 cells"
	refused '0,a,1.5,2' "not a whole number"
	refused '0,a,1,18446744073709551616' "line 2"
	refused '#REF!,a,1,2' "its core is #REF!"
	refused '0,"a,1,2' "quote"
	printf 'PK\003\004rest' >book.xlsx
	run -2 cyccnt ascend book.xlsx
	assert_contains "$output" "save the sheet as CSV"
}

@test "--soc knows products and SoC strings, and refuses those without the counter" {
	plain_csv >run.csv
	for soc in 950PR 'Ascend 950DT' Ascend950DT_95A1 ascend950; do
		assert_equal "$(cyccnt ascend run.csv --soc "$soc" --format json | jq .clock_hz)" 1000000000
	done
	for soc in a2 Ascend910B4-1 Ascend910B2C ascend910b Ascend910_9382 ascend910_93; do
		assert_equal "$(cyccnt ascend run.csv --soc "$soc" --format json | jq .clock_hz)" 50000000
	done
	for soc in Ascend910B Ascend910ProA Ascend310P3 Ascend310B1 'Atlas 200I/500 A2'; do
		run -2 cyccnt ascend run.csv --soc "$soc"
		assert_contains "$output" "does not support"
	done
	run -2 cyccnt ascend run.csv --soc Ascend999
}

@test "host nanoseconds from CPU mode are never divided by 50" {
	echo 'Observed: 1750000000123456789 1750000000123461789 5000' >cpu.log
	run -0 cyccnt ascend --soc A2 cpu.log
	assert_contains "$output" "(5 us)"
	assert_contains "$output" "host nanoseconds"
}

@test "the other reports work on readings" {
	plain_csv | cyccnt ascend --soc A2 - -o run.cyc -o a.folded -o a.pprof -o a.trace.json -o a.xml -o a.csv -o a.md
	assert_equal "$(<a.folded)" $'add;core 0 1500\nadd;core 1 3000\nadd;core 2 2000'
	go tool pprof -top a.pprof | grep -E '^ +60us .* core 1$'
	assert_json a.trace.json '[.traceEvents[] | select(.ph == "X") | [.ts, .dur]] == [[0, 30], [0.4, 60], [2, 40]]'
	assert_equal "$(xmllint --xpath 'count(//testcase[@name="add"])' a.xml)" 1
	assert_equal "$(sqlite3 :memory: '.import --csv a.csv t' "SELECT sum(high), max(start + 0) FROM t WHERE kind = 'core'")" '6500|100'
	cyccnt diff run.cyc run.cyc --max-regression 0%
	printf '%s\n' 0,add,10,1660 1,add,10,3310 2,add,10,2210 | cyccnt ascend - -o slow.cyc
	run -1 cyccnt diff run.cyc slow.cyc --max-regression 5%
	assert_contains "$output" "+10.00%"
}
