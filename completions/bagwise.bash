# Completes bagwise in bash. The commands, options and choices come from --help.

_bagwise() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} words
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        words=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p')
        mapfile -t COMPREPLY < <(compgen -W "$words --help --version" -- "$current")
        return
    fi

    # bash splits --name=value into three words.
    if [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    local name value
    while read -r name value; do
        if [[ $name == "$previous" && -n $value ]]; then
            words=$(tr '|' '\n' <<<"$value" | grep '^[[:lower:]]')
            mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
            [[ $value == *FILE* ]] || compopt +o default 2>/dev/null
            return 0
        elif [[ $current == -* && $name == "$current"* ]]; then
            COMPREPLY+=("$name")
        fi
    done < <("$program" help "$command" 2>/dev/null |
        sed -En 's/^  (-., )?(--[a-z-]+( [^ ]+)?).*/\2/p')
}

complete -o default -F _bagwise bagwise
