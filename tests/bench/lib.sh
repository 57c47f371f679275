# shellcheck shell=bash
# Shared by the benchmarks. Each runs in a scratch folder, prints rows, and fails if it misses a target.
set -euo pipefail

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "${CYC_BUILD:-$TOP/build/release}" && pwd)
export TOP BUILD DEMO=$BUILD/demo/demo.elf FIRMWARE=$BUILD/tests/firmware PATH=$BUILD:$PATH LC_ALL=C
scratch=$(mktemp -d)
missed=0
finish() {
	local status=$?
	rm -rf "$scratch"
	exit $((status ? status : missed))
}
trap finish EXIT
cd "$scratch"
export HOME=$scratch
unset XDG_STATE_HOME

# calc EXPRESSION: awk arithmetic.
calc() {
	awk "BEGIN { printf \"%.10g\", $1 }"
}

# figure WHAT VALUE UNIT: a measured figure without a target.
figure() {
	printf '%-62s %12.2f %s\n' "$1" "$2" "$3"
}

# target WHAT VALUE UNIT OPERATOR LIMIT: a figure and its verdict; OPERATOR is >= or <=.
target() {
	local verdict=ok
	if [[ $(calc "($2 $4 $5)") != 1 ]]; then
		verdict=MISSED missed=1
	fi
	printf '%-62s %12.2f %-8s (target %s %s) %s\n' "$1" "$2" "$3" "$4" "$5" "$verdict"
}

# timed COMMAND...: runs it, and sets wall and cpu (seconds) and peak_mb.
# shellcheck disable=SC2034 # for the caller
timed() {
	/usr/bin/time -f '%e %U %S %M' -o time.txt "$@"
	read -r wall cpu peak_mb < <(awk 'END { print $1, $2 + $3, $4 / 1024 }' time.txt)
}

# big_image FILE COPIES: renamed copies of one object with 200 functions, each with inlined code.
big_image() {
	local i
	{
		echo 'static volatile unsigned sink;'
		echo 'static inline unsigned mix(unsigned n) { unsigned sum = 0; while (n--) sum += sink * n; return sum; }'
		for i in {1..200}; do
			printf 'unsigned step_%d(unsigned n)\n{\n\tsink = mix(n + %d);\n\treturn mix(sink);\n}\n' "$i" "$i"
		done
	} >unit.c
	arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O2 -g -c unit.c
	for i in $(seq "$2"); do
		arm-none-eabi-objcopy --prefix-symbols="unit${i}_" unit.o "copy$i.o"
	done
	arm-none-eabi-ld -Ttext=0x08000000 -Tbss=0x20000000 -e unit1_step_1 -o "$1" copy*.o
	rm copy*.o
}
