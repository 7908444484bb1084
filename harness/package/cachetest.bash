# shellcheck shell=bash
# Completion for bash. The subcommands, options and cases are asked of the command itself.

_cachetest_words() {
    local previous=${COMP_WORDS[COMP_CWORD - 1]} subcommand=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        cachetest --help | awk '/^  cachetest / { print $2 }'
    elif [[ $previous =~ ^(--only|--skip|explain|list)$ ]]; then
        cachetest list | grep -Eo '^ *[a-z]+/[^ ]+'
    elif [[ $previous == --depth ]]; then
        echo quick standard deep
    elif [[ $previous == --format ]]; then
        echo text json junit tap
    elif [[ $previous == --lang ]]; then
        echo c rust go python node ruby php java
    elif [[ $previous == --require ]]; then
        echo cache locks-in-one-process locks-across-instances sessions
    elif [[ $previous == --allow ]]; then
        echo error-as-miss error-as-no lost-row early-expiry late-expiry expired-blocks-add \
            reentrant-add racy-add plain-eviction
    elif [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
        cachetest "$subcommand" --help 2>/dev/null | grep -Eo '^ +(-., )?--[a-z-]+' | grep -o -- '--.*'
    fi
}

_cachetest() {
    mapfile -t COMPREPLY < <(compgen -W "$(_cachetest_words)" -- "${COMP_WORDS[COMP_CWORD]}")
}

complete -o default -F _cachetest cachetest
