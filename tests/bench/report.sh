#!/usr/bin/env bash
# Reports of large recordings, and a week in the daemon's store. Samples fall evenly on every address, which
# is the worst case.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
fake=$BUILD/tests/recordings/fake-run

megabytes() {
	calc "$(stat -c %s "$1") / 1e6"
}

big_image big.elf 100
echo 'random|1250|80000|0' | "$fake" samples.cyc big.elf
timed cyccnt report samples.cyc --format json >samples.json
jq -e '.samples == 100000000 and (.functions | length) == 20000' samples.json >/dev/null
target 'report: 100 million samples over 20,000 functions' "$wall" s '<=' 2
figure 'report: their recording' "$(megabytes samples.cyc)" MB
timed cyccnt report samples.cyc --format html >samples.html
figure 'report: the same as HTML' "$wall" s
target 'report: the size of that HTML' "$(megabytes samples.html)" MB '<=' 10

printf '%s\n' 'timing|f' 'random|1000|0|1000' | "$fake" calls.cyc
timed cyccnt report calls.cyc -o calls.json >/dev/null
(($(grep -c '"cycles": ' calls.json) == 1000000))
target 'report: memory for a million calls, as text and JSON' "$peak_mb" MB '<=' 100

# All but the last hour is fed by the minute, which is what the first thinning would make of it.
big_image board.elf 5
printf '%s\n' daemon 'timing|f' 'step|60' 'random|10020|60000|600' 'step|1' 'random|3600|1000|10' |
	"$fake" week.cyc board.elf
target 'store: a week at 1,000 samples and 10 calls a second' "$(megabytes week.cyc)" MB '<=' 500
timed cyccnt report week.cyc --format json >week.json
jq -e '.samples == 604800000 and .timings[0].count == 6048000' week.json >/dev/null
target 'store: the whole week, reported' "$wall" s '<=' 2
