# Bash completion for phasetrace. It asks --help for the commands and options, so it has no list.
# shellcheck shell=bash

_phasetrace_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# With one line for each option.
_phasetrace_help() {
	ARGP_HELP_FMT=rmargin=1000,opt-doc-col=100 LC_ALL=C "$program" "$@" --help 2>/dev/null
}

# Completes the value of the option $prev. Fails if it takes none.
_phasetrace_value() {
	local line pattern='^ +((-.), )?(--[a-z0-9-]+)=([^ ]+) *(.*)'

	while IFS= read -r line; do
		[[ $line =~ $pattern && ($prev == "${BASH_REMATCH[2]}" || $prev == "${BASH_REMATCH[3]}") ]] ||
			continue
		case ${BASH_REMATCH[4]} in
		FILE) _filedir ;;
		DIR | PATH) _filedir -d ;;
		PID*) _pids ;;
		PATTERN) _pnames -s ;;
		FORMAT | LEVEL)
			_phasetrace_offer "$(sed -E 's/ \([^)]*\)//; s/^(.*:|One of)//; s/,| or / /g' \
				<<<"${BASH_REMATCH[5]}")"
			;;
		esac
		return 0
	done <<<"$help"
	return 1
}

_phasetrace() {
	# shellcheck disable=SC2034 # _init_completion sets them all.
	local cur prev words cword split help index program=$1

	_init_completion -s || return
	__expand_tilde_by_ref program
	for ((index = 2; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- ]]; then
			_command_offset $((index + 1))
			return
		fi
	done
	if ((cword == 1)); then
		_phasetrace_offer "--help --version $(_phasetrace_help | sed -nE '1,/^Examples:/s/^  ([a-z]+).*/\1/p')"
		return
	fi

	help=$(_phasetrace_help "${words[1]}")
	if _phasetrace_value || [[ $split == true ]]; then
		return
	elif [[ $cur == -* ]]; then
		_phasetrace_offer "$(sed -nE 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p' <<<"$help")"
	elif [[ ${help%%$'\n'*} != *TARGET ]]; then
		_filedir
	fi
}

complete -F _phasetrace phasetrace
