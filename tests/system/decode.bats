#!/usr/bin/env bats
# cyccnt decode. The figures of the captures from real silicon come from the notes beside them.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers

CAPTURES=$CYC_SHARED/captures

need_captures() {
	[[ -d $CAPTURES ]] || skip "the captures from real silicon are not in \$CYC_SHARED/captures"
}

decode() {
	run -0 --separate-stderr cyccnt decode --format json "$@"
	printf '%s\n' "$output" >result.json
}

# repeat COUNT BYTES
repeat() {
	for ((i = 0; i < $1; i++)); do
		printf '%b' "$2"
	done
}

@test "decode: handlers get their names from the image's vector table, also from a pipe" {
	# Enter IRQ 28 after 1,000 cycles, exit after 100, and return after 10; each timestamp is one short.
	repeat 50 '\x0e\x2c\x10\xc0\xe7\x07\x0e\x2c\x20\xc0\x63\x0e\x00\x30\xc0\x09' >swo.bin
	decode -e "$FIRMWARE/interrupts.elf" --clock 16MHz - <swo.bin
	assert_json result.json '.cycles == 50 * 1110 and (.irqs | length) == 1 and (.irqs[0]
		| .name == "TIM2_IRQHandler" and .count == 50 and [.duration.min, .duration.max] == [100, 100]
		and [.period.count, .period.min, .period.max] == [49, 1110, 1110])'
	assert_contains "$stderr" "prescaler 1"
}

@test "decode: --calls times the matches of a function's comparators" {
	repeat 50 '\x45\x01\xc0\xe7\x07\x55\x01\xc0\x63' >swo.bin
	decode -e "$FIRMWARE/nohalt.elf" --calls work swo.bin
	assert_json result.json '.timings[0] | .name == "work" and .count == 50 and all(.calls[]; .low == 100)'
}

@test "decode: what is no capture is refused, and leaves no output file" {
	: >empty.bin
	for file in empty.bin missing.bin . "$DEMO" "$TOP/COPYING"; do
		run -2 --separate-stderr cyccnt decode -o out.json "$file"
		assert_contains "$stderr" "$file"
		[[ ! -e out.json ]]
	done
}

@test "decode: both cores of a framed capture from an STM32H7" {
	need_captures
	decode "$CAPTURES/m7-m4-tracebuffer.bin"
	assert_contains "$stderr" "streams 1, 2"
	assert_json result.json '.samples == 121 and .cycles == 1973372 + 314 and .functions[0].samples == 120
		and ([.irqs[] | [.exception, .count]] | sort) == [[11, 3], [15, 26], [134, 26]]
		and (.irqs[] | select(.exception == 15) | .period | [.count, .min, .max]) == [25, 75000, 75000]'
	decode --stream 2 "$CAPTURES/m7-m4-tracebuffer.bin"
	assert_json result.json '.samples == 129 and .cycles == 2122669 + 214 and .functions[0].samples == 26
		and (.irqs[0] | [.count, .period.count, .period.min, .period.max]) == [28, 27, 75000, 75000]'
	run -2 cyccnt decode --stream 3 "$CAPTURES/m7-m4-tracebuffer.bin"
}

@test "decode: an STM32F105 that overflows and has no timestamps, raw and framed" {
	need_captures
	for file in stm32f105-itm.bin stm32f105-swo-tpiu.bin; do
		decode "$CAPTURES/$file"
		assert_json result.json '.samples == 393 and [.functions[:3][].samples] == [148, 140, 93] and (.irqs // []) == []'
		assert_contains "$stderr" "14 overflow"
		assert_contains "$stderr" "entries of IRQ 28: 8"
		assert_contains "$stderr" "no timestamps"
	done
}

@test "decode: damaged captures say so, and make up no figure" {
	need_captures
	for file in m7-datatrace-swo.bin m7-reset-swo.bin; do
		decode "$CAPTURES/$file"
		assert_contains "$stderr" "lost or damaged"
		assert_json result.json '(.irqs // []) == [] and (.samples // 0) == 0'
	done
	assert_contains "$stderr" "60 data trace"
}

# oflow COUNT [DAMAGED]: frames of 100 PC samples each, under tags 1 and 2 in turn. Tag 1 has three samples at 0x08000400
# for each one at 0x08000500, and tag 2 has them all at 0x08000600. The frame with the number DAMAGED has a wrong sum.
oflow() {
	printf %b "$(jq -nr --argjson count "$1" --argjson damaged "${2:--1}" '
		def cobs: reduce .[] as $byte ([[]]; if $byte == 0 then . + [[]] else .[-1] += [$byte] end) | map([length + 1] + .) | add;
		range($count) as $n | (1 + $n % 2) as $tag
		| [$tag, (range(100) | 23, 0, (if $tag == 2 then 6 elif . % 4 == 3 then 5 else 4 end), 0, 8)]
		| . + [(256 - add % 256 + (if $n == $damaged then 1 else 0 end)) % 256] | cobs + [0]
		| map("\\0\(. / 64 | floor)\(. / 8 % 8)\(. % 8)") | add' | tr -d '\n')"
}

@test "decode: OFLOW, from a file or from the middle of a stream, by tag, without its damaged frames" {
	{ printf %s '%%ORBFLOW1.0.0%%' && oflow 8; } >file.bin
	decode file.bin
	assert_json result.json '[.functions[] | [.name, .samples]] == [["0x08000400", 300], ["0x08000500", 100]]'
	assert_contains "$stderr" "streams 1, 2"
	tail -c +100 file.bin >stream.bin
	decode --stream 2 stream.bin
	assert_json result.json '[.functions[] | [.name, .samples]] == [["0x08000600", 400]]'
	oflow 8 4 >damaged.bin
	decode damaged.bin
	assert_json result.json '.samples > 280 and .samples <= 300 and (.functions | length) == 2'
	assert_contains "$stderr" "lost or damaged"
}

@test "decode: bytes that only look like PC samples give no profile" {
	repeat 100 '\x17\x01\x04\x00\x08\x17\x00\x04\x00\x08' >odd.bin
	repeat 100 '\x17\x00\x04\x00\x40' >peripheral.bin
	for file in odd.bin peripheral.bin; do
		run -2 --separate-stderr cyccnt decode "$file"
		assert_contains "$stderr" "not addresses of code"
	done
}
