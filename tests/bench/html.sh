#!/usr/bin/env bash
# The HTML report of large recordings. Samples fall evenly on every address, which is the worst case.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
fake=$BUILD/tests/recordings/fake-run

# judge WHAT RECORDING FILTER: the jq filter is true of the page's own data.
judge() {
	timed cyccnt report "$2" --format html >page.html
	sed -n '/id="result">/,/^<\/script>/{s/.*id="result">//;/^<\/script>/!p}' page.html | jq -e "$3" >/dev/null
	target "html: $1" "$wall" s '<=' 2
	target 'html:   its size' "$(calc "$(stat -c %s page.html) / 1e6")" MB '<=' 10
}

big_image big.elf 100
echo 'random|1250|80000|0' | "$fake" samples.cyc big.elf
judge '100 million samples over 20,000 functions' samples.cyc '.samples == 100000000 and (.functions | length) == 20000'

printf '%s\n' 'timing|f' 'random|1000|0|1000' | "$fake" calls.cyc
judge 'a million calls' calls.cyc '.timings[0].count == 1000000'
target 'html:   its memory' "$peak_mb" MB '<=' 100
