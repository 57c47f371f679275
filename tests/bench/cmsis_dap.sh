#!/usr/bin/env bash
# Sampling and timing through CMSIS-DAP probes, beside OpenOCD on the same virtual probe.
source "$(dirname "$0")/lib.sh"
# shellcheck source=baselines.bash
source "$TOP/tests/bench/baselines.bash"

small=(--packet-size 64 --packet-count 4 --latency 1ms)
large=(--packet-size 512 --packet-count 4 --latency 125us)

race_sampling "64 B, 1 ms" "${small[@]}"
target "64 B, 1 ms: sample against profile" "$ratio" times '>=' 4.5

race_sampling "512 B, 125 us" "${large[@]}"
target "512 B, 125 us: sample against the wire's limit" "$(calc "100 * $ours / (4e6 / 46)")" % '>=' 95

ours=$(KHZ=50000 median cyccnt_sample_rate --packet-size 1024 --packet-count 4 --latency 125us)
figure "1,024 B, 125 us, 50 MHz: sampling, cyccnt" "$ours" samples/s
# A million samples a second.
target "1,024 B, 125 us, 50 MHz: sample against the wire's limit" "$(calc "100 * $ours / (50e6 / 46)")" % '>=' 92

race_timing "64 B, 1 ms" "${small[@]}"
target "64 B, 1 ms: measure against the Tcl loop" "$ratio" times '>=' 50
target "64 B, 1 ms: round trips a call, start-up included" "$trips" trips '<=' 0.5
figure "64 B, 1 ms: timing of calls that do not repeat, cyccnt" \
	"$(WHAT=shared_work cyccnt_call_rate "${small[@]}")" calls/s

race_timing "512 B, 125 us" "${large[@]}"

# cost DURATION SIM_OPTION...: sets core_share (percent) and peak_mb of cyccnt alone.
cost() {
	in_time "${@:2}" -- /usr/bin/time -f '%e %U %S %M' -o time.txt cyccnt sample -e "$CASES" -t "$1"
	read -r core_share peak_mb < <(awk '{ print 100 * ($2 + $3) / $1, $4 / 1024 }' time.txt)
}

cost 2s "${small[@]}"
target "64 B, 1 ms: host processor while sampling" "$core_share" "% core" '<=' 25
cost 2s "${large[@]}"
short_mb=$peak_mb
cost 20s "${large[@]}"
target "512 B, 125 us: host processor while sampling" "$core_share" "% core" '<=' 25
target "memory while sampling for 20 s" "$peak_mb" MB '<=' 50
target "memory after 20 s against after 2 s" "$(calc "$peak_mb / $short_mb")" times '<=' 1.05
