# What the two soak tests share. CYC_SOAK=FIRST-LAST runs those seeds, as in CYC_SOAK=1-1000.
[[ -z ${CYC_SOAK:-} ]] || unset BATS_TEST_TIMEOUT

# seeds SEED...: those of the short run, unless others are asked for.
seeds() {
	if [[ -n ${CYC_SOAK:-} ]]; then seq "${CYC_SOAK%-*}" "${CYC_SOAK#*-}"; else echo "$@"; fi
}

# pick NAME CHOICE...: from bash's generator, which the seed has set.
pick() {
	local choices=("${@:2}")
	printf -v "$1" %s "${choices[RANDOM % ${#choices[@]}]}"
}
