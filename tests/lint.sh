#!/usr/bin/env bash
# Usage: tests/lint.sh BUILD_DIR [FILE...]
# Runs clang-format, clang-tidy and shellcheck on the files, or on the whole tree.
set -euo pipefail

build=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
top=$PWD
if (($#)); then
	files=("$@")
else
	mapfile -t files < <(find quickstart .ci src demo tests data man -type f 2>/dev/null | sort)
fi

formatted=() host=() host_cxx=() firmware=() scripts=()
for file in "${files[@]}"; do
	case $file in
	*.h | *.hpp) formatted+=("$file") ;;
	demo/*.c | tests/firmware/*.c | tests/firmware/*.cpp) formatted+=("$file") firmware+=("$file") ;;
	*.c) formatted+=("$file") host+=("$file") ;;
	*.cpp) formatted+=("$file") host_cxx+=("$file") ;;
	*.sh | *.bash | *.bats | quickstart | .ci/run | tests/bench/run) scripts+=("$file") ;;
	esac
done

# The analyser allocates much, and takes an eighth less time with these.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.tcache_count=1000

# tidy FLAGS_ARRAY_NAME FILE...: from the build folder, to which make's flags are relative.
tidy() {
	local -n flags=$1
	shift
	(($#)) || return 0
	printf '%s\0' "${@/#/$top/}" | (cd "$build" &&
		xargs -0 -P "${CYC_JOBS:-$(nproc)}" -I {} clang-tidy --quiet {} -- "${flags[@]}") 2>&1 |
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

# A folder of src/ includes only those before it here; cli and daemon not each other, and sim only base.
check_layers() {
	grep -rHo '^#include "[a-z]*/' src | awk -F '[/"]' '
		BEGIN { for (n = split("base probe target image result trace firmware job measure selftest ascend report", name, " "); n; n--) rank[name[n]] = n }
		$2 != $(NF - 1) && !($(NF - 1) in rank && ($2 == "sim" ? $(NF - 1) == "base" : !($2 in rank) || rank[$(NF - 1)] < rank[$2])) {
			print $0 " breaks the layering"; bad = 1
		}
		END { exit bad }'
}

status=0
check_layers || status=1
((${#formatted[@]} == 0)) || clang-format --dry-run --Werror "${formatted[@]}" || status=1
((${#scripts[@]} == 0)) || shellcheck --external-sources --source-path=SCRIPTDIR "${scripts[@]}" || status=1
tidy host_flags "${host[@]}" || status=1
tidy host_cxx_flags "${host_cxx[@]}" || status=1
tidy firmware_flags "${firmware[@]}" || status=1
exit $status
