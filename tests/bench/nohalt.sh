#!/bin/bash
# The methods that never halt: how close polled bounds come, how much a trace keeps, and how fast a capture
# decodes.
# shellcheck source=tests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

# width SPEED [SIM_OPTION...]: the median distance of a 1 ms function's bounds, in percent of it.
width() {
	cyccnt-sim "${@:2}" "$FIRMWARE/nohalt.elf" -- cyccnt measure -e "$FIRMWARE/nohalt.elf" --no-halt \
		--speed "$1" --clock 16MHz -n 150 --format json work 2>/dev/null |
		jq '[.timings[0].calls[] | .high - .low] | sort | .[length / 2] / 160'
}

target "poll, 1 ms, 512-byte packets, 10 MHz: median bounds apart" "$(width 10MHz)" % '<=' 20
figure "poll, 1 ms, 512-byte packets, 24 MHz: median bounds apart" "$(width 24MHz)" %
figure "poll, 1 ms, 512-byte packets, 4 MHz: median bounds apart" "$(width 4MHz)" %
figure "poll, 1 ms, J-Link, 10 MHz: median bounds apart" "$(width 10MHz --probe jlink)" %

cyccnt-sim --core m33 "$FIRMWARE/nohalt-fast.elf" -- cyccnt measure -e "$FIRMWARE/nohalt-fast.elf" --swo 8M \
	-n 4000 --format json work >trace.json 2>/dev/null
figure "trace, 8 Mbaud: calls timed" "$(jq '.timings[0] | .count' trace.json)" calls
target "trace, 8 Mbaud: calls dropped" "$(jq '.timings[0] | 100 * .dropped / .count' trace.json)" % '<=' 1

# Nothing but exceptions, each of which gives three figures.
printf '\x0e\x2c\x10\xc0\xe7\x07\x0e\x2c\x20\xc0\x63\x0e\x00\x30\xc0\x09' >swo.bin
for doubling in {1..23}; do
	cat swo.bin swo.bin >next.bin
	mv next.bin swo.bin
	((doubling != 21)) || cp swo.bin quarter.bin
done
timed cyccnt decode quarter.bin >/dev/null 2>&1
quarter_mb=$peak_mb
timed cyccnt decode swo.bin >/dev/null 2>&1
target "decode, 128 MiB of exceptions: speed against 8 Mbaud" "$(calc "134217728 / $cpu / 800000")" times '>=' 10
target "decode: memory for four times the bytes" "$(calc "$peak_mb / $quarter_mb")" times '<=' 1.1
