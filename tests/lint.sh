#!/usr/bin/env bash
# Usage: tests/lint.sh BUILD_DIR [FILE...]
# Runs clang-format, clang-tidy, shellcheck and the project's own checks on the files, or on the whole tree.
# CYC_LINT_STEPS=225000 gives the static analyser clang's own limit for each function, and takes five times as long.
set -euo pipefail

build=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
top=$PWD
if (($#)); then
	files=("$@")
else
	mapfile -t files < <(find quickstart .ci src demo tests data man gdb-scripts -type f 2>/dev/null | sort)
fi

formatted=() host=() host_cxx=() firmware=() scripts=() bats=()
for file in "${files[@]}"; do
	case $file in
	*.h | *.hpp) formatted+=("$file") ;;
	demo/*.c | tests/firmware/*.c | tests/firmware/*.cpp) formatted+=("$file") firmware+=("$file") ;;
	*.c) formatted+=("$file") host+=("$file") ;;
	*.cpp) formatted+=("$file") host_cxx+=("$file") ;;
	*.sh | *.bash | *.bats | quickstart | .ci/run | tests/bench/run) scripts+=("$file") ;;
	esac
	[[ $file != tests/*.bats && $file != tests/system/*.bash ]] || bats+=("$file")
done

# The analyser allocates much, and takes an eighth less time with these.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.tcache_count=1000

# tidy FLAGS_ARRAY_NAME FILE...: from the build folder, to which make's flags are relative.
tidy() {
	local -n flags=$1
	shift
	(($#)) || return 0
	printf '%s\0' "${@/#/$top/}" | (cd "$build" &&
		xargs -0 -P "${CYC_JOBS:-$(nproc)}" -I {} clang-tidy --quiet {} -- "${flags[@]}" \
			-Xclang -analyzer-config -Xclang "max-nodes=${CYC_LINT_STEPS:-15000}") 2>&1 |
		{ grep -v '^[0-9]* warnings\? generated\.$' || true; }
}

make -s -C "$build" Makefile >/dev/null
# shellcheck disable=SC2034 # read through tidy's name reference
{
	mapfile -t host_flags < <(make -s --no-print-directory -C "$build" lint-flags)
	host_cxx_flags=(-std=c++17)
	firmware_flags=(--target=arm-none-eabi -mcpu=cortex-m4 -isystem /usr/include/newlib "-I$top/demo/board"
		"-I$top/tests/firmware")
}

check_layers() {
	local findings
	findings=$(tests/layers.sh "$build") || return
	! grep -Ff <(printf '%s\n' "${files[@]}") <<<"$findings"
}

# never PATTERN ADVICE: no line of a test, comments apart, has the pattern.
never() {
	! grep -HnP "^(?!\s*#|@test).*?(?:$1)" "${bats[@]}" || ! echo "^ $2"
}

# Ways in which a test cannot fail, or fails by chance.
check_bats() {
	local status=0
	never '^\s*(\w+=\S+ )*run +(?!-\d|-"|-\$|!|"\$@"$)' 'say which status is expected: run -N, or run_checked' || status=1
	never '\bjq( -\w+)* -\w*e\b' 'jq -e passes an empty file: use json_holds' || status=1
	never '\| *grep -\w*q(?!.*\\n)' 'grep -q may break the pipe: use grep PATTERN >/dev/null' || status=1
	return $status
}

status=0
check_layers || status=1
for script in gdb-scripts/cyccnt.gdb openocd-scripts/cyccnt.cfg; do
	awk -f tests/lint-scripts.awk $script || status=1
done
((${#bats[@]} == 0)) || check_bats || status=1
((${#formatted[@]} == 0)) || clang-format --dry-run --Werror "${formatted[@]}" || status=1
((${#scripts[@]} == 0)) || shellcheck --external-sources --source-path=SCRIPTDIR "${scripts[@]}" || status=1
tidy host_flags "${host[@]}" || status=1
tidy host_cxx_flags "${host_cxx[@]}" || status=1
tidy firmware_flags "${firmware[@]}" || status=1
exit $status
