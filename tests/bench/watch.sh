#!/usr/bin/env bash
# Watching one word, beside sampling the program counter through the same virtual probe.
source "$(dirname "$0")/lib.sh"

elf=$FIRMWARE/variables.elf

# rate FILTER COMMAND...: the count that the filter gives, a second.
rate() {
	cyccnt-sim --clock 1MHz "${probe[@]}" "$elf" -- cyccnt "${@:2}" -e "$elf" -t 1s --format json | jq "($1) / .seconds"
}

while IFS='|' read -r name options; do
	read -ra probe <<<"$options"
	sampled=$(rate .samples sample)
	watched=$(rate '.variables[0].count' watch turns)
	figure "$name: watch of one word" "$watched" samples/s
	target "$name: watch against sample" "$(calc "100 * $watched / $sampled")" % '>=' 80
done <<'END'
CMSIS-DAP, 64 B, 1 ms|--packet-size 64 --latency 1ms
CMSIS-DAP, 512 B, 125 us|--packet-size 512 --latency 125us
J-Link|--probe jlink
ST-Link V2-1|--probe stlink --latency 1ms
ST-Link V3|--probe stlink-v3
END

# peak DURATION: in MB, of cyccnt alone.
peak() {
	cyccnt-sim --clock 1MHz "$elf" -- /usr/bin/time -f %M -o time.txt cyccnt watch -e "$elf" -t "$1" turns >/dev/null
	calc "$(<time.txt) / 1024"
}

short_mb=$(peak 2s)
target "memory after 8 s of watch against after 2 s" "$(calc "$(peak 8s) / $short_mb")" times '<=' 1.1
