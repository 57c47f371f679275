# SPDX-License-Identifier: GPL-2.0-or-later
# Completion for cyccnt, cyccntd and cyccnt-sim, loaded by bash-completion. Commands, options and their choices are read
# from --help at each Tab, so they are always those of the program that is being typed.
# shellcheck disable=SC2154 # _init_completion sets cur, prev, words and cword

# Offers the lines of its input that begin as the current word does. Not compgen -W, which would run a $(...) in a name.
_cyccnt_offer() {
	local word quoted
	while IFS= read -r word; do
		[[ $word && $word == "$cur"* ]] || continue
		printf -v quoted %q "$word"
		COMPREPLY+=("$quoted")
	done
}

_cyccnt_options() {
	_cyccnt_offer < <({ echo --help && grep -E '^ {2,6}-' <<<"$help" | sed -E 's/^ +//; s/  .*//' |
		grep -oE -- '--[a-z][a-z0-9-]*'; } | sort -u)
}

# The functions of the image that the last -e names; with the argument OBJECT, its variables.
_cyccnt_functions() {
	local i elf=
	for ((i = 1; i < ${#words[@]}; i++)); do
		case ${words[i]} in
		-e | --elf) elf=${words[i + 1]-} ;;
		--elf=*) elf=${words[i]#*=} ;;
		esac
	done
	# Takes the quotes off, and expands nothing but the home folder.
	elf=$(xargs printf %s <<<"$elf" 2>/dev/null)
	[[ $elf != \~/* ]] || elf=$HOME${elf:1}
	[[ -f $elf ]] || elf=${elf%@*}
	[[ -f $elf ]] || return 0
	_cyccnt_offer < <(readelf --syms --wide -- "$elf" 2>/dev/null | awk -v type="${1:-FUNC}" '$4 == type && $7 != "UND" { print $8 }' | sort -u)
	__ltrim_colon_completions "$cur"
}

# Completes the value of the option before the cursor. Fails if that takes none.
_cyccnt_value() {
	local nl=$'\n' option='(-., )?' value text
	case $prev in
	--*[!a-z0-9-]*) return 1 ;;
	--?*) option+=$prev ;;
	-[a-z]) option="($prev, )--[a-z-]+" ;;
	*) return 1 ;;
	esac
	local pattern="$nl {2,6}$option ([^ $nl]+) *([^$nl]*)"
	[[ $help =~ $pattern ]] || return 1
	value=${BASH_REMATCH[2]} text=${BASH_REMATCH[3]}

	# The help shortens a long list, which the answer to a wrong value gives in full.
	[[ $prev != --format || $text != *... ]] ||
		text=$("${program[@]}" --format '?????' --help 2>&1 | sed -n 's/.*the formats are //p')
	pattern='^[a-z-]+((, | or )[a-z-]+)+$'
	case $value in
	FILE) _filedir ;;
	DIR) _filedir -d ;;
	FUNC* | WHAT) _cyccnt_functions ;;
	EXPR) _cyccnt_functions OBJECT ;;
	*Hz) [[ $text != *auto* ]] || _cyccnt_offer <<<auto ;;
	KIND*) _cyccnt_offer < <(printf '%s\n' cmsis-dap jlink stlink openocd) ;;
	*[a-z]\|* | *\|[a-z]* | timers) _cyccnt_offer < <(tr '|' '\n' <<<"$value" | grep '^[a-z]') ;;
	*) [[ ! $text =~ $pattern ]] || _cyccnt_offer < <(tr -s ', ' '\n' <<<"${text/ or / }") ;;
	esac
	return 0
}

_cyccnt() {
	# shellcheck disable=SC2034 # split is set by _init_completion
	local cur prev words cword split help i
	_init_completion -s -n : || return
	local program=("${words[0]/#\~\//$HOME/}")

	# What follows -- is another program's command line.
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	if [[ ${program[0]##*/} == cyccnt ]]; then
		if ((cword == 1)) || [[ ${words[1]} == help ]]; then
			_cyccnt_offer < <("${program[@]}" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p')
			[[ $cur != -* ]] || _cyccnt_offer < <(printf '%s\n' --help --version)
			return
		fi
		program+=("${words[1]}")
	fi
	help=$("${program[@]}" --help 2>/dev/null) || return
	_cyccnt_value && return
	if [[ $cur == -* ]]; then
		_cyccnt_options
		return
	fi
	case ${help%%$'\n'*} in
	*' EXPR'*) _cyccnt_functions OBJECT ;;
	*' WHAT'* | *'[IRQ'*) _cyccnt_functions ;;
	*'] FILE'* | *' OLD NEW'* | *' FIRMWARE'*) _filedir ;;
	esac
}

complete -F _cyccnt cyccnt cyccntd cyccnt-sim
