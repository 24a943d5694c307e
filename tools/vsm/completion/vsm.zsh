#compdef vsm
source <(vsm completion zsh) && _vsm "$@"
