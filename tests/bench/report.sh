#!/usr/bin/env bash
# Reports of large recordings. Samples fall evenly on every address, which is the worst case.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
fake=$BUILD/tests/recordings/fake-run

megabytes() {
	calc "$(stat -c %s "$1") / 1e6"
}

# judge_html WHAT RECORDING FILTER: the jq filter is true of the page's own data.
judge_html() {
	timed cyccnt report "$2" --format html >page.html
	sed -n '/id="result">/,/^<\/script>/{s/.*id="result">//;/^<\/script>/!p}' page.html | jq -e "$3" >/dev/null
	target "html: $1" "$wall" s '<=' 2
	target 'html:   its size' "$(megabytes page.html)" MB '<=' 10
}

big_image big.elf 100
echo 'random|1250|80000|0' | "$fake" samples.cyc big.elf
whole='.samples == 100000000 and (.functions | length) == 20000'
timed cyccnt report samples.cyc --format json >samples.json
jq -e "$whole" samples.json >/dev/null
target 'json: 100 million samples over 20,000 functions' "$wall" s '<=' 2
figure 'json:   their recording' "$(megabytes samples.cyc)" MB
judge_html 'the same' samples.cyc "$whole"

printf '%s\n' 'timing|f' 'random|1000|0|1000' | "$fake" calls.cyc
timed cyccnt report calls.cyc -o calls.json >/dev/null
(($(grep -c '"cycles": ' calls.json) == 1000000))
target 'json: memory for a million calls, with the text' "$peak_mb" MB '<=' 100
judge_html 'a million calls' calls.cyc '.timings[0].count == 1000000'
target 'html:   its memory' "$peak_mb" MB '<=' 100
